package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ekmcd/imputer"
	"ekmcd/internal/command/initconfig"
	"ekmcd/internal/input/table"
	"ekmcd/internal/input/timetext"
)

// A recordedValue is a flag's value that remembers its text, which the table's options do not give back.
type recordedValue struct {
	pflag.Value
	text string
}

func (s *recordedValue) Set(text string) error {
	s.text = text
	return s.Value.Set(text)
}

func (s *recordedValue) values() []string {
	if list, ok := s.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{s.text}
}

func initCommand() *cobra.Command {
	var r initconfig.Request
	var m measurementFlags
	cmd := &cobra.Command{
		Use:   "init (--sensors FILE --readings FILE | --influxdb URL --measurement NAME)",
		Short: "Write a configuration that fits your files, or your measurement in InfluxDB",
		Example: `  ekmcd init --sensors sensors.csv --readings history.csv --name temperature
  ekmcd init --sensors sensors.csv --readings pm25.csv --readings pm10.csv
  ekmcd init --sensors sensors.csv --readings rain.csv --name rain --kind amount --add
  ekmcd init --influxdb http://localhost:8086 --bucket sensors --measurement air --tag site --field pm25`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			r.Unit = unit
			if err := findInitSource(cmd, &r, &m); err != nil {
				return err
			}
			cmd.Flags().Visit(func(f *pflag.Flag) {
				if option, ok := f.Value.(*recordedValue); ok {
					r.Keys = append(r.Keys, initconfig.Key{Name: table.Key(f.Name), Values: option.values()})
				}
			})
			result, err := initconfig.Write(r)
			if err != nil {
				return err
			}
			printWarnings(cmd, result.Config)
			_, err = fmt.Fprint(cmd.OutOrStdout(), initSummary(r, result)+m.backfillAdvice(r, result))
			return err
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&r.Sensors, "sensors", "", "the `file` that lists the sensors: id, lat, lon")
	filesFlag(f, &r.Readings, "readings", "a `file` of past readings, to infer the step from and to train on; each of its quantities gets a network")
	f.StringVar(&r.Name, "name", "", "the network's `name`, which is also its measurement's (default readings); for several, that of their subjects (default stations)")
	f.StringVar(&r.Out, "out", "config.toml", "the `file` to write; it must not exist, except with --add")
	f.BoolVar(&r.Add, "add", false, "add the networks to the end of the file that --out names")
	durationFlag(f, &r.Step, timetext.Duration, "step", "the `duration` of a step (default: inferred from the times)")
	m.add(f)
	m.addRange(f)
	f.StringVar(&m.organization, "organization", "", "the `name` of the bucket's organization, which InfluxDB 2 needs for writing")
	keys := r.Table.Flags()
	keys.Func("kind", "the `kind` of quantity: continuous, amount, counter or direction", func(name string) (err error) {
		r.Table.Rule.Kind, err = imputer.ParseKind(name)
		return err
	})
	keys.StringSlice("uses", nil, "the `networks` whose readings are inputs (default: the others that are written)")
	keys.VisitAll(func(option *pflag.Flag) {
		option.Value = &recordedValue{Value: option.Value}
		f.AddFlag(option)
	})
	return cmd
}

// initSummary says what was written, and what to do next.
func initSummary(r initconfig.Request, result initconfig.Result) string {
	var text strings.Builder
	for _, path := range result.Files {
		fmt.Fprintf(&text, "wrote %s\n", path)
	}
	for _, n := range result.Added {
		what := "wrote " + r.Out
		if r.Add {
			what = "added " + n.Settings.Name + " to " + r.Out
		} else if len(result.Added) > 1 {
			what = "wrote " + n.Settings.Name + " to " + r.Out
		}
		fmt.Fprintf(&text, "%s: %d sensors, a step of %s\n", what, len(n.Sensors), timetext.FormatDuration(n.Settings.Grid.Step))
	}
	if r.Add {
		return text.String() + "next: check its subjects and value_path with ekmcd decode, and restart the daemon\n"
	}
	fmt.Fprintf(&text, "next: ekmcd run --config %s\nthen publish {\"sensor\":%q", r.Out, result.Added[0].Sensors[0].ID)
	for _, field := range result.Fields {
		fmt.Fprintf(&text, ",%q:1.5", field)
	}
	fmt.Fprintf(&text, "} to %s, and open http://%s/\n", result.Subject, result.HTTP.Listen)
	return text.String()
}
