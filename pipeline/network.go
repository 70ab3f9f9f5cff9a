package pipeline

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/input/table"
	"ekmcd/storage"
)

// A network is what outlasts the runs of a [loop]. A daemon that is alone runs each network once.
type network struct {
	*admin.Reporter
	config  atomic.Pointer[config.Network] // as last loaded
	reloads chan chan<- struct{}           // asks the loop to apply config, and then to close the channel
	ended   atomic.Pointer[chan struct{}]  // closed when the run ends; nil between runs
	history atomic.Pointer[table.Table]    // the history file as read at the start, until an engine has taken it
}

// An assignment says which part of a network one run serves, and keeps its checkpoint. It is [alone] or a [shard].
type assignment interface {
	// Load, Open and SetAside are those of [storage.Checkpoint].
	Load(context.Context) error
	partOpener
	SetAside(context.Context) (where string, err error)
	// share returns the part of the network that is to be run.
	share(config.Network) share
	// loaded reports whether the checkpoint that was loaded has yet to be saved as this run's own,
	// and whether it is older than points that may be stored already.
	loaded() (unsaved, rewound bool)
	// save replaces the checkpoint with one that has reached a time of the stream's clock.
	save(ctx context.Context, parts []storage.Part, reached time.Time) error
	// whileOwner calls write if the network is still this daemon's, and otherwise returns [retry.ErrStopping].
	whileOwner(ctx context.Context, write func(context.Context) error) error
}

// A share is the part of a network that a loop runs.
type share struct {
	config.Network
	filters [][]string                        // the subjects of each sensor that it reads; nil for all of the network's
	reports func(sensor, subject string) bool // whether a refusal is this share's to count; the sensor may be ""
}

// alone is the assignment of a whole network, with its checkpoint in the state directory.
type alone struct {
	*storage.Checkpoint
	verified bool
}

// Load does not verify a whole checkpoint twice, since that reads all of it.
func (a *alone) Load(ctx context.Context) (err error) {
	if !a.verified {
		err = a.Checkpoint.Load(ctx)
	}
	a.verified = err == nil
	return err
}

func (*alone) share(c config.Network) share {
	return share{Network: c, reports: func(_, _ string) bool { return true }}
}
func (*alone) loaded() (unsaved, rewound bool) { return false, false }
func (a *alone) save(ctx context.Context, parts []storage.Part, _ time.Time) error {
	return a.Save(ctx, parts)
}
func (*alone) whileOwner(ctx context.Context, write func(context.Context) error) error {
	return write(ctx)
}

// planAlone adds each network, and returns a job for each.
func (d *daemon) planAlone() (jobs []job, err error) {
	var firstStarts []config.Network
	for _, c := range d.config.Networks {
		n, a := d.addNetwork(c, ""), &alone{Checkpoint: d.state.Checkpoint(c.Settings.Name)}
		jobs = append(jobs, func(ctx context.Context) error { return d.runNetwork(ctx, d.running, n, a) })
		if c.History != "" && errors.Is(a.Load(d.running), storage.ErrNoCheckpoint) {
			firstStarts = append(firstStarts, c)
		}
	}
	files, err := checkHistories(d.log, firstStarts)
	for _, n := range d.networks {
		n.history.Store(files[n.Name])
	}
	return jobs, err
}

func (d *daemon) addNetwork(c config.Network, shard string) *network {
	n := &network{Reporter: admin.NewReporter(c.Settings.Name, shard, c.Settings.Grid, d.log), reloads: make(chan chan<- struct{})}
	n.config.Store(&c)
	d.networks, d.admin.Networks = append(d.networks, n), append(d.admin.Networks, n.Reporter)
	return n
}

// runNetwork drains the network when running ends, and gives up when ctx ends. Its error needs an operator.
func (d *daemon) runNetwork(ctx, running context.Context, n *network, a assignment) error {
	ended := make(chan struct{})
	n.ended.Store(&ended)
	defer close(ended)
	defer n.ended.Store(nil)
	switch err := newLoop(running, d, n, a).run(ctx); {
	case err == nil:
	case errors.Is(err, retry.ErrStopping), ctx.Err() != nil:
		n.Log.Warn("stopped without a last checkpoint; the next start replays from the one before", "error", err)
	default:
		return fmt.Errorf("network %s: %w", n.Name, err)
	}
	return nil
}
