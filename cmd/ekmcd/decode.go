package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"ekmcd/internal/config"
	"ekmcd/internal/input/payload"
)

// A decodedLine is a line of decode's output.
type decodedLine struct {
	Network string    `json:"network"`
	Sensor  string    `json:"sensor"`
	Time    time.Time `json:"time"`
	Value   float64   `json:"value"`
}

func decodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "decode --subject SUBJECT < PAYLOAD",
		Short:   "Show the readings that the daemon would take from a message, without a server",
		Example: `  echo '{"sensor":"a","value":21.4}' | ekmcd decode --subject sensors.temperature.a`,
		Args:    cobra.NoArgs,
	}
	path := configFlagOrUnit(cmd)
	subject := cmd.Flags().String("subject", "", "the `subject` that the message is published on")
	stored := cmd.Flags().Time("stored", time.Time{}, []string{time.RFC3339}, "when the broker stored it, as an RFC 3339 `time` (default now)")
	cobra.CheckErr(cmd.MarkFlagRequired("subject"))

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := unit.Load(*path)
		if err != nil {
			return err
		}
		networks := slices.DeleteFunc(c.Networks, func(n config.Network) bool { return !n.Receives(*subject) })
		if len(networks) == 0 {
			return fmt.Errorf("no network in %s has the subject %q", *path, *subject)
		}
		data, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), payload.MaxSize+1))
		if err != nil {
			return err
		}
		if stored.IsZero() {
			*stored = time.Now()
		}
		out, result := json.NewEncoder(cmd.OutOrStdout()), errors.New("the message gives no reading")
		out.SetEscapeHTML(false)
		for _, n := range networks {
			readings, refusals := n.Try(*subject, data, *stored)
			if len(readings)+len(refusals) == 0 {
				cmd.PrintErrf("%s: nothing in this message matches its value_path and where\n", n.Settings.Name)
			}
			for _, r := range refusals {
				cmd.PrintErrf("%s: refused, %s: %s\n", n.Settings.Name, r.Reason, r.Detail)
			}
			for _, r := range readings {
				result = out.Encode(decodedLine{n.Settings.Name, r.Sensor, r.Time, r.Value})
				if result != nil {
					return result
				}
			}
		}
		return result
	}
	return cmd
}
