package engine_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

// thirds are the readings that sendHour sends in a step, and wholeValues their aggregates.
var (
	thirds      = []float64{11, 19, 12}
	wholeValues = map[window.Aggregate]float64{window.Mean: 14, window.Sum: 42, window.Min: 11, window.Max: 19, window.Last: 12}
)

func hourOf(h int) time.Time { return start.Add(time.Duration(h) * time.Hour) }

func (r *harness) sendHour(h int, ids ...string) {
	r.t.Helper()
	for n, v := range thirds {
		for _, id := range ids {
			r.send(sensor.Reading{Sensor: id, Time: hourOf(h).Add(time.Duration(n) * 20 * time.Minute), Value: v})
		}
	}
}

// sendLate is send for readings of which some may be too late.
func (r *harness) sendLate(readings ...sensor.Reading) {
	r.t.Helper()
	for _, reading := range readings {
		if err := r.Add(r.t.Context(), reading, stored); !errors.Is(err, engine.ErrTooLate) {
			r.check(err)
		}
	}
}

// lookup answers from the harness's points.
func (r *harness) lookup(_ context.Context, measurement string, at time.Time) (map[string]float64, error) {
	values := map[string]float64{}
	for _, s := range r.sensors {
		if p, ok := r.points[cell{measurement, s.ID, at}]; ok && !p.Imputed {
			values[s.ID] = p.Value
		}
	}
	return values, nil
}

func (r *harness) wantMeasured(measurement, id string, h int, want float64) {
	r.t.Helper()
	if p, ok := r.points[cell{measurement, id, hourOf(h)}]; !ok || p.Imputed || p.Value != want {
		r.t.Errorf("%s, %s, hour %d: %+v, want the measured value %v", measurement, id, h, p, want)
	}
}

func (r *harness) wantTooLate(id string, at time.Time) {
	r.t.Helper()
	if err := r.Add(r.t.Context(), sensor.Reading{Sensor: id, Time: at, Value: 15}, stored); !errors.Is(err, engine.ErrTooLate) {
		r.t.Errorf("%s at %v: %v", id, at, err)
	}
}

// aggregating returns an engine with the given hours before start as its first history. Sensor s03 is hidden.
func aggregating(t *testing.T, aggregate window.Aggregate, hours int, edit func(*engine.Settings)) *harness {
	t.Helper()
	s := settings()
	s.Aggregate, s.ReviseSteps, s.DetectFaults, s.Method.Name = aggregate, 10, false, "idw"
	edit(&s)
	history := sim.New(4, hourOf(-hours), time.Hour, 1).Take(hours)
	history.Sensors[3].Hidden = true
	return newHarness(t, s, history)
}

func TestAPartialAggregateReplacesNoValue(t *testing.T) {
	for name, c := range map[string]struct {
		edit     func(*engine.Settings)
		readable bool // storage
	}{
		"by default":      {func(*engine.Settings) {}, false},
		"a fixed history": {func(s *engine.Settings) { s.RetrainEvery = 0 }, true},
		"a short history": {func(s *engine.Settings) { s.HistorySteps = 30 }, true},
		"with max_gap":    {func(s *engine.Settings) { s.MaxGap = time.Hour }, true},
	} {
		for aggregate, whole := range wholeValues {
			t.Run(name+"/"+string(aggregate), func(t *testing.T) {
				r := aggregating(t, aggregate, 5, c.edit)
				for h := range 60 {
					r.sendHour(h, "s01", "s02", "s03")
					if h < 10 || h > 15 {
						r.sendHour(h, "s00")
					}
				}
				r.restart()
				r.wantTooLate("s00", hourOf(5))                  // a repeat
				r.wantTooLate("s00", hourOf(5).Add(time.Minute)) // a new reading
				r.wantTooLate("s03", hourOf(5))
				r.wantMeasured("air", "s00", 5, whole)
				r.wantMeasured("air_aside", "s00", 5, 15)
				r.wantMeasured("air_aside", "s03", 5, whole)

				if c.readable {
					r.Lookup = r.lookup
				}
				for _, h := range []int{12, 13, 11, -20} { // a backlog for steps without a reading
					r.sendHour(h, "s00")
					r.wantMeasured("air", "s00", h, whole)
				}
				r.wantTooLate("s00", hourOf(12))
				r.wantMeasured("air", "s00", 12, whole)
			})
		}
	}
}

func TestAPartialAggregateReplacesNoValueFromElsewhere(t *testing.T) {
	r := aggregating(t, window.Sum, 5, func(*engine.Settings) {})
	r.Lookup = r.lookup
	for _, h := range []int{-30, -2} { // as backfill writes them; the second is in the first history too
		r.points[cell{"air", "s00", hourOf(h)}] = storage.Point{Value: 42}
	}
	r.send(sensor.Reading{Sensor: "s00", Time: hourOf(-2), Value: 11}) // the series begins with a repeat
	for h := range 5 {
		r.sendHour(h, "s00", "s01", "s02")
	}
	for _, h := range []int{-30, -4, -2} {
		r.wantTooLate("s00", hourOf(h).Add(time.Minute))
	}
	r.wantMeasured("air", "s00", -30, 42)
	r.wantMeasured("air", "s00", -2, 42)
}

func TestWithoutRewriteAPartialAggregateReplacesNoValueAside(t *testing.T) {
	r := aggregating(t, window.Sum, 5, func(s *engine.Settings) { s.Rewrite = false })
	for h := range 60 {
		r.sendHour(h, "s01", "s02")
	}
	r.sendHour(5, "s00")
	r.sendHour(6, "s00")
	r.wantTooLate("s00", hourOf(5))
	r.wantMeasured("air_aside", "s00", 5, 42)
}
