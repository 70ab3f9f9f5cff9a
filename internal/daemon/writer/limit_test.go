package writer

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/daemon/status"
	"ekmcd/storage"
	"ekmcd/window"
)

func TestBatchesShrinkOnASlowLinkAndGrowWhenItRecovers(t *testing.T) {
	var stored, want []float64
	carries, largest := 100, 0
	reporter := admin.NewReporter("air", "", window.Grid{Step: time.Hour}, slog.New(slog.DiscardHandler))
	w := Writer{
		Send: func(_ context.Context, batch []storage.Point) error {
			if len(batch) > carries {
				return &storage.UnavailableError{Cause: "context deadline exceeded"}
			}
			stored, largest = append(stored, valuesOf(batch)...), max(largest, len(batch))
			return nil
		},
		Stored: func([]storage.Point) {}, Retrier: retry.Retrier{Log: reporter.Log, Running: t.Context(), Pause: reporter.Pause}, Reporter: reporter,
	}
	write := func(count int) (slow bool) {
		points := make([]storage.Point, count)
		for i := range points {
			points[i].Value = float64(len(want) + i)
		}
		want = append(want, valuesOf(points)...)
		if err := w.Add(t.Context(), points); err != nil {
			t.Fatal(err)
		}
		if err := w.Flush(t.Context()); err != nil {
			t.Fatal(err)
		}
		return reporter.Status.Problem(status.SlowLink).Cause != ""
	}
	if !write(1000) {
		t.Error("the slow link is not reported")
	}
	carries = maxBatch
	write(10 * maxBatch)
	if slow := write(1); slow || largest != maxBatch || !slices.Equal(stored, want) {
		t.Errorf("slow is %v, the largest batch had %d points, and %d of %d are stored", slow, largest, len(stored), len(want))
	}
}
