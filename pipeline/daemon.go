// Package pipeline is the daemon: it takes readings from NATS, drives an engine for each network,
// and stores the points and the checkpoints.
//
// JetStream is its write-ahead log. A checkpoint holds an engine and its place in the stream, and
// is saved only after every point up to that place is stored. So a crash costs nothing: the replay
// writes the same points again. To follow a reading from NATS to InfluxDB, read pass in loop.go.
package pipeline

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/daemon/memory"
	"ekmcd/internal/daemon/writer"
	"ekmcd/internal/stored"
	"ekmcd/storage"
	"ekmcd/window"
)

// stopTimeout is how long a stop may wait for running fits and the last write. It is less than systemd allows.
const stopTimeout = 20 * time.Second

// A Config is a checked configuration. Get one from [LoadConfig]. Its fields may change between releases.
type Config = config.Config

// LoadConfig reads a TOML configuration and its sensor lists. Its error lists every problem, one to a line.
func LoadConfig(path string) (*Config, error) { return config.Load(path) }

// Hooks let a caller follow and prompt the daemon. Each may be nil.
type Hooks struct {
	// Ready is called once messages published to the subjects will not be lost.
	Ready func(natsURL string)
	// Stored is called on a network's goroutine with points that storage has taken. It must not keep the slice.
	Stored func([]storage.Point)
	// Reload has the daemon read its configuration's file again, each time that it delivers.
	Reload <-chan os.Signal
}

// A daemon is what the networks share.
type daemon struct {
	config   *Config // as at the start; a reload changes only the networks' copies
	log      *slog.Logger
	hooks    Hooks
	state    *storage.StateDir
	broker   *broker.Broker
	write    func(context.Context, []storage.Point) error
	influx   *storage.InfluxDB // nil if the points go to a file
	admin    admin.Server
	networks []*network
	running  context.Context // ends when the daemon begins to stop

	checkReload func(next config.Network) error // nil if every network may reload
}

// Run runs the daemon until ctx ends, then drains and returns nil.
// It waits for a server that is down, and fails only on what needs an operator.
func Run(ctx context.Context, c *Config, log *slog.Logger, hooks Hooks) error {
	if os.Getenv("GOGC") == "" {
		defer memory.TuneCollector()()
	}
	state, err := storage.OpenStateDir(c.StateDir)
	if err != nil {
		return err
	}
	defer state.Close()
	if state.Repaired != nil {
		log.Error("a state file was damaged, and has been written anew", "error", state.Repaired)
	}
	logWarnings(log, c.Warnings)

	group, ctx := errgroup.WithContext(ctx)
	d := &daemon{config: c, log: log, hooks: hooks, state: state, running: ctx}
	plan := d.planAlone
	if c.Cluster != nil {
		plan = d.planCluster
	}
	jobs, err := plan()
	if err != nil {
		return err
	}
	d.write = (&storage.File{Path: d.pointsFile()}).Write
	if c.InfluxDB.URL != "" {
		d.influx, err = c.InfluxDB.Open()
		if err != nil {
			return err
		}
		defer d.influx.Close()
		d.write = d.influx.Write
	}
	d.broker, err = broker.Open(c.NATS, c.StateDir, log)
	if err != nil {
		return err
	}
	defer d.broker.Close()
	d.admin.Daemon, d.admin.BrokerErr, d.admin.Log = ctx, d.broker.Err, log
	server, err := d.admin.Listen(c.HTTP.Listen, d.page())
	if err != nil {
		return err
	}
	defer server.Close()

	// The jobs outlive ctx for a while, so that a stop does not cut a write short.
	work, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	context.AfterFunc(ctx, func() { time.AfterFunc(stopTimeout, abort) })
	for _, job := range jobs {
		group.Go(func() error { return job(work) })
	}
	d.supervise()
	return group.Wait()
}

func (d *daemon) pointsFile() string { return filepath.Join(d.config.StateDir, stored.FileName) }

// storedPoints returns where points are read back from.
func (d *daemon) storedPoints() stored.Reader {
	if d.influx != nil {
		return stored.InfluxDB{DB: d.influx}
	}
	return stored.Files{d.pointsFile()}
}

// storedReadings returns where the overwrite protection of one network looks.
func (d *daemon) storedReadings(grid window.Grid) writer.Readings {
	if d.influx != nil {
		return d.influx
	}
	return &writer.FileReadings{Path: d.pointsFile(), Grid: grid}
}

// A job runs networks until the daemon has stopped. Its error needs an operator, and stops the daemon.
type job = func(context.Context) error

// supervise does everything besides the jobs, until the daemon begins to stop.
func (d *daemon) supervise() {
	var background sync.WaitGroup
	defer background.Wait()
	if every := d.config.InfluxDB.HealthEvery; d.influx != nil && every > 0 {
		for _, n := range d.networks {
			background.Go(func() { d.admin.RecordHealth(n.Reporter, d.influx, every) })
		}
	}
	d.admin.Supervise(func() {
		d.log.Info("ready", "nats", d.broker.URL(), "networks", len(d.config.Networks))
		background.Go(d.serveReloads)
		if d.hooks.Ready != nil {
			d.hooks.Ready(d.broker.URL())
		}
	})
}

func logWarnings(log *slog.Logger, warnings config.Problems) {
	for _, warning := range warnings {
		log.Warn("the configuration may be wrong", "warning", warning)
	}
}
