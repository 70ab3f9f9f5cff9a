package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/input/timetext"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show what a running daemon is doing",
		Long: `Show what a running daemon is doing.

Its address is that of --url, or else of the configuration, or else the default.
With --check, it prints only the trouble, and exits with status 1 if there is any.`,
		Example: `  ekmcd status
  ekmcd status --check --dark-for 3h --ignore suspect,slow_link`,
		Args: cobra.NoArgs,
	}
	findDaemon := daemonFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON, with every sensor")
	var check status.Check
	checking := cmd.Flags().Bool("check", false, "fail if the daemon is not ready, or has a problem or a dark or suspect sensor")
	durationFlag(cmd.Flags(), &check.DarkFor, timetext.Duration, "dark-for", "with --check, ignore a gap that began less than this `duration` before the newest step")
	cmd.Flags().StringSliceVar(&check.Ignore, "ignore", nil, "with --check, the `kinds` of trouble to ignore: dark, suspect, or kinds of problem")
	cmd.MarkFlagsMutuallyExclusive("check", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !*checking && (cmd.Flags().Changed("dark-for") || cmd.Flags().Changed("ignore")) {
			return usagef("--dark-for and --ignore apply only to a check; add --check")
		}
		for _, kind := range check.Ignore {
			if !slices.Contains(status.Ignorable(), kind) {
				return usagef("--ignore has %q, not one of %s", kind, strings.Join(status.Ignorable(), ", "))
			}
		}
		url, err := findDaemon()
		if err != nil {
			return err
		}
		report, err := status.Fetch(cmd.Context(), url)
		switch {
		case err != nil:
			return err
		case *checking:
			return writeTroubles(cmd.OutOrStdout(), check.Troubles(report))
		case *asJSON:
			return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
		}
		return report.WriteTable(cmd.OutOrStdout())
	}
	return cmd
}

// writeTroubles returns an error if there are any.
func writeTroubles(w io.Writer, troubles []string) error {
	if len(troubles) == 0 {
		_, err := fmt.Fprintln(w, "ok")
		return err
	}
	_, err := fmt.Fprintln(w, strings.Join(troubles, "\n"))
	return errors.Join(errors.New("the check found trouble"), err)
}
