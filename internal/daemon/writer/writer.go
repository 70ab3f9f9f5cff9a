// Package writer stores a network's points: in batches, in order, and trying again for as long as storage is down.
package writer

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/daemon/status"
	"ekmcd/storage"
)

// A Writer sends points in the background while its caller goes on reading. Only one write is in
// progress at a time, so the points are stored in order. It is not safe for concurrent use.
type Writer struct {
	Send       func(context.Context, []storage.Point) error // one attempt; package storage says what its errors mean
	Stored     func([]storage.Point)                        // gets each stored batch, on the caller's goroutine
	Protection Protection
	Retrier    retry.Retrier
	Reporter   *admin.Reporter

	buffered   []storage.Point // not yet sent
	sending    []storage.Point // the write in progress
	background sync.WaitGroup
	writing    atomic.Bool // whether the background is still at work
	attempts   []attempt   // made in the background; read only after it is done
	limit      batchLimit  // belongs to whichever goroutine is writing
}

// An attempt is one try at writing the first of the points that are left.
type attempt struct {
	taken int             // how many points it was for
	sent  []storage.Point // those that the protection let pass
	err   error
}

// Add is the engine's sink. It starts a write when a batch is full.
// While storage is down it blocks, and the backlog waits in the stream.
func (w *Writer) Add(ctx context.Context, points []storage.Point) error {
	w.Reporter.Beat()
	w.buffered = append(w.buffered, points...)
	if len(w.buffered) >= maxBatch {
		return w.startWrite(ctx)
	}
	return nil
}

// Pending returns how many points are not yet known to be stored.
func (w *Writer) Pending() int { return len(w.buffered) + len(w.sending) }

// Flush returns nil once storage has taken every point so far, or rejected it for good.
func (w *Writer) Flush(ctx context.Context) error {
	if err := w.startWrite(ctx); err != nil {
		return err
	}
	return w.finishWrite(ctx)
}

// Start sends the buffered points in the background, unless a write is in progress. It is for a caller that
// has more to do, and calls it again soon. Like Add, it blocks while storage is down.
func (w *Writer) Start(ctx context.Context) error {
	if w.writing.Load() {
		return nil
	}
	return w.startWrite(ctx)
}

// Close waits for the background write, and drops whatever is not stored by then.
func (w *Writer) Close() { w.background.Wait() }

// startWrite waits for the previous write, then sends the buffered points in the background, with one attempt
// for each batch. Points that need the overwrite protection are left to finishWrite.
func (w *Writer) startWrite(ctx context.Context) error {
	if err := w.finishWrite(ctx); err != nil {
		return err
	}
	w.sending, w.buffered = w.buffered, w.sending
	if n := len(w.sending); n > 0 && w.limit.points() >= min(n, maxBatch) {
		w.Reporter.Status.Clear(status.SlowLink) // the limit no longer holds anything back
	}
	if len(w.sending) == 0 || w.Protection.appliesTo(w.sending) {
		return nil
	}
	w.writing.Store(true)
	w.background.Go(func() {
		defer w.writing.Store(false)
		for left := w.sending; len(left) > 0; {
			a := w.try(ctx, left, false)
			w.attempts = append(w.attempts, a)
			if a.err != nil {
				return
			}
			left = left[a.taken:]
		}
	})
	return nil
}

// finishWrite waits for the background write, and then writes the batches that are left, however long that takes.
func (w *Writer) finishWrite(ctx context.Context) error {
	resume := w.Reporter.Pause()
	w.background.Wait()
	resume()
	for left := w.sending; len(left) > 0; {
		var a attempt
		err := w.Retrier.Do(ctx, "writing points", func(ctx context.Context) error {
			if len(w.attempts) > 0 {
				a, w.attempts = w.attempts[0], w.attempts[1:]
			} else {
				a = w.try(ctx, left, true)
			}
			return a.err
		})
		if err != nil {
			return err
		}
		w.Reporter.Status.Remember(a.sent)
		w.Stored(a.sent)
		left = left[a.taken:]
	}
	w.sending = w.sending[:0]
	return nil
}

// try makes one attempt at the first batch of the points, and reports its outcome. Without protection it may run in the background.
func (w *Writer) try(ctx context.Context, points []storage.Point, protected bool) attempt {
	batch := points[:min(len(points), w.limit.points())]
	a := attempt{taken: len(batch), sent: batch}
	w.Reporter.Status.BeginWrite()
	if protected {
		a.sent, a.err = w.Protection.filter(ctx, w.Reporter, batch)
	}
	if a.err == nil {
		a.err = w.write(ctx, a.sent)
	}
	if a.err != nil {
		w.Reporter.WriteFailures.Inc()
		w.Reporter.Status.Raise(status.WriteFailing, a.err.Error())
	}
	w.limit.adapt(len(batch), a.err, w.Reporter)
	return a
}

// write sends a batch, and counts the points that are stored and those that are rejected for good.
func (w *Writer) write(ctx context.Context, batch []storage.Point) error {
	written := len(batch)
	err := w.Send(ctx, batch)
	if rejected, ok := errors.AsType[*storage.RejectedError](err); ok {
		written = max(written-rejected.Points, 0)
		w.Reporter.Status.Raise(status.Rejecting, rejected.Cause)
		w.Reporter.Rejected.Add(float64(rejected.Points))
		w.Reporter.Log.Error("storage rejects points for good", "points", rejected.Points, "cause", rejected.Cause)
	} else if err != nil {
		return err
	}
	w.Reporter.Status.EndWrite(written)
	w.Reporter.Written.Add(float64(written))
	return nil
}
