package main

import (
	"encoding/json"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ekmcd/internal/command/advise"
	"ekmcd/internal/command/batch"
)

func adviseCommand() *cobra.Command {
	var in batch.Input
	var remove, add int
	var asJSON bool
	var source inputSource
	cmd := &cobra.Command{
		Use:   "advise (--sensors FILE --readings FILE | --config FILE | --influxdb URL --measurement NAME)",
		Short: "Say which sensors you can do without, and where a new one would help most",
		Example: `  ekmcd advise --sensors sensors.csv --readings past.csv
  ekmcd advise --sensors sensors.csv --readings past.csv --remove 10 --add 0 --json
  ekmcd advise --config config.toml --network pm25`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if min(remove, add) < 0 || max(remove, add) > advise.MaxCount || remove+add == 0 {
				return usagef("--remove is %d and --add %d; each must be from 0 to %d, and not both 0", remove, add, advise.MaxCount)
			}
			if err := source.resolve(cmd, &in); err != nil {
				return err
			}
			job, _, err := in.Read(cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			advice, err := advise.Advise(cmd.Context(), job, remove, add)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(advice)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), advice)
			return err
		},
	}
	source.flags(cmd, &in, func(f *pflag.FlagSet) {
		f.IntVar(&remove, "remove", 3, "how many `sensors` to do without")
		f.IntVar(&add, "add", 3, "how many new `sites` to suggest")
		f.BoolVar(&asJSON, "json", false, "print JSON")
		methodFlag(f, &in.Settings.Method)
	})
	return cmd
}
