package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync"

	"ekmcd/storage"
)

// A flight is points that are written while the network goes on reading. There is one at a time,
// so they are stored in order, and each batch gets one attempt: what fails is left to land.
type flight struct {
	points  []storage.Point
	writer  sync.WaitGroup
	answers []error // of the batches tried; the writer's until it is done
}

// emit is the engine's sink. It writes when a batch is full.
// While storage is down it blocks, and the backlog waits in the stream.
func (n *network) emit(ctx context.Context, points []storage.Point) error {
	n.pulse.beat()
	n.outbox = append(n.outbox, points...)
	if len(n.outbox) >= batchSize {
		return n.launch(ctx)
	}
	return nil
}

// flush returns nil once storage has taken every point so far, or rejected it for good.
func (n *network) flush(ctx context.Context) error {
	if err := n.launch(ctx); err != nil {
		return err
	}
	return n.land(ctx)
}

// launch lands the last flight, and makes the outbox the next. Points that need the guard wait for land.
func (n *network) launch(ctx context.Context) error {
	if err := n.land(ctx); err != nil {
		return err
	}
	f := &n.flight
	f.points, n.outbox = n.outbox, f.points
	if len(f.points) == 0 || n.guard.Due || slices.ContainsFunc(f.points, n.guard.covers) {
		return nil
	}
	f.writer.Go(func() {
		for batch := range slices.Chunk(f.points, batchSize) {
			err := n.write(ctx, batch)
			if f.answers = append(f.answers, err); err != nil {
				return
			}
		}
	})
	return nil
}

// land waits for the flight, and writes what is left of it for as long as that takes.
func (n *network) land(ctx context.Context) error {
	f := &n.flight
	resume := n.pulse.rest()
	f.writer.Wait()
	resume()
	for batch := range slices.Chunk(f.points, batchSize) {
		err := n.retry(ctx, "writing points", func(ctx context.Context) (err error) {
			if len(f.answers) > 0 {
				err, f.answers = f.answers[0], f.answers[1:]
			} else {
				batch, err = n.writeGuarded(ctx, batch)
			}
			n.board.Wrote(batch, err)
			return err
		})
		if err != nil {
			return err
		}
		n.sendEstimates(batch)
		if stored := n.daemon.hooks.Stored; stored != nil {
			stored(batch)
		}
		n.changed = true
	}
	f.points = f.points[:0]
	return nil
}

// write makes one attempt. It is safe beside the network's goroutine.
func (n *network) write(ctx context.Context, batch []storage.Point) error {
	written := len(batch)
	err := n.store(ctx, batch)
	if rejected, ok := errors.AsType[*storage.RejectedError](err); ok {
		written = max(written-rejected.Points, 0)
		n.metrics.rejected.Add(float64(rejected.Points))
		n.log.Error("storage rejects points for good", "points", rejected.Points, "cause", rejected.Cause)
	} else if err != nil {
		n.metrics.writeFailures.Inc()
		return err
	}
	n.metrics.written.Add(float64(written))
	return nil
}
