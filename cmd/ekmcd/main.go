// Ekmcd keeps a sensor network's data whole: it estimates what silent sensors would have read.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"ekmcd/internal/config"
)

// Exit statuses.
const (
	exitFailure = 1
	exitUsage   = 2
	exitConfig  = 78 // EX_CONFIG, which tells a service manager that a restart will not help
)

func main() {
	// The first signal asks the command to finish; the second ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "ekmcd",
		Short:         "Keep a sensor network's data whole: NATS in, estimates for silent sensors, InfluxDB out",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		runCommand(),
		initCommand(),
		statusCommand(),
		reloadCommand(),
		publishCommand(),
		demoCommand(),
		imputeCommand(),
		estimateCommand(),
		gridCommand(),
		evaluateCommand(),
		explainCommand(),
		adviseCommand(),
		backfillCommand(),
		exportCommand(),
		checkCommand(),
		decodeCommand(),
		versionCommand(),
	)
	for _, cmd := range root.Commands() {
		guardFileFlags(cmd)
	}
	return root
}

// execute runs a command line and returns its exit status.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	// Whatever fails before a command starts is a mistake on the command line.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if problems, ok := errors.AsType[config.Problems](err); ok {
		cmd.PrintErrln(problems)
		return exitConfig
	}
	cmd.PrintErrln("ekmcd:", err)
	if !started || errors.As(err, new(usageError)) {
		cmd.PrintErrf("Try '%s --help'.\n", cmd.CommandPath())
		return exitUsage
	}
	return exitFailure
}

// A usageError is a mistake on the command line that a command finds for itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// configFlag adds --config to a command, and returns where its value will be.
func configFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("config", "c", "config.toml", "the configuration `file`")
}

// unit has the paths of systemd/ekmcd.service.
var unit = config.Unit{Dir: "/etc/ekmcd", StateDir: "/var/lib/ekmcd"}

// configFlagOrUnit is configFlag, but its default is the unit's configuration if the working folder has none.
func configFlagOrUnit(cmd *cobra.Command) *string {
	path := configFlag(cmd)
	cmd.Flag("config").Usage += "; if the default does not exist, " + unit.File()
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		_, errHere := os.Lstat(*path)
		_, errUnit := os.Stat(unit.File())
		if !cmd.Flags().Changed("config") && errHere != nil && !errors.Is(errUnit, fs.ErrNotExist) {
			*path = unit.File()
		}
	}
	return path
}

func printWarnings(cmd *cobra.Command, c *config.Config) {
	for _, warning := range c.Warnings {
		cmd.PrintErrln("warning:", warning)
	}
	for _, suggestion := range c.Suggestions {
		cmd.PrintErrln("suggestion:", suggestion)
	}
}
