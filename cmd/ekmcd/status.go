package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"ekmcd/internal/daemon/status"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what a running daemon is doing",
		Long: `Show what a running daemon is doing.

Its address is that of --url, or else of the configuration, or else the default.`,
		Args: cobra.NoArgs,
	}
	findDaemon := daemonFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON, with every sensor")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		url, err := findDaemon()
		if err != nil {
			return err
		}
		report, err := status.Fetch(cmd.Context(), url)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
		}
		return report.WriteTable(cmd.OutOrStdout())
	}
	return cmd
}
