package main

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"ekmcd/internal/config"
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
	path := configFlagOrUnit(cmd)
	url := cmd.Flags().String("url", "http://"+config.Defaults().HTTP.Listen, "the daemon's `URL`")
	asJSON := cmd.Flags().Bool("json", false, "print JSON, with every sensor")
	cmd.MarkFlagsMutuallyExclusive("config", "url")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if _, err := os.Stat(*path); cmd.Flags().Changed("config") || err == nil && !cmd.Flags().Changed("url") {
			switch http, err := unit.LoadHTTP(*path); {
			case err != nil && *path == unit.File() && !cmd.Flags().Changed("config"): // it may be private to root
				cmd.PrintErrf("warning: trying the default address, since the configuration gives none:\n%v\n", err)
			case err != nil:
				return err
			case http.Listen == "":
				return errors.New("http.listen is off, so the daemon cannot be asked")
			default:
				*url = "http://" + http.Listen
			}
		}
		report, err := status.Fetch(cmd.Context(), *url)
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
