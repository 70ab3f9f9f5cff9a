package engine_test

import (
	"context"
	"log/slog"
	"runtime"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/storage"
)

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only empties the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestTheFootprintIsCloseToWhatAFullEngineHolds(t *testing.T) {
	const sensors, past, live = 120, 300, 130
	s := engine.Defaults("air", time.Hour)
	s.HistorySteps, s.ReviseSteps, s.MaxModels, s.Audit, s.RetrainEvery = past, 24, 2, false, 1000*time.Hour
	network := sim.New(sensors, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1)
	history, series := network.Take(past), network.Take(live)
	for i := range s.MaxModels {
		series = series.Fail(i, 0, live)
	}
	before := liveBytes()
	d := engine.NewDriver(engine.New(s, network.Sensors, history.Readings()), func(context.Context, []storage.Point) error { return nil }, slog.New(slog.DiscardHandler))
	defer d.Close()
	for r := range series.Readings() {
		if err := d.Add(t.Context(), r, r.Time); err != nil {
			t.Fatal(err)
		}
	}
	held, f := liveBytes()-before, s.Footprint(sensors)
	if want := f.History + f.Models + f.Sensors; held < want*2/3 || held > want*4/3 {
		t.Errorf("the engine holds %d bytes, but its footprint is %+v", held, f)
	}
	runtime.KeepAlive([]sim.Series{history, series})
}

func TestAMethodWithoutModelsNeedsNoMemoryForThem(t *testing.T) {
	s := engine.Defaults("air", time.Hour)
	s.Method = imputer.Method{Name: "kriging"}
	if f := s.Footprint(1000); f.Models != 0 || f.History == 0 {
		t.Errorf("%+v", f)
	}
}
