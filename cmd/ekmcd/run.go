package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"ekmcd/pipeline"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the daemon",
		Long: `Run the daemon: take readings from NATS, and store them with an estimate for every gap.

SIGHUP reloads the configuration and the sensor lists.
SIGTERM or Ctrl-C drains it. A second signal ends it at once, which loses nothing either.`,
		Args: cobra.NoArgs,
	}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hangups := make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP)
		defer signal.Stop(hangups)
		c, err := pipeline.LoadConfig(*path)
		if err != nil {
			return err
		}
		return pipeline.Run(cmd.Context(), c, logger(cmd, c.LogLevel), pipeline.Hooks{Reload: hangups})
	}
	return cmd
}

func logger(cmd *cobra.Command, level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
}
