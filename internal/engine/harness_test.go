package engine_test

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

var (
	start  = time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC)
	stored = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC) // of every message: a replay takes no time
)

func simulate(sensors, steps int) sim.Series {
	return sim.New(sensors, start, time.Hour, 1).Take(steps)
}

func settings() engine.Settings { return engine.Defaults("air", time.Hour) }

func noRetraining() engine.Settings {
	s := settings()
	s.RetrainEvery = 0
	return s
}

type cell struct {
	measurement, sensor string
	time                time.Time
}

// A harness drives an engine, and stores its points as InfluxDB would.
type harness struct {
	*engine.Driver
	t        *testing.T
	settings engine.Settings
	sensors  []sensor.Sensor
	first    map[cell]storage.Point // as first written
	points   map[cell]storage.Point // as last written
	writes   map[cell]int
	largest  int // of the batches of points
	saved    map[string]savedPart
}

type savedPart struct {
	revision uint64
	data     []byte
}

func newHarness(t *testing.T, s engine.Settings, history sim.Series) *harness {
	t.Helper()
	r := &harness{t: t, settings: s, sensors: history.Sensors, first: map[cell]storage.Point{}, points: map[cell]storage.Point{}, writes: map[cell]int{}}
	r.drive(engine.New(s, r.sensors, history.Readings()))
	t.Cleanup(func() { r.Close() })
	return r
}

// failOnError is a log that fails the test when anything is logged as an error.
type failOnError struct{ t *testing.T }

func (f failOnError) Write(line []byte) (int, error) {
	f.t.Errorf("logged: %s", line)
	return len(line), nil
}

func (r *harness) drive(e *engine.Engine) {
	log := slog.New(slog.NewTextHandler(failOnError{r.t}, &slog.HandlerOptions{Level: slog.LevelError}))
	r.Driver = engine.NewDriver(e, func(_ context.Context, points []storage.Point) error {
		r.largest = max(r.largest, len(points))
		for _, p := range points {
			c := cell{p.Measurement, p.Sensor, p.Time}
			if _, ok := r.first[c]; !ok {
				r.first[c] = p
			}
			r.points[c] = p
			r.writes[c]++
		}
		return nil
	}, log)
}

func (r *harness) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *harness) send(readings ...sensor.Reading) {
	r.t.Helper()
	for _, reading := range readings {
		r.check(r.Add(r.t.Context(), reading, stored))
	}
}

func (r *harness) play(s sim.Series) {
	r.t.Helper()
	for reading := range s.Readings() {
		r.send(reading)
	}
}

// checkpoint, like storage, does not write a part again whose revision is the same.
func (r *harness) checkpoint() engine.Opener {
	r.t.Helper()
	parts, err := r.Checkpoint(r.t.Context())
	r.check(err)
	saved := map[string]savedPart{}
	for _, part := range parts {
		saved[part.Name] = r.saved[part.Name]
		if part.Revision == 0 || part.Revision != saved[part.Name].revision {
			var b bytes.Buffer
			r.check(part.Write(&b))
			saved[part.Name] = savedPart{part.Revision, b.Bytes()}
		}
	}
	r.saved = saved
	return func(name string) (io.ReadCloser, error) {
		if part, ok := saved[name]; ok {
			return io.NopCloser(bytes.NewReader(part.data)), nil
		}
		return nil, fs.ErrNotExist
	}
}

// restart goes on from a checkpoint, with the harness's settings and sensors.
func (r *harness) restart() {
	r.t.Helper()
	r.restore(r.checkpoint())
}

func (r *harness) restore(checkpoint engine.Opener) {
	r.t.Helper()
	e, err := engine.Restore(r.settings, r.sensors, checkpoint)
	r.check(err)
	r.Close()
	r.drive(e)
}

func at(s sim.Series, sensor, row int) cell {
	return cell{"air", s.Sensors[sensor].ID, s.Rows[row].Time}
}

// mae returns the mean error of a sensor's estimates from one row up to another.
func mae(t *testing.T, points map[cell]storage.Point, truth sim.Series, sensor, from, to int) float64 {
	t.Helper()
	var sum float64
	for row := from; row < to; row++ {
		p := points[at(truth, sensor, row)]
		if !p.Imputed || !(p.Lower <= p.Value && p.Value <= p.Upper) {
			t.Fatalf("sensor %d, row %d: %+v is not an estimate", sensor, row, p)
		}
		sum += math.Abs(p.Value - truth.Rows[row].Values[sensor])
	}
	return sum / float64(to-from)
}
