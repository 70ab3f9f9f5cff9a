// Package demo runs the real daemon on a network in which sensors fail, and scores its estimates.
package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/input/payload"
	"ekmcd/pipeline"
	"ekmcd/storage"
)

// Measurement is the name of the demo's network.
const Measurement = "ekmcd_demo"

const (
	humidity = Measurement + "_humidity" // the network that it uses

	replayTime = 5 * time.Second  // how long the replay takes
	timeout    = 25 * time.Second // after which the demo ends with what it has
)

// Run replays a scenario and reports to out. Without an InfluxDB URL it leaves nothing behind.
// Given an address to serve, it keeps the status page up there until ctx ends.
func Run(ctx context.Context, s *Scenario, influx config.InfluxDB, serve string, out io.Writer, log *slog.Logger) error {
	dir, err := os.MkdirTemp("", "ekmcd-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	c := config.Defaults()
	c.StateDir, c.HTTP.Listen, c.NATS.Listen, c.InfluxDB = dir, serve, "127.0.0.1:0", influx
	c.Networks, err = s.networks(dir)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if serve == "" {
		defer time.AfterFunc(timeout, stop).Stop()
	}
	group, ctx := errgroup.WithContext(ctx)
	report := newReport(s, out)
	summarise := sync.OnceValue(report.summarise)
	finish := sync.OnceFunc(func() {
		if err := summarise(); err != nil || serve == "" {
			stop()
			return
		}
		_, _ = fmt.Fprintf(out, "\nThe status page is at http://%s/ until you press Ctrl-C.\n", serve)
	})
	group.Go(func() error {
		return pipeline.Run(ctx, &c, log, pipeline.Hooks{
			Ready: func(url string) {
				group.Go(func() error { return s.publish(ctx, url, log) })
			},
			Stored: func(points []storage.Point) {
				if done := report.add(points); done {
					finish()
				}
			},
		})
	})
	if err := group.Wait(); err != nil {
		return err
	}
	return summarise()
}

func subjectOf(network string) string { return "demo." + network + ".>" }

// networks configures the scenario's networks, and writes their histories to a folder.
func (s *Scenario) networks(dir string) ([]config.Network, error) {
	configure := func(name string, history sim.Series) (config.Network, error) {
		n := config.Network{
			Settings: s.settings(name), Subjects: []string{subjectOf(name)}, Sensors: history.Sensors,
			Decoder: payload.NewDecoder(payload.Options{}), History: filepath.Join(dir, name+".csv"),
		}
		return n, os.WriteFile(n.History, history.CSV(), 0o600)
	}
	shown, err := configure(Measurement, s.history)
	if err != nil || !s.hasHumidity() {
		return []config.Network{shown}, err
	}
	used, err := configure(humidity, s.pastHumidity)
	shown.Use(used)
	return []config.Network{shown, used}, err
}

// publish sends the sensors' readings until ctx ends.
func (s *Scenario) publish(ctx context.Context, url string, log *slog.Logger) error {
	b, err := broker.Dial(config.NATS{Servers: []config.URL{config.NewURL(url)}}, log)
	if err == nil {
		defer b.Close()
	}
	if err == nil && s.hasHumidity() {
		// The humidity goes first and at once, so that every run has the same stream. Each reading waits for its step.
		_, err = b.Publish(ctx, subjectOf(humidity), s.humidity.Readings(), 0)
	}
	if err == nil {
		span := s.sent.Rows[liveSteps-1].Time.Sub(s.sent.Rows[0].Time)
		_, err = b.Publish(ctx, subjectOf(Measurement), s.sent.Readings(), span.Seconds()/replayTime.Seconds())
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}
