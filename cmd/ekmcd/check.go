package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"ekmcd/internal/daemon/memory"
	"ekmcd/internal/input/timetext"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Report every problem in a configuration and its files, without contacting a server",
		Args:  cobra.NoArgs,
	}
	path := configFlagOrUnit(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := unit.Check(*path)
		if err != nil {
			return err
		}
		printWarnings(cmd, c)
		out := cmd.OutOrStdout()
		for _, n := range c.Networks {
			fmt.Fprintf(out, "%s: %d sensors, steps of %s, from %s\n", n.Settings.Name, len(n.Sensors), timetext.FormatDuration(n.Settings.Grid.Step), n.Subjects)
			if x := n.Settings.Exclusions; x != nil {
				fmt.Fprintf(out, "%s: exclusions: %d\n", n.Settings.Name, x.Count())
			}
		}
		fmt.Fprintf(out, "memory: %v\n", memory.Needed(c.Networks))
		_, err = fmt.Fprintf(out, "%s is valid\n", *path)
		return err
	}
	return cmd
}
