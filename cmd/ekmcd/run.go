package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"ekmcd/internal/config"
	"ekmcd/pipeline"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the daemon",
		Long: `Run the daemon: take readings from NATS, and store them with an estimate for every gap.

SIGTERM or Ctrl-C drains it. A second signal ends it at once, which loses nothing either.`,
		Args: cobra.NoArgs,
	}
	path := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := config.Load(*path)
		if err != nil {
			return err
		}
		log := logger(cmd, c.LogLevel)
		for _, warning := range c.Warnings {
			log.Warn("a doubt about the configuration", "doubt", warning)
		}
		return pipeline.Run(cmd.Context(), c, log, pipeline.Hooks{})
	}
	return cmd
}

func logger(cmd *cobra.Command, level slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
}
