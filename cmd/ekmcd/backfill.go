package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"ekmcd/internal/command/backfill"
	"ekmcd/internal/command/console"
	"ekmcd/storage"
)

type backfillFlags struct {
	config            *string
	network, from, to string
	source            storage.Selection
}

func backfillCommand() *cobra.Command {
	var f backfillFlags
	cmd := &cobra.Command{
		Use:   "backfill --from TIME --to TIME",
		Short: "Fill the past of a series from what InfluxDB holds",
		Long: `Write a point wherever the network's series has none, from its own measured points and, with
--measurement, from a measurement of yours. Nothing is overwritten. If it is stopped, the same command resumes.`,
		Example: `  ekmcd backfill --from 2025-01-01 --to 2025-07-01
  ekmcd backfill --from 2025-01-01 --to 2025-07-01T12:00:00Z --measurement air --tag site --field pm25`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.backfill(cmd) },
	}
	f.config = configFlagOrUnit(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "the first `time` to fill: 2025-01-31, or RFC 3339")
	flags.StringVar(&f.to, "to", "", "the `time` before which to stop")
	flags.StringVar(&f.network, "network", "", "the `name` of the network, if the configuration has several")
	flags.StringVar(&f.source.Measurement, "measurement", "", "the `name` of your own measurement of readings, in the same bucket")
	flags.StringVar(&f.source.Tag, "tag", "sensor", "its `tag` that holds the sensor's id")
	flags.StringVar(&f.source.Field, "field", "value", "its `field` that holds the reading")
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
	switch {
	case f.source.Measurement == n.Settings.Name:
		return usagef("--measurement is the network's own series; give the network another name, so that your readings stay as they are")
	case f.source.Measurement != "":
		job.Source = &f.source
	case cmd.Flags().Changed("tag") || cmd.Flags().Changed("field"):
		return usagef("--tag and --field need --measurement")
	}
	if c.InfluxDB.URL == "" {
		return errors.New("backfill reads InfluxDB, and the configuration has no influxdb.url; for a file, use impute")
	}
	if job.DB, err = c.InfluxDB.Open(); err != nil {
		return err
	}
	defer job.DB.Close()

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
