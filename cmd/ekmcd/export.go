package main

import (
	"cmp"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ekmcd/internal/command/backfill"
	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/export"
	"ekmcd/internal/config"
	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
	"ekmcd/internal/stored"
)

type exportFlags struct {
	config                      *string
	network, from, to, per, out string
	points                      table.Paths
	sensors, statistics         []string
	format                      export.Format
}

func exportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export --from TIME",
		Short: "Write stored points as CSV, by step, day, month or year",
		Long: `Write a row for each sensor and period, with its share measured and its intervals. The points come from
InfluxDB or, if the configuration has no influxdb.url, from points.lp in the state directory.`,
		Example: `  ekmcd export --from 2026-01 --to 2026-02 --per day --out january.csv
  ekmcd export --from 2025 --to 2026 --per month --stats sum,max --network rain --sensor roof`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.export(cmd) },
	}
	f.config = configFlagOrUnit(cmd)
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.from, "from", "", "the first `time`: 2025, 2025-01, 2025-01-31, or RFC 3339")
	flags.StringVar(&f.to, "to", "", "the `time` before which to stop (default: now)")
	flags.StringVar(&f.per, "per", string(export.Step), "the `period` of a row: step, day, month or year")
	flags.StringSliceVar(&f.statistics, "stats", nil, "the `list` of a period's figures: mean, sum, min, max (default: those that suit the network)")
	flags.StringVar(&f.network, "network", "", "the `name` of the network, if the configuration has several")
	flags.StringArrayVar(&f.sensors, "sensor", nil, "the `id` of a sensor; may be repeated (default: all that are listed)")
	filesFlag(flags, &f.points, "points", "read this `file` of line protocol instead")
	flags.StringVar(&f.out, "out", "-", "the `file` to write, or - for standard output")
	flags.BoolVar(&f.format.Plain, "plain", false, "write ids as they are, for a program and not a spreadsheet")
	flags.BoolVar(&f.format.DecimalComma, "decimal-comma", false, "write 1,5 for 1.5, and semicolons between the cells")
	_ = cmd.MarkFlagRequired("from")
	return cmd
}

func (f *exportFlags) export(cmd *cobra.Command) error {
	c, err := unit.Load(*f.config)
	if err != nil {
		return err
	}
	n, err := pickNetwork(c.Networks, f.network)
	if err != nil {
		return err
	}
	job, err := f.job(n, time.Now())
	if err != nil {
		return usageError{err}
	}
	ownPoints := filepath.Join(c.StateDir, stored.FileName)
	switch {
	case len(f.points) > 0:
		job.Source = stored.Files(f.points)
	case c.InfluxDB.URL == "":
		job.Source = stored.Files{ownPoints}
	default:
		db, err := c.InfluxDB.Open()
		if err != nil {
			return err
		}
		defer db.Close()
		job.Source = stored.InfluxDB{DB: db}
	}

	var result export.Result
	keep := batch.Input{Readings: slices.Concat(f.points, n.MoreHistory, []string{*f.config, ownPoints, n.SensorsFile, n.ExclusionsFile, n.History})}
	err = keep.WriteWhole(f.out, cmd.OutOrStdout(), func(w io.Writer) (err error) {
		result, err = job.Run(cmd.Context(), w)
		return err
	})
	if err != nil {
		return err
	}
	warnOfExport(cmd, n, result)
	return nil
}

func warnOfExport(cmd *cobra.Command, n config.Network, result export.Result) {
	switch {
	case result.Points == 0:
		cmd.PrintErrf("warning: no point of these sensors of %s is stored in that range\n", n.Settings.Name)
	case result.Incomplete > 0:
		cmd.PrintErrf("warning: %d of %d rows have missing steps\n", result.Incomplete, result.Rows)
	}
	if len(result.Unlisted) > 0 {
		cmd.PrintErrf("warning: sensors that are not listed have points, such as %q; name them with --sensor to export them\n", result.Unlisted)
	}
	if result.OutsideLife > 0 {
		cmd.PrintErrf("warning: %d estimates are left out, since their sensors were not yet installed or already retired\n", result.OutsideLife)
	}
	if result.Unapplied > 0 {
		cmd.PrintErrf("warning: %d points do not agree with %s, and are exported as they are stored; reload the daemon, and export again\n",
			result.Unapplied, n.ExclusionsFile)
	}
}

// job returns a job that lacks only its source.
func (f *exportFlags) job(n config.Network, now time.Time) (job export.Job, err error) {
	job = export.Job{Settings: n.Settings, Zone: cmp.Or(n.Table.Zone, time.UTC), Sensors: f.sensors, Per: export.Period(f.per), Format: f.format}
	if !slices.Contains(export.Periods(), job.Per) {
		return job, usagef("--per is %q, not one of %s", f.per, export.Periods())
	}
	job.Lives = make(map[string]sensor.Life, len(n.Sensors))
	for _, s := range n.Sensors {
		job.Lives[s.ID] = s.Life
		job.Listed = append(job.Listed, s.ID)
	}
	for _, name := range f.statistics {
		job.Statistics = append(job.Statistics, export.Statistic(strings.TrimSpace(name)))
	}
	job.From, job.To, err = backfill.ParseOpenRange(firstDay(f.from), firstDay(f.to), job.Zone, now)
	if err != nil {
		return job, err
	}
	if job.From.IsZero() {
		return job, usagef("--from is empty")
	}
	return job, job.Check()
}

var yearOrMonth = regexp.MustCompile(`^\d{4}(-\d\d)?$`)

// firstDay returns the date on which a year or a month begins, and any other text as it is.
func firstDay(text string) string {
	if !yearOrMonth.MatchString(text) {
		return text
	}
	return (text + "-01-01")[:len(time.DateOnly)]
}
