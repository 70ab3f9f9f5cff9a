package engine_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// A memoryStore is the [engine.Store] of a harness's points.
type memoryStore struct {
	*harness
	unreadable bool
	rejects    string // a measurement whose points are lost
	crashAfter int    // so many points; 0 is never
}

var errCrash = errors.New("crash")

func (s *memoryStore) Read(_ context.Context, measurement, id string, first, last int64) (points []storage.Point, err error) {
	if s.unreadable {
		return nil, engine.ErrUnreadable
	}
	for c, p := range s.points {
		if step := s.settings.Grid.Index(c.time); c.measurement == measurement && (id == "" || id == c.sensor) && first <= step && step <= last {
			points = append(points, p)
		}
	}
	slices.SortFunc(points, func(p, q storage.Point) int { return p.Time.Compare(q.Time) })
	return points, nil
}

func (s *memoryStore) Write(_ context.Context, points []storage.Point) error {
	for _, p := range points {
		if p.Measurement != s.rejects {
			s.points[cell{p.Measurement, p.Sensor, p.Time}] = p
		}
		s.crashAfter--
		if s.crashAfter == 0 {
			return errCrash
		}
	}
	return nil
}

// excluding returns exclusions of a sensor from one row up to another. Without that row, it is until further notice.
func excluding(s sim.Series, i, from, to int) sensor.Exclusions {
	x := sensor.Exclusion{From: s.Rows[from].Time, Reason: "wasps"}
	if to < len(s.Rows) {
		x.To = s.Rows[to].Time
	}
	return sensor.Exclusions{s.Sensors[i].ID: {x}}
}

// exclude does what a reload does, with a restart before the points are rewritten.
func (r *harness) exclude(x sensor.Exclusions) {
	r.t.Helper()
	r.settings.Exclusions = x
	r.check(r.Reconfigure(r.t.Context(), r.settings, r.sensors))
	r.restart()
	r.check(r.RewriteExcluded(r.t.Context(), &memoryStore{harness: r}))
	if r.HasStepsToRewrite() {
		r.t.Fatal("steps are left to rewrite")
	}
}

// spoil returns a series in which a sensor reads too much from one row up to another.
func spoil(s sim.Series, i, from, to int, by float64) sim.Series {
	s.Rows = slices.Clone(s.Rows)
	for row := from; row < to; row++ {
		s.Rows[row].Values = slices.Clone(s.Rows[row].Values)
		s.Rows[row].Values[i] += by
	}
	return s
}

func someRows(s sim.Series, from, to int) sim.Series {
	s.Rows = s.Rows[from:to]
	return s
}

// readingsOf returns the measured points of the series.
func readingsOf(r *harness) map[cell]storage.Point {
	points := maps.Clone(r.points)
	maps.DeleteFunc(points, func(c cell, p storage.Point) bool { return c.measurement != "air" || p.Imputed })
	return points
}

func sameCells(t *testing.T, want, got map[cell]storage.Point) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(cell{})); diff != "" || len(want) == 0 {
		t.Fatalf("of %d points (-want +got):\n%.3000s", len(want), diff)
	}
}

// checkExcluded checks that just these rows of a sensor are marked, and that their readings are kept.
func checkExcluded(r *harness, given sim.Series, i, from, to int) {
	r.t.Helper()
	for row := range given.Rows {
		c := at(given, i, row)
		p, stored := r.points[c]
		c.measurement += engine.ExcludedSuffix
		in, kept := from <= row && row < to, r.points[c]
		if stored && p.Excluded != in || in && (!p.Imputed || kept.Imputed || kept.Value != given.Rows[row].Values[i]) {
			r.t.Fatalf("row %d has %+v, and keeps %+v", row, p, kept)
		}
	}
}

func TestAnExcludedSensorIsAsIfDark(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		settings engine.Settings
		truth    sim.Series
	}{"continuous": {settings(), simulate(8, 400)}, "counter": {meterSettings(), simulateMeters()}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const from, to = 280, 330 // from within the first history
			history, live := someRows(spoil(c.truth, 3, from, to, 500), 0, 400).Split(300)
			darkHistory, darkLive := someRows(c.truth.Fail(3, from, to), 0, 400).Split(300)
			dark := newHarness(t, c.settings, darkHistory)
			dark.play(darkLive)

			c.settings.Exclusions = excluding(c.truth, 3, from, to)
			r := newHarness(t, c.settings, history)
			r.play(someRows(live, 0, 20))
			r.restart()
			if s := r.Sensors()[3]; s.State != engine.Excluded || s.Reason != "wasps" || r.Status().ExcludedSensors != 1 || r.Status().Dark != 0 {
				t.Errorf("the status is %+v and %+v", s, r.Status())
			}
			r.play(someRows(live, 20, 100))
			checkExcluded(r, live, 3, 0, to-300)
			for c, p := range r.points {
				p.Excluded = false
				r.points[c] = p
			}
			maps.DeleteFunc(r.points, func(c cell, _ storage.Point) bool { return c.measurement != "air" })
			sameCells(t, dark.points, r.points)
		})
	}
}

func TestAPastExclusionIsEstimatedAndTakenBack(t *testing.T) {
	t.Parallel()
	truth := simulate(8, 560)
	for name, rows := range map[string][2]int{"revisable": {480, 500}, "in the history": {350, 380}, "older than the history": {20, 60}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := settings()
			s.HistorySteps, s.ReviseSteps, s.RetrainEvery, s.DetectFaults = 250, 48, 100*time.Hour, false
			given := spoil(truth, 2, rows[0], rows[1], 20)
			r := newHarness(t, s, someRows(truth, 0, 0))
			r.play(someRows(given, 0, 510))
			before := readingsOf(r)

			r.exclude(excluding(truth, 2, rows[0], rows[1]))
			checkExcluded(r, given, 2, rows[0], rows[1])
			if miss, p := mae(t, r.points, truth, 2, rows[0], rows[1]), r.points[at(truth, 2, rows[0])]; miss > 1 || p.Method != "ekmc" {
				t.Errorf("the estimates, such as %+v, are off by %v", p, miss)
			}

			r.exclude(excluding(truth, 2, rows[0], rows[0]+5))
			checkExcluded(r, given, 2, rows[0], rows[0]+5)
			r.exclude(nil)
			sameCells(t, before, readingsOf(r))
			r.play(someRows(given, 510, 530)) // no revision undoes that
			after := readingsOf(r)
			maps.DeleteFunc(after, func(c cell, _ storage.Point) bool { return before[c].Method == "" })
			sameCells(t, before, after)
		})
	}
}

// After an exclusion, nothing depends on what the excluded readings were. After its removal, the models know them again.
func TestModelsForgetAndRelearnExcludedReadings(t *testing.T) {
	t.Parallel()
	truth := simulate(8, 400).Fail(2, 360, 380).Fail(5, 305, 315).Fail(5, 365, 375)
	s := settings()
	s.DetectFaults, s.RetrainEvery = false, 1000*time.Hour
	x := excluding(truth, 2, 200, 340) // of the first history too
	later := func(by float64, changes ...sensor.Exclusions) map[cell]storage.Point {
		history, live := spoil(truth, 2, 200, 340, by).Split(300)
		r := newHarness(t, s, history)
		r.play(someRows(live, 0, 50))
		for _, change := range changes {
			r.exclude(change)
		}
		r.play(someRows(live, 50, 100))
		maps.DeleteFunc(r.points, func(c cell, _ storage.Point) bool { return c.measurement != "air" })
		return r.points
	}
	forgotten := later(20, x)
	sameCells(t, later(-7, x), forgotten)
	if good, bad := mae(t, forgotten, simulate(8, 400), 2, 360, 380), mae(t, later(20, x, nil), simulate(8, 400), 2, 360, 380); good > 1 || bad < 2*good {
		t.Errorf("a later gap is off by %v without the wrong readings, and by %v with them", good, bad)
	}
}

func TestRewritingSurvivesACrashAtAnyPoint(t *testing.T) {
	t.Parallel()
	truth := simulate(5, 60)
	s := settings()
	s.Method.Name, s.ReviseSteps = "idw", 4
	for crashAfter := 1; crashAfter <= 12; crashAfter++ { // six copies, then six estimates
		r := newHarness(t, s, someRows(truth, 0, 0))
		r.play(truth)
		before := readingsOf(r)
		r.settings.Exclusions = excluding(truth, 1, 10, 16)
		r.restart()
		checkpoint := r.checkpoint()
		err := r.RewriteExcluded(t.Context(), &memoryStore{harness: r, crashAfter: crashAfter})
		if !errors.Is(err, errCrash) {
			t.Fatal(err)
		}
		if crashAfter%2 == 0 {
			r.restore(checkpoint)
			r.check(r.RewriteExcluded(t.Context(), &memoryStore{harness: r}))
			checkExcluded(r, truth, 1, 10, 16)
		}
		r.settings.Exclusions = nil // the row is deleted while the daemon is down
		r.restore(checkpoint)
		r.check(r.RewriteExcluded(t.Context(), &memoryStore{harness: r}))
		sameCells(t, before, readingsOf(r))
	}
}

func TestNoReadingIsOverwrittenWithoutACopy(t *testing.T) {
	t.Parallel()
	truth := simulate(5, 100)
	s := settings()
	s.ReviseSteps = 30
	r := newHarness(t, s, someRows(truth, 0, 0))
	r.play(truth)
	before := readingsOf(r)
	r.settings.Exclusions = excluding(truth, 1, 10, 90)
	r.restart()

	err := r.RewriteExcluded(t.Context(), &memoryStore{harness: r, rejects: "air" + engine.ExcludedSuffix})
	if !errors.Is(err, engine.ErrNotKept) || !r.HasStepsToRewrite() {
		t.Errorf("rejected copies give %v", err)
	}
	sameCells(t, before, readingsOf(r))

	err = r.RewriteExcluded(t.Context(), &memoryStore{harness: r, unreadable: true})
	if !errors.Is(err, engine.ErrUnreadable) || !r.HasStepsToRewrite() {
		t.Errorf("unreadable storage gives %v", err)
	}
	checkExcluded(r, truth, 1, 66, 90) // the steps whose readings the window has
	r.exclude(r.settings.Exclusions)
	checkExcluded(r, truth, 1, 10, 90)
	r.exclude(nil)
	sameCells(t, before, readingsOf(r))
}
