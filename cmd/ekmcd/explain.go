package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ekmcd/internal/command/explain"
)

func explainCommand() *cobra.Command {
	var r explain.Request
	var source inputSource
	cmd := &cobra.Command{
		Use:   "explain (--sensors FILE --readings FILE | --config FILE | --influxdb URL --measurement NAME)",
		Short: "Show which neighbours and lags a sensor's estimates rely on",
		Example: `  ekmcd explain --sensors sensors.csv --readings march.csv
  ekmcd explain --sensors sensors.csv --readings march.csv --sensor park-3 --draws 0 --json
  ekmcd explain --config config.toml --network pm25`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if r.Draws != 0 && r.Draws < explain.MinDraws {
				return usagef("--draws is %d, but the test needs %d or more to find anything; 0 skips it", r.Draws, explain.MinDraws)
			}
			if err := source.resolve(cmd, &r.Input); err != nil {
				return err
			}
			return explain.Run(cmd.Context(), r, cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	source.flags(cmd, &r.Input, func(f *pflag.FlagSet) {
		f.StringVar(&r.Sensor, "sensor", "", "the `id` of the sensor to explain (default: the first hidden one, else the one with the most gaps)")
		f.IntVar(&r.Draws, "draws", 8, "how many clustered and how many scattered `outages` to compare; 0 skips that test")
		f.BoolVar(&r.JSON, "json", false, "print JSON instead of text")
		methodFlag(f, &r.Settings.Method)
	})
	return cmd
}
