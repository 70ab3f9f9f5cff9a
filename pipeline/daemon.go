// Package pipeline is the daemon: it takes readings from NATS, drives an engine for each network,
// and stores the points and the checkpoints.
//
// JetStream is its write-ahead log. A checkpoint holds an engine and its place in the stream, and
// is saved only after every point up to that place is stored. So a crash costs nothing: the replay
// writes the same points again. To follow a reading from end to end, read turn in network.go.
package pipeline

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/input/config"
	"ekmcd/storage"
)

// grace is how long a stop may wait for running fits and for the last write.
const grace = 20 * time.Second

// Hooks let a caller follow and prompt the daemon. Each may be nil.
type Hooks struct {
	// Ready is called once messages published to the subjects will not be lost.
	Ready func(natsURL string)
	// Stored is called on a network's goroutine with points that storage has taken. It must not keep the slice.
	Stored func([]storage.Point)
	// Reload has the daemon read its configuration's file again, each time that it delivers.
	Reload <-chan os.Signal
}

// A sink is where points go. See package storage for what its errors mean.
type sink interface {
	Write(context.Context, []storage.Point) error
}

// A daemon is what the networks share.
type daemon struct {
	config   *config.Config // as at the start; a reload changes only the networks' copies
	log      *slog.Logger
	hooks    Hooks
	broker   *broker.Broker
	sink     sink
	influx   *storage.InfluxDB // the sink, or nil if that is a file
	networks []*network
	stopping <-chan struct{}
}

// Run runs the daemon until ctx ends, then drains and returns nil.
// It waits out a server that is down, and fails only on what needs an operator.
func Run(ctx context.Context, c *config.Config, log *slog.Logger, hooks Hooks) error {
	state, err := storage.OpenStateDir(c.StateDir)
	if err != nil {
		return err
	}
	defer state.Close()
	if state.Repaired != nil {
		log.Error("a state file was damaged, and has been written anew", "error", state.Repaired)
	}

	logDoubts(c, log)
	group, ctx := errgroup.WithContext(ctx)
	d := &daemon{config: c, log: log, hooks: hooks, stopping: ctx.Done()}
	d.sink = &storage.File{Path: filepath.Join(c.StateDir, "points.lp")}
	if c.InfluxDB.URL != "" {
		if d.influx, err = c.InfluxDB.Open(); err != nil {
			return err
		}
		defer d.influx.Close()
		d.sink = d.influx
	}
	if d.broker, err = broker.Open(c.NATS, c.StateDir, log); err != nil {
		return err
	}
	defer d.broker.Close()
	for _, nc := range c.Networks {
		d.add(nc, state)
	}
	closeHTTP, err := d.serveHTTP(ctx)
	if err != nil {
		return err
	}
	defer closeHTTP()

	// Work outlives ctx by the grace, so that a stop does not cut a write short.
	work, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	context.AfterFunc(ctx, func() { time.AfterFunc(grace, abort) })
	if c.Cluster != nil {
		group.Go(func() error { return d.runCluster(work, state) })
	}
	for _, n := range d.networks {
		if c.Cluster == nil {
			group.Go(func() error { return n.run(work) })
		}
		if d.influx != nil && c.InfluxDB.HealthEvery > 0 {
			group.Go(func() error {
				n.recordHealth(ctx)
				return nil
			})
		}
	}
	if os.Getenv("GOGC") == "" {
		group.Go(func() error {
			paceCollector(ctx)
			return nil
		})
	}
	d.supervise()
	return group.Wait()
}

// add makes a network or, in a cluster, one for each of its shards.
func (d *daemon) add(c config.Network, state *storage.StateDir) {
	if d.config.Cluster == nil {
		n := newNetwork(d, c, nil)
		n.checkpoints = state.Checkpoint(n.name)
		n.configure(c)
		d.networks = append(d.networks, n)
		return
	}
	for i := range d.config.Cluster.Shards {
		s := &shard{Shard: cluster.Shard{Network: c.Settings.Name, Index: i, Count: d.config.Cluster.Shards}}
		d.networks = append(d.networks, newNetwork(d, c, s))
	}
}

// served returns the networks that this daemon runs just now.
func (d *daemon) served() []*network {
	return slices.DeleteFunc(slices.Clone(d.networks), func(n *network) bool { return !n.served() })
}

func (d *daemon) isStopping() bool { return isClosed(d.stopping) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
