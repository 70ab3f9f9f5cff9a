package main

import (
	"context"
	"log/slog"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/broker"
	"ekmcd/storage"
)

// relayConfig is the variable that turns this program into the relay. It names a daemon's configuration.
const relayConfig = "EKMCD_BENCH_RELAY_CONFIG"

// relay stores each reading as a measured point, with the daemon's reader, decoder, fields and size
// of batch. It never waits for a batch to fill, since the last message of a burst says that it is.
func relay(ctx context.Context, path string) error {
	const batchSize = 5000
	c, err := config.Load(path)
	if err != nil {
		return err
	}
	db, err := c.InfluxDB.Open()
	if err != nil {
		return err
	}
	nats, err := broker.Open(c.NATS, c.StateDir, slog.Default())
	if err != nil {
		return err
	}
	network := c.Networks[0]
	reader := nats.NewReader(network.Subjects, broker.Position{}, slog.Default())
	var batch []storage.Point
	for {
		if reader.Err != nil {
			if err := reader.Subscribe(ctx); err != nil {
				return err
			}
		}
		for m := range reader.For(ctx, time.Hour) {
			readings, _ := network.Decoder.Decode(m.Subject, m.Data, m.Stored)
			for _, r := range readings {
				batch = append(batch, storage.Point{
					Measurement: network.Settings.Name, Sensor: r.Sensor, Time: r.Time,
					Value: r.Value, Lower: r.Value, Upper: r.Value, Expected: r.Value, Method: "measured", Count: 1,
				})
			}
			if len(batch) >= batchSize || m.Subject == lastSubject {
				if err := db.Write(ctx, batch); err != nil {
					return err
				}
				batch = batch[:0]
			}
		}
	}
}
