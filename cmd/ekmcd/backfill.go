package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ekmcd/internal/command/backfill"
	"ekmcd/internal/command/console"
	"ekmcd/internal/command/measurement"
	"ekmcd/internal/config"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/table"
)

type backfillFlags struct {
	config            *string
	network, from, to string
	source            measurementFlags
	conditions        table.Options // only its Where
}

func backfillCommand() *cobra.Command {
	var f backfillFlags
	cmd := &cobra.Command{
		Use:   "backfill --from TIME --to TIME",
		Short: "Fill the past of a series from what InfluxDB holds",
		Long: `Write a point wherever the network's series has none, from its own measured points and, with
--measurement, from a measurement of yours. Nothing is overwritten. If it is stopped, the same command resumes.
A daemon of the network then learns from the readings that it lacked.`,
		Example: `  ekmcd backfill --from 2025-01-01 --to 2025-07-01
  ekmcd backfill --from 2025-01-01 --to 2025-07-01T12:00:00Z --measurement air --tag site --field pm25
  ekmcd backfill --from 2025-01-01 --to 2025-07-01 --bucket archive --measurement air --where unit=ugm3`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.backfill(cmd) },
	}
	f.config = configFlagOrUnit(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "the first `time` to fill: 2025-01-31, or RFC 3339")
	flags.StringVar(&f.to, "to", "", "the `time` before which to stop")
	flags.StringVar(&f.network, "network", "", "the `name` of the network, if the configuration has several")
	f.source.add(flags)
	where := f.conditions.Flags().Lookup(table.WhereFlag)
	where.Usage = "read only its points that meet a `condition`, TAG=VALUE; it may be repeated"
	flags.AddFlag(where)
	_ = cmd.MarkFlagRequired("from")
	_ = cmd.MarkFlagRequired("to")
	return cmd
}

func (f *backfillFlags) backfill(cmd *cobra.Command) error {
	c, err := unit.Load(*f.config)
	if err != nil {
		return err
	}
	printWarnings(cmd, c)
	n, err := pickNetwork(c.Networks, f.network)
	if err != nil {
		return err
	}
	job := backfill.Job{Settings: n.Settings, Sensors: n.Sensors, Missing: n.Table.Missing, Used: n.Used}
	if job.From, job.To, err = backfill.ParseRange(f.from, f.to, n.Table.Zone, time.Now()); err != nil {
		return usagef("%v", err)
	}
	if err := f.source.checkUnused(cmd, table.WhereFlag); err != nil {
		return err
	}
	if f.source.bucket+f.source.url == "" && writesInto(n, f.source.Measurement) {
		return errOwnSeries
	}
	if c.InfluxDB.URL == "" {
		return errors.New("backfill reads InfluxDB, and the configuration has no influxdb.url; for a file, use impute")
	}
	if job.DB, err = c.InfluxDB.Open(); err != nil {
		return err
	}
	defer job.DB.Close()
	if f.source.wanted() {
		source, err := f.openSource(cmd, c.InfluxDB, n)
		if err != nil {
			return err
		}
		defer source.DB.Close()
		if err := source.CheckIDs(cmd.Context(), n.Sensors, job.From); err != nil {
			return err
		}
		job.Source, job.SourceDB = &source.Selection, source.DB
	}

	job.Progress = console.Progress(cmd.ErrOrStderr())
	r, err := job.Run(cmd.Context())
	if err != nil {
		return fmt.Errorf("after %d points: %w", r.Measured+r.Estimated, err)
	}
	if r.Refused > 0 {
		cmd.PrintErrf("warning: %d readings of %s were not valid, or meant no reading, and were not copied\n", r.Refused, f.source.Measurement)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "wrote %d measured and %d estimated points; %d steps were whole already\n", r.Measured, r.Estimated, r.Skipped)
	return err
}

var errOwnSeries = usagef("--measurement is the network's own series; give the network another name, so that your readings stay as they are")

// writesInto reports whether a network writes a measurement of this name.
func writesInto(n config.Network, name string) bool {
	return name == n.Settings.Name || name == n.Settings.Name+engine.AsideSuffix
}

// openSource opens the user's measurement, which must not be one that the network writes.
func (f *backfillFlags) openSource(cmd *cobra.Command, own config.InfluxDB, n config.Network) (*measurement.Source, error) {
	server, err := f.source.server(own)
	if err != nil {
		return nil, err
	}
	if writesInto(n, f.source.Measurement) && mayBeSameBucket(server.Bucket, own.Bucket) {
		return nil, errOwnSeries
	}
	f.source.Where = f.conditions.Where
	return f.source.open(cmd, server)
}

// mayBeSameBucket ignores the servers, since one can have several addresses. A database alone stands for any one of its policies.
func mayBeSameBucket(a, b string) bool {
	databaseA, policyA, _ := strings.Cut(a, "/")
	databaseB, policyB, _ := strings.Cut(b, "/")
	return databaseA == databaseB && (policyA == policyB || policyA == "" || policyB == "")
}
