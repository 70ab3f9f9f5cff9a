package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"ekmcd/internal/config"
)

// daemonFlags adds --config and --url to a command that asks a running daemon. The returned function
// gives the daemon's URL: that of --url, or else of the configuration, or else the default.
func daemonFlags(cmd *cobra.Command) func() (string, error) {
	path := configFlagOrUnit(cmd)
	url := cmd.Flags().String("url", "http://"+config.Defaults().HTTP.Listen, "the daemon's `URL`")
	cmd.MarkFlagsMutuallyExclusive("config", "url")
	return func() (string, error) {
		named := cmd.Flags().Changed("config")
		if _, err := os.Stat(*path); !named && (err != nil || cmd.Flags().Changed("url")) {
			return *url, nil
		}
		switch http, err := unit.LoadHTTP(*path); {
		case err != nil && *path == unit.File() && !named: // it may be private to root
			cmd.PrintErrf("warning: trying the default address, since the configuration gives none:\n%v\n", err)
			return *url, nil
		case err != nil:
			return "", err
		case http.Listen == "":
			return "", errors.New("http.listen is off, so the daemon cannot be asked")
		default:
			return "http://" + http.Listen, nil
		}
	}
}
