package main

import (
	"errors"
	"net"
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
		log := logger(cmd, c.LogLevel)
		if socket := os.Getenv(reloadSocketVariable); socket != "" {
			listener, err := listenForReloads(cmd.Context(), socket)
			if err != nil {
				return err
			}
			defer listener.Close()
			go func() {
				defer listener.Close() // so that later requests fail, and do not wait
				if err := answerReloads(listener, *path, hangups); !errors.Is(err, net.ErrClosed) {
					log.Error("the reload socket failed; SIGHUP still reloads", "error", err)
				}
			}()
		}
		return pipeline.Run(cmd.Context(), c, log, pipeline.Hooks{Reload: hangups})
	}
	return cmd
}
