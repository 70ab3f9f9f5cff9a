package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ekmcd/imputer"
	"ekmcd/internal/command/evaluate"
	"ekmcd/internal/config"
	"ekmcd/internal/input/timetext"
)

func evaluateCommand() *cobra.Command {
	var r evaluate.Request
	var methods, kernels string
	var source inputSource
	cmd := &cobra.Command{
		Use:   "evaluate (--sensors FILE --readings FILE | --config FILE | --influxdb URL --measurement NAME)",
		Short: "Hide known readings, and report how well each method estimates them",
		Example: `  ekmcd evaluate --sensors sensors.csv --readings past.csv --report report.html
  ekmcd evaluate --sensors sensors.csv --readings past.csv --methods all --case gaps --json
  ekmcd evaluate --sensors sensors.csv --readings past.csv --methods kmc --kernels all
  ekmcd evaluate --config config.toml --network pm25
  ekmcd evaluate --influxdb http://localhost:8086 --bucket sensors --measurement air --tag site --field pm25`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			given := cmd.Flags().Changed
			switch {
			case !slices.Contains([]evaluate.Case{evaluate.Outage, evaluate.Gaps, evaluate.Virtual}, r.Case):
				return usagef("--case is %q, not outage, gaps or virtual", r.Case)
			case given("hide") && r.Count < 1:
				return usagef("--hide is %d, not 1 or more", r.Count)
			case given("hide-sensors") && len(r.IDs) == 0:
				return usagef("--hide-sensors names no sensor")
			case given("history") && r.Case == evaluate.Virtual:
				return usagef("a virtual sensor has no history; leave out --history")
			case given("report") && (r.Report == "" || r.Report == "-"):
				return usagef("--report needs the name of a file, like report.html")
			case r.Shards < 1 || r.Shards > config.MaxShards || r.Halo < 1:
				return usagef("--shards is from 1 to %d, and --halo 1 or more", config.MaxShards)
			case r.Settled && given("horizon") && r.Settings.Method.Horizon > 0:
				return usagef("--horizon applies only to live estimates; leave out --settled")
			}
			if err := source.configure(cmd, &r.Input); err != nil {
				return err
			}
			entries := takeConfiguredMethod(cmd, &r, strings.Split(methods, ","))
			if err := source.check(r.Input); err != nil {
				return err
			}
			kernelNames := strings.Fields(r.Settings.Method.Kernel)
			if given("kernels") {
				kernelNames = strings.Split(kernels, ",")
			}
			if r.Candidates, err = evaluate.Candidates(entries, kernelNames); err != nil {
				return usageError{err}
			}
			if given("rank") && r.Settings.Method.Rank > 0 && !slices.ContainsFunc(r.Candidates, evaluate.Candidate.TakesRank) {
				return usagef("none of these methods takes a rank")
			}
			if err := source.fetch(cmd, &r.Input); err != nil {
				return err
			}
			return evaluate.Run(cmd.Context(), r, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	source.flags(cmd, &r.Input, func(f *pflag.FlagSet) {
		f.StringVar(&methods, "methods", "ekmc,kriging,idw", "all, or `names` (each may add :kernel) from "+strings.Join(imputer.Methods(), ", "))
		f.StringVar(&kernels, "kernels", "", "try each method with all the kernels, or with these `names`")
		f.BoolVar(&r.JSON, "json", false, "print JSON instead of tables")
		f.StringVar(&r.Report, "report", "", "also write a page with plots to this HTML `file`")
		f.StringVar((*string)(&r.Case), "case", string(evaluate.Outage), "`how` sensors go dark: outage, gaps, or virtual (an outage without history)")
		f.BoolVar(&r.Settled, "settled", false, "score settled estimates instead of live ones")
		f.IntVar(&r.Count, "hide", 0, "the `number` of sensors to hide (default: a quarter of them, up to 12)")
		f.StringSliceVar(&r.IDs, "hide-sensors", nil, "the `ids` of the sensors to hide")
		f.BoolVar(&r.All, "all-sensors", false, "test all sensors in turn, a quarter at a time, which takes longer")
		f.Uint64Var(&r.Seed, "seed", 0, "a `number` that picks the sensors and the gaps")
		f.Func("history", "leave the hidden sensors only this `duration` of history (default: all of it)", func(text string) (err error) {
			if r.History, err = timetext.Duration(text); err == nil && r.History <= 0 {
				return errors.New("it must be more than 0; --case virtual leaves no history")
			}
			return err
		})
		f.IntVar(&r.Shards, "shards", 1, "cut the network into this `number` of shards, as a cluster does")
		f.IntVar(&r.Halo, "halo", config.DefaultHalo, "the `number` of each sensor's nearest that its shard reads")
		levelsFlag(f, &r.Settings.Method)
	})
	cmd.MarkFlagsMutuallyExclusive("hide", "hide-sensors", "all-sensors")
	cmd.MarkFlagsMutuallyExclusive("kernel", "kernels")
	return cmd
}

// takeConfiguredMethod moves a configured method and its kernel from the settings to the entries of --methods.
// Unless that flag is given, the method joins the usual ones.
func takeConfiguredMethod(cmd *cobra.Command, r *evaluate.Request, entries []string) []string {
	m, given := &r.Settings.Method, cmd.Flags().Changed
	if !given("methods") && !slices.Contains(entries, m.Name) {
		entries = append(entries, m.Name)
	}
	if m.Kernel != "" && !given("kernel") {
		if i := slices.Index(entries, m.Name); i >= 0 && !given("kernels") {
			entries[i] += ":" + m.Kernel
		}
		m.Kernel = ""
	}
	if r.Settled {
		m.Horizon = 0
	}
	m.Name = imputer.Methods()[0]
	return entries
}
