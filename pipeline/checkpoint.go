package pipeline

import (
	"context"
	"errors"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/daemon/writer"
	"ekmcd/internal/engine"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

// maxPostponed is for how many periods running fits can put a checkpoint off. A checkpoint
// waits for them, which holds up the loop, but each period without one makes a replay longer.
const maxPostponed = 6

// restored is what a checkpoint holds.
type restored struct {
	engine     *engine.Engine
	position   broker.Position
	protection writer.Protection
	feeds      stateformat.FeedsV1
	backfill   stateformat.BackfillV1
	refusals   stateformat.RefusalsV1
}

// restore reads a checkpoint. Its error is [storage.ErrNoCheckpoint], or [unusable], or else fatal.
func restore(ctx context.Context, store assignment, c config.Network) (r restored, err error) {
	err = store.Load(ctx)
	if err == nil {
		r.position, r.protection, err = readStreamPart(store)
	}
	if err == nil {
		r.feeds, err = readOptionalPart[stateformat.FeedsV1](store, feedsPartName)
	}
	if err == nil {
		r.backfill, err = readOptionalPart[stateformat.BackfillV1](store, backfillPartName)
	}
	if err == nil {
		r.refusals, err = readOptionalPart[stateformat.RefusalsV1](store, refusalsPartName)
	}
	if err == nil {
		r.engine, err = engine.Restore(c.Settings, c.Sensors, store.Open)
	}
	if err != nil && !errors.Is(err, storage.ErrNoCheckpoint) && !unusable(err) {
		err = retry.Fatalf("the checkpoint cannot be read, and was left as it is: %w", err)
	}
	return r, err
}

// unusable reports whether an error says that a checkpoint is to be set aside. After any other error
// it may still be whole: a newer ekmcd may have written it, or a file's permissions may be wrong.
func unusable(err error) bool {
	return errors.Is(err, storage.ErrDamaged) || errors.Is(err, engine.ErrOtherGrid)
}

// A checkpointer opens a loop's checkpoint, knows when the next is due, and saves it.
type checkpointer struct {
	store    assignment
	every    time.Duration
	reporter *admin.Reporter
	tried    time.Time // when a save was last tried
	changed  bool      // there is something to save
}

// open returns what was saved, and restores the protection.
// If there is no checkpoint, or it has been set aside, the error is [storage.ErrNoCheckpoint].
func (c *checkpointer) open(ctx context.Context, n config.Network, p *writer.Protection) (restored, error) {
	saved, err := restore(ctx, c.store, n)
	if err == nil {
		unsaved, rewound := c.store.loaded()
		c.changed, p.Due, p.Through = unsaved, saved.protection.Due || rewound, saved.protection.Through
		if !unsaved {
			c.tried = time.Now()
		}
		return saved, nil
	}
	if unusable(err) {
		where, failure := c.store.SetAside(ctx)
		if failure != nil {
			return restored{}, errors.Join(err, failure)
		}
		c.reporter.Log.Error("the checkpoint cannot be used; rebuilding from the history and the stream", "error", err, "moved_to", where)
		err = storage.ErrNoCheckpoint
	}
	c.changed, p.Due = true, true // the first history is saved at once: after a crash, InfluxDB would give another
	return restored{}, err
}

// saveSoon makes a checkpoint due at once.
func (c *checkpointer) saveSoon() { c.changed, c.tried = true, time.Time{} }

func (c *checkpointer) due(fitsRunning bool) bool {
	period := c.every
	if fitsRunning && !c.tried.IsZero() {
		period *= maxPostponed
	}
	return c.changed && time.Since(c.tried) >= period
}

// save only reports a failure, which does no more than make the next replay longer.
func (c *checkpointer) save(ctx context.Context, parts []storage.Part, reached time.Time) {
	defer c.reporter.Pause()() // it may wait for a server
	err := c.store.save(ctx, parts, reached)
	c.tried, c.changed = time.Now(), err != nil
	if err != nil {
		c.reporter.CheckpointFailures.Inc()
		c.reporter.Status.Raise(status.NoCheckpoint, err.Error())
		c.reporter.Log.Error("saving a checkpoint failed", "error", err)
		return
	}
	c.reporter.Checkpointed.SetToCurrentTime()
	c.reporter.Status.Clear(status.NoCheckpoint)
}
