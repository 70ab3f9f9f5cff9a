package engine_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"ekmcd/imputer"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// usedHistories returns the saved blocks of the used quantities' histories.
func (r *harness) usedHistories() map[string][]byte {
	r.checkpoint()
	blocks := map[string][]byte{}
	for name, part := range r.saved {
		if strings.HasPrefix(name, "used-") && (strings.Contains(name, "history") || strings.Contains(name, "recent")) {
			blocks[name] = part.data
		}
	}
	return blocks
}

func TestRestartsAndReloadsDoNotChangeAStreamWithUsedQuantities(t *testing.T) {
	all := simulate(4, 150)
	history, truth := all.Split(100)
	pastHumidity, humidity := all.Humidity(1).Split(100)
	rng, s := rand.New(rand.NewPCG(1, 4)), settings()
	s.ReviseSteps = 12
	s.Uses = []engine.Used{{Name: "humidity", Aggregate: window.Mean}, {Name: "meter", Kind: imputer.Counter, Aggregate: window.Last}}

	events, first := irregular(rng, truth), slices.Collect(history.Readings())
	for r := range pastHumidity.Readings() {
		r.Quantity = "humidity"
		first = append(first, r)
	}
	for r := range humidity.Readings() {
		total := sensor.Reading{Sensor: r.Sensor, Time: r.Time, Value: 100*r.Time.Sub(start).Hours() + r.Value, Quantity: "meter"}
		r.Quantity = "humidity"
		for _, r := range []sensor.Reading{r, total} {
			delay := []time.Duration{40 * time.Hour, 5 * time.Hour, time.Minute}[min(rng.IntN(12), 2)]
			events = append(events, event{r, r.Time.Add(time.Duration(rng.Int64N(int64(delay))))})
		}
	}
	slices.SortFunc(events, func(a, b event) int { return a.stored.Compare(b.stored) })

	open := func() *harness {
		r := newHarness(t, s, history)
		r.Close()
		r.drive(engine.New(s, r.sensors, slices.Values(first)))
		return r
	}
	uninterrupted, restarted, crashed := open(), open(), open()
	saved, from := crashed.checkpoint(), 0
	for n, e := range events {
		uninterrupted.take(e)
		restarted.take(e)
		crashed.take(e)
		switch rng.IntN(24) {
		case 0:
			saved, from = crashed.checkpoint(), n+1
		case 1:
			crashed.restore(saved)
			for _, e := range events[from : n+1] {
				crashed.take(e)
			}
		case 2, 3:
			restarted.restart()
		case 4:
			restarted.check(restarted.Reconfigure(t.Context(), s, restarted.sensors))
		}
	}
	want := uninterrupted.usedHistories()
	if status := uninterrupted.Status(); status.Fits < 3 || len(want) < 6 {
		t.Errorf("the stream is uneventful: %d blocks, %+v", len(want), status)
	}
	for _, s := range history.Sensors {
		if len(uninterrupted.Neighbours(s.ID)) == 0 {
			t.Errorf("the status page has no inputs of %s", s.ID)
		}
	}
	for name, r := range map[string]*harness{"restarts and reloads": restarted, "crashes": crashed} {
		if diff := gocmp.Diff(uninterrupted.points, r.points, gocmp.AllowUnexported(cell{})); diff != "" {
			t.Errorf("%s: %.2000s", name, diff)
		}
		if !gocmp.Equal(want, r.usedHistories()) {
			t.Errorf("%s: the used histories differ", name)
		}
	}
}
