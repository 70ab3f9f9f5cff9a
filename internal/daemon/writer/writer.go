// Package writer stores a network's points: in batches, in order, and trying again for as long as storage is down.
package writer

import (
	"context"
	"errors"
	"slices"
	"sync"

	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/retry"
	"ekmcd/storage"
)

// batchSize is the most points in one request, as InfluxDB recommends.
const batchSize = 5000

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
	results    []error // of the batches tried in the background; read only after it is done
}

// Add is the engine's sink. It starts a write when a batch is full.
// While storage is down it blocks, and the backlog waits in the stream.
func (w *Writer) Add(ctx context.Context, points []storage.Point) error {
	w.Reporter.Beat()
	w.buffered = append(w.buffered, points...)
	if len(w.buffered) >= batchSize {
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

// Close waits for the background write, and drops whatever is not stored by then.
func (w *Writer) Close() { w.background.Wait() }

// startWrite waits for the previous write, then sends the buffered points in the background, with one attempt
// for each batch. Points that need the overwrite protection are left to finishWrite.
func (w *Writer) startWrite(ctx context.Context) error {
	if err := w.finishWrite(ctx); err != nil {
		return err
	}
	w.sending, w.buffered = w.buffered, w.sending
	if len(w.sending) == 0 || w.Protection.appliesTo(w.sending) {
		return nil
	}
	w.background.Go(func() {
		for batch := range slices.Chunk(w.sending, batchSize) {
			err := w.write(ctx, batch)
			w.results = append(w.results, err)
			if err != nil {
				return
			}
		}
	})
	return nil
}

// finishWrite waits for the background write, and then writes the batches that are left, however long that takes.
func (w *Writer) finishWrite(ctx context.Context) error {
	resume := w.Reporter.Pause()
	w.background.Wait()
	resume()
	for batch := range slices.Chunk(w.sending, batchSize) {
		err := w.Retrier.Do(ctx, "writing points", func(ctx context.Context) (err error) {
			if len(w.results) > 0 {
				err, w.results = w.results[0], w.results[1:]
			} else {
				batch, err = w.writeProtected(ctx, batch)
			}
			w.Reporter.Status.Wrote(batch, err)
			return err
		})
		if err != nil {
			return err
		}
		w.Stored(batch)
	}
	w.sending = w.sending[:0]
	return nil
}

// write makes one attempt, and counts its outcome. It may run in the background.
func (w *Writer) write(ctx context.Context, batch []storage.Point) error {
	written := len(batch)
	err := w.Send(ctx, batch)
	if rejected, ok := errors.AsType[*storage.RejectedError](err); ok {
		written = max(written-rejected.Points, 0)
		w.Reporter.Rejected.Add(float64(rejected.Points))
		w.Reporter.Log.Error("storage rejects points for good", "points", rejected.Points, "cause", rejected.Cause)
	} else if err != nil {
		w.Reporter.WriteFailures.Inc()
		return err
	}
	w.Reporter.Written.Add(float64(written))
	return nil
}
