package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"ekmcd/imputer"
	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/console"
	"ekmcd/internal/config"
	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
)

type publishFlags struct {
	config           *string
	network, subject string
	servers          []string
	readings         table.Paths
	sensors          []sensor.Sensor // the network's, if the subject is the network's
	speed            float64
	table            table.Options
	valueKey         string // the network's value_path, if the subject is the network's
}

func publishCommand() *cobra.Command {
	var f publishFlags
	cmd := &cobra.Command{
		Use:   "publish --readings FILE",
		Short: "Send a table of readings to NATS",
		Long: `Send a table's readings to JetStream in time order, one JSON message each, and wait until all
are stored. The server and the subject come from the configuration, unless flags give both.`,
		Example: `  ekmcd publish --config config.toml --readings readings.csv --speed 3600
  ekmcd publish --server nats://127.0.0.1:4222 --subject 'sensors.temperature.*' --readings readings.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.publish(cmd) },
	}
	f.config = configFlag(cmd)
	flags := cmd.Flags()
	filesFlag(flags, &f.readings, "readings", "the CSV `file` to send")
	flags.Float64Var(&f.speed, "speed", 0, "how many times faster than real time; 0 is as fast as possible")
	flags.StringVar(&f.network, "network", "", "the `name` of the network, if the configuration has several")
	flags.StringArrayVar(&f.servers, "server", nil, "the `URL` of a NATS server; may be repeated")
	flags.StringVar(&f.subject, "subject", "", "the subject, in which the sensor's id replaces * and >")
	flags.AddFlagSet(f.table.Flags())
	_ = cmd.MarkFlagRequired("readings")
	return cmd
}

func (f *publishFlags) publish(cmd *cobra.Command) error {
	if !(f.speed >= 0) {
		return usagef("--speed cannot be %v", f.speed)
	}
	nats, subject, err := f.destination(cmd)
	if err != nil {
		return err
	}
	readings, err := f.read(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	b, err := broker.Dial(nats, logger(cmd, slog.LevelWarn))
	if err != nil {
		return err
	}
	defer b.Close()
	sent, err := b.PublishAs(cmd.Context(), subject, cmp.Or(f.valueKey, "value"), console.WithProgress(cmd.ErrOrStderr(), readings), f.speed)
	if err != nil {
		return fmt.Errorf("after %d readings: %w", sent, err)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "published %d readings\n", sent)
	return err
}

// read matches the ids with the network's list, which a logger's file and padded ids need.
// A table that does not fit the list is sent with its ids as they are, and the daemon reports those that it does not know.
func (f *publishFlags) read(stderr io.Writer) (*table.Table, error) {
	listed := f.table
	listed.Sensors, listed.IgnoreUnlisted = f.sensors, false
	readings, err := batch.ReadTable(f.readings, listed, stderr)
	if errors.Is(err, table.ErrUnlisted) {
		return batch.ReadTable(f.readings, f.table, stderr)
	}
	return readings, err
}

// destination takes from the configuration what the flags leave open.
func (f *publishFlags) destination(cmd *cobra.Command) (nats config.NATS, subject string, err error) {
	subject = f.subject
	if subject == "" || len(f.servers) == 0 || cmd.Flags().Changed("config") {
		c, err := unit.Load(*f.config)
		if err != nil {
			return nats, "", err
		}
		nats = c.NATS
		if subject == "" {
			n, err := pickNetwork(c.Networks, f.network)
			if err != nil {
				return nats, "", err
			}
			subject, f.table.Zone = n.Subjects[0], cmp.Or(f.table.Zone, n.Table.Zone)
			f.valueKey, f.sensors = n.Decoder.ValuePath(), n.Sensors
			if n.Settings.Kind == imputer.Direction { // so that compass points are read; the daemon refuses what is not valid
				f.table.Rule.Kind = imputer.Direction
			}
			for _, s := range n.Sensors {
				if !broker.Understands(n.Decoder, subject, s.ID) {
					return nats, "", fmt.Errorf("network %s would not read sensor %q from what publish sends: the default JSON payload, on %s", n.Settings.Name, s.ID, subject)
				}
			}
		}
	}
	if len(f.servers) > 0 {
		nats.Servers = nil
		for _, text := range f.servers {
			server, err := config.ParseServer(text)
			if err != nil {
				return nats, "", usagef("--server: %v", err)
			}
			nats.Servers = append(nats.Servers, server)
		}
	}
	return nats, subject, nil
}

func pickNetwork(networks []config.Network, name string) (config.Network, error) {
	var names []string
	for _, n := range networks {
		if n.Settings.Name == name || name == "" && len(networks) == 1 {
			return n, nil
		}
		names = append(names, n.Settings.Name)
	}
	return config.Network{}, usagef("--network must be one of %q", names)
}
