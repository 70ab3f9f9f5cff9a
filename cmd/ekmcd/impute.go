package main

import (
	"runtime"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ekmcd/internal/command/impute"
	"ekmcd/internal/input/timetext"
)

func imputeCommand() *cobra.Command {
	var r impute.Request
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
			case len(r.Train) > 0 && cmd.Flags().Changed("retrain-every") && s.RetrainEvery > 0:
				return usagef("with --train, models are never retrained; leave out --retrain-every")
			case s.Method.Horizon > 0 && !r.Live:
				return usagef("--horizon applies only to live estimates; add --live")
			case s.CheckReplaceSuspect() != "":
				return usagef("--replace-suspect %s", s.CheckReplaceSuspect())
			case len(s.Method.Levels) > 0 && !r.Long:
				return usagef("a wide table has no place for --levels; add --format long")
			}
			if err := checkInput(r.Input); err != nil {
				return err
			}
			// The garbage collector counts this ballast as live, though it is never touched and so takes no memory.
			// Without it, the heap of a small network would be collected after every few megabytes of a fit.
			defer runtime.KeepAlive(make([]byte, 32<<20))
			return impute.Run(cmd.Context(), r, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	inputFlags(cmd, &r.Input, func(f *pflag.FlagSet) {
		filesFlag(f, &r.Train, "train", "fit models on this `file` alone, instead of on the readings")
		f.StringVar(&r.Out, "out", "", "the `file` to write, or - for standard output")
		f.StringVar(&format, "format", "wide", "wide: the readings with their gaps filled; long: a row for each estimate")
		f.BoolVar(&r.AllSteps, "all-steps", false, "also write the steps for which the readings have no row")
		f.BoolVar(&r.Live, "live", false, "use no reading more than --lag steps after an estimate, as the daemon does")
		f.BoolVar(&s.Audit, "audit", s.Audit, "with --live, correct the intervals by trying them on sensors that report")
		f.BoolVar(&s.ReplaceSuspect, "replace-suspect", false, "write an estimate in place of each suspect reading")
		durationFlag(f, &s.MaxGap, timetext.Interval, "max-gap", "leave a gap empty after this `duration` (default: fill all of it)")
		durationFlag(f, &s.RetrainEvery, timetext.Interval, "retrain-every",
			"with --live, the `duration` between retrainings, or off (default "+timetext.FormatDuration(s.RetrainEvery)+")")
		methodFlag(f, &s.Method)
		levelsFlag(f, &s.Method)
	})
	for _, name := range []string{"sensors", "readings", "out"} {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	return cmd
}
