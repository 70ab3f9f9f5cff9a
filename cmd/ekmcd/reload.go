package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"ekmcd/internal/config"
)

// A connection to the reload socket is a request to reload. The daemon answers with reloadAccepted, or
// else with its configuration's problems. Only the daemon can find those: another process has
// other variables, secrets or rights to read.
const (
	reloadSocketVariable = "EKMCD_RELOAD_SOCKET"
	unitReloadSocket     = "/run/ekmcd/reload" // as in systemd/ekmcd.service
	reloadAccepted       = "ok"
)

func reloadCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "reload",
		Short: "Have the daemon under systemd reload its configuration, and fail if it refuses",
		Long: `Have the daemon under systemd reload its configuration, and fail if it refuses.

This is what systemctl reload runs. To use it with another daemon, set ` + reloadSocketVariable + `
to the same path for both.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return requestReload(cmd.Context(), cmp.Or(os.Getenv(reloadSocketVariable), unitReloadSocket))
		},
	}
}

func requestReload(ctx context.Context, socket string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return fmt.Errorf("is the daemon running, and are you root? %w", err)
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	answer, err := io.ReadAll(conn)
	switch {
	case err != nil:
		return err
	case len(answer) == 0:
		return errors.New("the daemon stopped before it answered")
	case string(answer) != reloadAccepted:
		return fmt.Errorf("not reloaded; the old configuration stays in effect\n%s", answer)
	}
	return nil
}

// listenForReloads opens the reload socket. It replaces one that a killed daemon has left.
func listenForReloads(ctx context.Context, socket string) (net.Listener, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err == nil {
		_ = conn.Close()
	}
	if info, statErr := os.Lstat(socket); statErr == nil && info.Mode().Type() == os.ModeSocket && errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(socket) // if it fails, so does Listen
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", reloadSocketVariable, err)
	}
	return listener, nil
}

// answerReloads passes on each request for which the configuration is valid, until Accept fails.
func answerReloads(listener net.Listener, path string, reloads chan<- os.Signal) error {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		answer := reloadAccepted
		if _, err := config.Load(path); err != nil {
			answer = err.Error()
		} else {
			select {
			case reloads <- syscall.SIGHUP:
			default: // a reload is waiting already, and will read the same files
			}
		}
		_, _ = io.WriteString(conn, answer) // the client has gone
		_ = conn.Close()
	}
}
