package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
	cmd := &cobra.Command{
		Use:     "init --sensors FILE --readings FILE",
		Short:   "Write a configuration that fits your files",
		Example: "  ekmcd init --sensors sensors.csv --readings history.csv --name temperature",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if r.Readings == "" && r.Step == 0 {
				return usagef("without --readings to infer it from, give --step, such as 1h")
			}
			cmd.Flags().Visit(func(f *pflag.Flag) {
				if option, ok := f.Value.(*recordedValue); ok {
					r.Keys = append(r.Keys, initconfig.Key{Name: table.Key(f.Name), Values: option.values()})
				}
			})
			c, err := initconfig.Write(r)
			if err != nil {
				return err
			}
			for _, warning := range c.Warnings {
				cmd.PrintErrln("warning:", warning)
			}
			n := c.Networks[0]
			_, err = fmt.Fprintf(cmd.OutOrStdout(), `wrote %s: %d sensors, a step of %s
next: ekmcd run --config %[1]s
then publish {"sensor":%[4]q,"value":1.5} to sensors.%[5]s.in, and open http://%[6]s/
`, r.Out, len(n.Sensors), timetext.FormatDuration(n.Settings.Grid.Step), n.Sensors[0].ID, r.Name, c.HTTP.Listen)
			return err
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&r.Sensors, "sensors", "", "the `file` that lists the sensors: id, lat, lon")
	f.StringVar(&r.Readings, "readings", "", "a `file` of past readings, to infer the step from and to train on")
	f.StringVar(&r.Name, "name", "readings", "the network's `name`, which is also its measurement's")
	f.StringVar(&r.Out, "out", "config.toml", "the `file` to write; it must not exist")
	durationFlag(f, &r.Step, timetext.Duration, "step", "the `duration` of a step (default: inferred from the times)")
	r.Table.Flags().VisitAll(func(option *pflag.Flag) {
		option.Value = &recordedValue{Value: option.Value}
		f.AddFlag(option)
	})
	cobra.CheckErr(cmd.MarkFlagRequired("sensors"))
	return cmd
}
