package pipeline

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/internal/input/config"
	"ekmcd/storage"
)

// A faltering sink stands in for InfluxDB where a test must choose which write fails.
type faltering struct {
	writes, fails int
	stored        []float64
}

func (f *faltering) Write(_ context.Context, points []storage.Point) error {
	if f.writes++; f.writes == f.fails {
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
	points := make([]storage.Point, 5*batchSize)
	for i := range points {
		points[i].Value = float64(i)
	}
	for fails := range 8 {
		var told []float64
		sink := &faltering{fails: fails}
		d := &daemon{log: slog.New(slog.DiscardHandler), sink: sink}
		d.hooks.Stored = func(stored []storage.Point) { told = append(told, valuesOf(stored)...) }
		n := newNetwork(d, config.Network{Settings: engine.Defaults("air", time.Hour)}, nil)
		for step := range slices.Chunk(points, batchSize*3/2) {
			check(t, n.emit(t.Context(), step))
		}
		check(t, n.flush(t.Context()))
		if want := valuesOf(points); !slices.Equal(sink.stored, want) || !slices.Equal(told, want) {
			t.Errorf("write %d failed: of %d points, %d were stored and %d told of, or their order is wrong", fails, len(want), len(sink.stored), len(told))
		}
	}
}
