package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/engine"
	"ekmcd/storage"
)

const (
	// positionPart is the part of a checkpoint that says where in the stream it was taken.
	positionPart = "stream"
	// maxPostponed is for how many periods running fits can put a checkpoint off.
	maxPostponed = 6
)

// A bookmark is the content of positionPart.
type bookmark struct {
	broker.Position
	Guard guard `json:"guard,omitzero"`
}

// checkpoints keep one network's state. [storage.Checkpoint] documents the methods.
type checkpoints interface {
	Load(context.Context) error
	Open(part string) (io.ReadCloser, error)
	Save(context.Context, []storage.Part) error
	SetAside(context.Context) (where string, err error)
}

// open returns the checkpoint's engine and position, or else a new engine at the start of the stream.
func (n *network) open(ctx context.Context) (*engine.Engine, broker.Position, error) {
	e, position, err := n.restore(ctx)
	if errors.Is(err, storage.ErrDamaged) || errors.Is(err, engine.ErrOtherGrid) {
		where, failure := n.checkpoints.SetAside(ctx)
		if failure != nil {
			return nil, position, errors.Join(err, failure)
		}
		n.log.Error("the checkpoint cannot be used; rebuilding from the history and the stream", "error", err, "moved_to", where)
	} else if !errors.Is(err, storage.ErrNoCheckpoint) {
		if n.changed = n.shard != nil && n.shard.tenure.Seeded(); !n.changed { // a seed is saved at once, as the shard's own
			n.saved = time.Now()
		}
		if n.shard != nil && n.shard.tenure.Repairs {
			n.guard.Due = true
		}
		return e, position, err
	}
	// Save the first history at once: after a crash, InfluxDB would give another.
	n.changed, n.guard = true, guard{Due: true}
	e, err = n.newEngine(ctx)
	return e, broker.Position{}, err
}

func (n *network) restore(ctx context.Context) (e *engine.Engine, position broker.Position, err error) {
	if err := n.checkpoints.Load(ctx); err != nil {
		return nil, position, err
	}
	part, err := n.checkpoints.Open(positionPart)
	if err == nil {
		var b bookmark
		err = errors.Join(json.NewDecoder(part).Decode(&b), part.Close())
		position, n.guard = b.Position, b.Guard
	}
	if err == nil {
		e, err = engine.Restore(n.Settings, n.Sensors, n.checkpoints.Open)
	}
	if err != nil && !errors.Is(err, engine.ErrOtherGrid) {
		err = fmt.Errorf("%w: %w", storage.ErrDamaged, err)
	}
	return e, position, err
}

func (n *network) checkpointDue() bool {
	period := n.daemon.config.CheckpointEvery
	if n.driver.Busy() && !n.saved.IsZero() {
		period *= maxPostponed
	}
	return n.changed && time.Since(n.saved) >= period
}

// checkpoint saves the engine and its position, once storage has all the points that they cover.
// A failure to save is not an error: it only makes the next replay longer.
func (n *network) checkpoint(ctx context.Context) error {
	parts, err := n.driver.Checkpoint(ctx)
	if err != nil {
		return err
	}
	if err := n.flush(ctx); err != nil {
		return err
	}

	parts = append(parts, storage.Part{Name: positionPart, Write: func(w io.Writer) error {
		return json.NewEncoder(w).Encode(bookmark{n.reader.Position, n.guard})
	}})
	if n.shard != nil {
		n.shard.tenure.Reached = slices.MaxFunc([]time.Time{n.clock, n.reader.Position.Stored}, time.Time.Compare)
	}
	resume := n.pulse.rest() // a server may be what it waits for
	err = n.checkpoints.Save(ctx, parts)
	resume()
	n.saved, n.changed = time.Now(), err != nil
	if err != nil {
		n.metrics.checkpointFailures.Inc()
		n.log.Error("saving a checkpoint failed", "error", err)
		return nil
	}
	n.metrics.checkpointed.SetToCurrentTime()
	if n.shard != nil {
		n.shard.reapSeed(ctx)
	}
	return nil
}
