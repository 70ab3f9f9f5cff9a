package main

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"ekmcd/internal/command/demo"
	"ekmcd/internal/config"
	"ekmcd/internal/input/table"
)

func demoCommand() *cobra.Command {
	var sensors, listen string
	var readings table.Paths
	var serve bool
	var options table.Options
	influx := config.Defaults().InfluxDB

	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the daemon stand in for sensors that fail",
		Long: `Run the daemon with an embedded NATS server on a simulated network, or on the end of your own
table. Sensors fail, and their estimates are shown beside the truth. Nothing need be installed.`,
		Example: `  ekmcd demo
  ekmcd demo --serve
  ekmcd demo --sensors sensors.csv --readings readings.csv
  INFLUX_TOKEN=... ekmcd demo --influxdb http://127.0.0.1:8086 --organization city --bucket sensors`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			scenario := demo.Simulated()
			if len(readings) > 0 {
				if scenario, err = demo.FromFiles(sensors, readings, options, cmd.ErrOrStderr()); err != nil {
					return err
				}
			}
			influx.Token = config.NewSecret(os.Getenv("INFLUX_TOKEN"))
			if !serve {
				listen = ""
			}
			return demo.Run(cmd.Context(), scenario, influx, listen, cmd.OutOrStdout(), logger(cmd, slog.LevelWarn))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&sensors, "sensors", "", "your list of sensors, a CSV `file`")
	filesFlag(flags, &readings, "readings", "your readings, a CSV `file`")
	flags.StringVar(&influx.URL, "influxdb", "", "also store the points at this `URL`, as "+demo.Measurement+", with the token in $INFLUX_TOKEN")
	flags.StringVar(&influx.Organization, "organization", "", "InfluxDB's organization")
	flags.StringVar(&influx.Bucket, "bucket", influx.Bucket, "InfluxDB's bucket")
	flags.BoolVar(&serve, "serve", false, "keep the status page up afterwards")
	flags.StringVar(&listen, "listen", config.Defaults().HTTP.Listen, "the `address` at which to serve it")
	flags.AddFlagSet(options.Flags())
	cmd.MarkFlagsRequiredTogether("sensors", "readings")
	return cmd
}
