package writer

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/retry"
	"ekmcd/storage"
	"ekmcd/window"
)

// A failingSink stands in for InfluxDB where a test must choose which write fails.
type failingSink struct {
	writes, fails int
	stored        []float64
}

func (f *failingSink) Write(_ context.Context, points []storage.Point) error {
	f.writes++
	if f.writes == f.fails {
		return &storage.UnavailableError{Cause: "not now"}
	}
	f.stored = append(f.stored, valuesOf(points)...)
	return nil
}

func valuesOf(points []storage.Point) (values []float64) {
	for _, p := range points {
		values = append(values, p.Value)
	}
	return values
}

func TestPointsAreStoredOnceAndInOrderWhicheverWriteFails(t *testing.T) {
	points := make([]storage.Point, 5*maxBatch)
	for i := range points {
		points[i].Value = float64(i)
	}
	for fails := range 8 {
		var told []float64
		sink := &failingSink{fails: fails}
		reporter := admin.NewReporter("air", "", window.Grid{Step: time.Hour}, slog.New(slog.DiscardHandler))
		w := Writer{
			Send: sink.Write, Stored: func(stored []storage.Point) { told = append(told, valuesOf(stored)...) },
			Retrier: retry.Retrier{Log: reporter.Log, Running: t.Context(), Pause: reporter.Pause}, Reporter: reporter,
		}
		for step := range slices.Chunk(points, maxBatch*3/2) {
			if err := w.Add(t.Context(), step); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Flush(t.Context()); err != nil {
			t.Fatal(err)
		}
		if want := valuesOf(points); !slices.Equal(sink.stored, want) || !slices.Equal(told, want) {
			t.Errorf("write %d failed: of %d points, %d were stored and %d told of, or their order is wrong", fails, len(want), len(sink.stored), len(told))
		}
	}
}

func TestStartDoesNotWaitForAWriteInProgress(t *testing.T) {
	sink, release := new(failingSink), make(chan struct{})
	reporter := admin.NewReporter("air", "", window.Grid{Step: time.Hour}, slog.New(slog.DiscardHandler))
	w := Writer{
		Send: func(ctx context.Context, points []storage.Point) error {
			<-release
			return sink.Write(ctx, points)
		},
		Stored:  func([]storage.Point) {},
		Retrier: retry.Retrier{Log: reporter.Log, Running: t.Context(), Pause: reporter.Pause}, Reporter: reporter,
	}
	for _, value := range []float64{1, 2, 3} {
		if err := errors.Join(w.Add(t.Context(), []storage.Point{{Value: value}}), w.Start(t.Context())); err != nil {
			t.Fatal(err)
		}
	}
	close(release)
	if err := w.Flush(t.Context()); err != nil {
		t.Fatal(err)
	}
	if sink.writes != 2 || !slices.Equal(sink.stored, []float64{1, 2, 3}) {
		t.Errorf("%d writes stored %v; want the first point in one, and the other two in another", sink.writes, sink.stored)
	}
}
