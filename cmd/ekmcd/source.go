package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/measurement"
	"ekmcd/internal/config"
	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// An inputSource lets a command take its sensors, readings and settings from a configuration or from InfluxDB, as well as from flags.
type inputSource struct {
	configFile, networkName string
	measurement             measurementFlags
	given                   []givenFlag // in the order of the command line

	server  config.InfluxDB
	network *config.Network // nil without --config
}

type givenFlag struct{ name, text string }

// A loggedValue is a flag's value that adds each text that it is given to a list.
type loggedValue struct {
	pflag.Value
	name string
	log  *[]givenFlag
}

func (v loggedValue) Set(text string) error {
	*v.log = append(*v.log, givenFlag{v.name, text})
	return v.Value.Set(text)
}

// flags is inputFlags, with the flags of the other sources.
func (s *inputSource) flags(cmd *cobra.Command, in *batch.Input, own func(*pflag.FlagSet)) {
	inputFlags(cmd, in, func(f *pflag.FlagSet) {
		f.StringVarP(&s.configFile, "config", "c", "", "take the sensors, the history and the settings from this configuration `file`; other flags override it")
		f.StringVar(&s.networkName, "network", "", "the `name` of the network, if the configuration has several")
		own(f)
		s.measurement.add(f)
		s.measurement.addRange(f)
	})
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		f.Value = loggedValue{f.Value, f.Name, &s.given}
		if f.DefValue == "[]" { // the help knows this for no default only by the value's type
			f.DefValue = ""
		}
	})
}

// resolve completes and checks the input.
func (s *inputSource) resolve(cmd *cobra.Command, in *batch.Input) error {
	if err := s.configure(cmd, in); err != nil {
		return err
	}
	if err := s.check(*in); err != nil {
		return err
	}
	return s.fetch(cmd, in)
}

// configure makes the input that of the configured network, if there is one, and then applies the given flags again.
func (s *inputSource) configure(cmd *cobra.Command, in *batch.Input) error {
	s.server = config.Defaults().InfluxDB
	if err := s.checkSources(cmd, *in); err != nil || s.configFile == "" {
		return err
	}
	c, err := unit.Load(s.configFile)
	if err != nil {
		return err
	}
	n, err := pickNetwork(c.Networks, s.networkName)
	if err != nil {
		return err
	}
	printWarnings(cmd, c)
	s.server, s.network = c.InfluxDB, &n

	var merged batch.Input
	again := &cobra.Command{}
	inputFlags(again, &merged, func(f *pflag.FlagSet) {
		methodFlag(f, &merged.Settings.Method)
		levelsFlag(f, &merged.Settings.Method)
	})
	merged = s.configured(cmd.Flags().Changed, *in)
	for _, flag := range s.given {
		if again.Flag(flag.name) == nil || flag.text == "" && flag.name == "sensors" { // a script's unset variable gives no file
			continue
		}
		if err := again.Flags().Set(flag.name, flag.text); err != nil {
			return usageError{err}
		}
	}
	*in = merged
	return nil
}

// checkSources refuses a command line that leaves the sensors or the readings unknown, or gives two sources of them.
func (s *inputSource) checkSources(cmd *cobra.Command, in batch.Input) error {
	switch {
	case s.configFile == "" && s.networkName != "":
		return usagef("--network needs --config")
	case s.measurement.wanted():
		return checkFileFlags(cmd, in.Sensors+s.configFile != "")
	case s.configFile == "" && len(in.Readings) == 0:
		return usagef(`"readings" not set; give --sensors and --readings, or --config, or --influxdb and --measurement`)
	case s.configFile == "" && in.Sensors == "":
		return usagef(`"sensors" not set; give --sensors, or --config`)
	}
	return s.measurement.checkUnused(cmd, "from", "to")
}

// configured returns the network's input, less what the given flags would add to instead of replacing, or would not fit.
func (s *inputSource) configured(given func(flag string) bool, flags batch.Input) batch.Input {
	n := s.network
	in := batch.Input{Sensors: n.SensorsFile, Table: n.Table, Settings: n.Settings, Step: n.Settings.Grid.Step, Grid: n.Settings.Grid}
	in.OtherFiles = append(table.Paths{s.configFile, n.SensorsFile, n.ExclusionsFile}, historyFiles(*n)...)
	for _, used := range n.Used {
		in.OtherFiles = append(in.OtherFiles, historyFiles(used.Network)...)
	}
	in.Table.Sensors, in.Table.Rule, in.Table.InConfig, in.Settings.Uses = nil, sensor.Rule{}, false, nil
	if len(flags.Readings) == 0 {
		in.Readings = historyFiles(*n)
	}
	if given(table.WhereFlag) || s.measurement.wanted() { // the configured conditions are not on a measurement's tags
		in.Table.Where = nil
	}
	if given("step") || given("local-steps") || given("timezone") && n.Table.LocalSteps {
		in.Grid = window.Grid{}
	}
	if m := &in.Settings.Method; given("method") && flags.Settings.Method.Name != m.Name {
		m.Kernel, m.Rank, m.Alone = "", 0, false // they were chosen for the configured method
	}
	return in
}

func historyFiles(n config.Network) table.Paths {
	if n.History == "" {
		return nil
	}
	return append(table.Paths{n.History}, n.MoreHistory...)
}

// check is checkInput, with a reminder that a flag which it names may not have been given.
func (s *inputSource) check(in batch.Input) error {
	err := checkInput(in)
	if err != nil && s.network != nil {
		return usagef("%w; the flags that are not given have the values of %s", err, s.configFile)
	}
	return err
}

// fetch reads what does not come from the input's own files: readings in InfluxDB, and the histories of used networks.
func (s *inputSource) fetch(cmd *cobra.Command, in *batch.Input) (err error) {
	switch {
	case s.measurement.wanted():
		err = s.fetchMeasurement(cmd, in)
	case len(in.Readings) == 0:
		err = s.fetchSeries(cmd, in)
	}
	if err != nil || s.network == nil || len(in.With) > 0 {
		return err
	}
	for i, used := range s.network.Used {
		readings, err := s.history(cmd, used.Network)
		if err != nil {
			return err
		}
		in.Used = append(in.Used, batch.Used{Used: s.network.Settings.Uses[i], Readings: used.Inputs(slices.Values(readings))})
	}
	return nil
}

func (s *inputSource) fetchMeasurement(cmd *cobra.Command, in *batch.Input) error {
	server, err := s.measurement.server(s.server)
	if err == nil && in.Sensors != "" {
		in.Table.Sensors, err = batch.ReadSensors(in.Sensors, in.Table, cmd.ErrOrStderr())
	}
	if err != nil {
		return err
	}
	s.measurement.Where = in.Table.Where
	source, err := s.measurement.open(cmd, server)
	if err != nil {
		return err
	}
	defer source.DB.Close()
	data, err := s.measurement.fetch(cmd, source, in.Table, &in.Step)
	in.Sensors, in.Readings = cmp.Or(in.Sensors, source.String()), table.Paths{source.String()}
	in.Table.Sensors, in.Table.Where, in.Stored = data.Sensors, nil, &batch.Stored{Readings: data.Readings}
	in.OtherFiles = append(in.OtherFiles, s.measurement.tokenFile)
	return err
}

// fetchSeries takes the readings of a configured network that has no history file from its own series.
func (s *inputSource) fetchSeries(cmd *cobra.Command, in *batch.Input) (err error) {
	n := *s.network
	in.Table.Sensors, err = batch.ReadSensors(in.Sensors, in.Table, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	n.Sensors = in.Table.Sensors
	readings, err := s.history(cmd, n)
	if err == nil && len(readings) == 0 {
		return fmt.Errorf("network %s has no history file, and no readings in InfluxDB; give some with --readings or --measurement", n.Settings.Name)
	}
	in.Readings, in.Stored = table.Paths{"series " + n.Settings.Name}, &batch.Stored{Readings: readings, WholeSteps: true}
	return err
}

// history returns what the daemon would first train a network on: its history file, else its series in InfluxDB, else nothing.
func (s *inputSource) history(cmd *cobra.Command, n config.Network) ([]sensor.Reading, error) {
	switch file, _, problems := n.ReadHistory(); {
	case problems != nil:
		return nil, problems
	case file != nil:
		return slices.Collect(file.Readings()), nil
	case s.server.URL == "":
		return nil, nil
	}
	db, err := s.server.Open()
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return measurement.Series(cmd.Context(), db, n)
}
