package main

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"ekmcd/internal/config"
	"ekmcd/internal/status"
)

func statusCommand() *cobra.Command {
	var file *string
	var url string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what a running daemon is doing",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("config") {
				c, err := config.Load(*file)
				if err != nil {
					return err
				}
				if c.HTTP.Listen == "" {
					return errors.New("http.listen is off, so the daemon cannot be asked")
				}
				url = "http://" + c.HTTP.Listen
			}
			report, err := status.Fetch(cmd.Context(), url)
			switch {
			case err != nil:
				return err
			case asJSON:
				return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
			}
			return report.WriteTable(cmd.OutOrStdout())
		},
	}
	file = cmd.Flags().String("config", "", "take the daemon's address from this `file`")
	cmd.Flags().StringVar(&url, "url", "http://"+config.Defaults().HTTP.Listen, "the daemon's `URL`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with every sensor")
	cmd.MarkFlagsMutuallyExclusive("config", "url")
	return cmd
}
