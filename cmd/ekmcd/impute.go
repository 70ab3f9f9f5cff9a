package main

import (
	"time"

	"github.com/spf13/cobra"

	"ekmcd/internal/config"
	"ekmcd/internal/engine"
	"ekmcd/internal/fill"
	"ekmcd/internal/timetext"
)

func imputeCommand() *cobra.Command {
	r := fill.Request{Settings: engine.Defaults("impute", time.Hour)}
	s := &r.Settings
	var format string
	cmd := &cobra.Command{
		Use:   "impute --sensors FILE --readings FILE --out FILE",
		Short: "Fill the gaps in a table of readings",
		Example: `  ekmcd impute --sensors sensors.csv --readings march.csv --out filled.csv
  ekmcd impute --sensors sensors.csv --readings march.csv --train winter.csv --live --format long --out -`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			r.Long = format == "long"
			switch {
			case format != "wide" && format != "long":
				return usagef("--format is %q, not wide or long", format)
			case s.Lag < 0 || s.Lag > engine.MaxLag:
				return usagef("--lag is %d, not from 0 to %d", s.Lag, engine.MaxLag)
			case !(0 < s.Level && s.Level < 1):
				return usagef("--level is %v, not between 0 and 1 like 0.9", s.Level)
			case !(s.Min <= s.Max):
				return usagef("--min is %v, above --max", s.Min)
			case cmd.Flags().Changed("step") && (r.Step < config.MinStep || r.Step > config.MaxStep):
				return usagef("--step is not from %s to %s", config.MinStep, timetext.FormatDuration(config.MaxStep))
			case r.Train != "" && cmd.Flags().Changed("retrain-every") && s.RetrainEvery > 0:
				return usagef("with --train, models are never retrained; leave out --retrain-every")
			}
			return fill.Run(cmd.Context(), r, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&r.Sensors, "sensors", "", "the `file` that lists the sensors: id, lat, lon")
	f.StringVar(&r.Readings, "readings", "", "the `file` of readings, wide or long")
	f.StringVar(&r.Train, "train", "", "fit models on this `file` alone, instead of on the readings")
	f.StringVar(&r.Out, "out", "", "the `file` to write, or - for standard output")
	f.StringVar(&format, "format", "wide", "wide: the readings with their gaps filled; long: a row for each estimate")
	f.BoolVar(&r.AllSteps, "all-steps", false, "also write the steps for which the readings have no row")
	f.BoolVar(&r.Live, "live", false, "use no reading more than --lag steps after an estimate, as the daemon does")
	f.IntVar(&s.Lag, "lag", s.Lag, "how many `steps` before and after an estimate its model sees")
	f.Float64Var(&s.Level, "level", s.Level, "the `share` of true values that lower and upper should enclose")
	f.Float64Var(&s.Min, "min", s.Min, "the least `value` that an estimate may have")
	f.Float64Var(&s.Max, "max", s.Max, "the greatest `value` that an estimate may have")
	f.BoolVar(&s.Screen, "detect-faults", s.Screen, "neither learn nor estimate from stuck, spiking and drifting sensors")
	f.Func("max-gap", "leave a gap empty after this `duration` (default: fill all of it)", func(text string) (err error) {
		s.MaxGap, err = timetext.Interval(text)
		return err
	})
	f.Func("step", "the `duration` of a step (default: inferred from the times)", func(text string) (err error) {
		r.Step, err = timetext.Duration(text)
		return err
	})
	f.Func("retrain-every", "with --live, the `duration` between retrainings, or off (default "+timetext.FormatDuration(s.RetrainEvery)+")", func(text string) (err error) {
		s.RetrainEvery, err = timetext.Interval(text)
		return err
	})
	f.AddFlagSet(r.Table.Flags())
	for _, name := range []string{"sensors", "readings", "out"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}
