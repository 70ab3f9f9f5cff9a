package e2e

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

// A grade is the level fields of a stored point.
type grade struct {
	level    int
	expected float64
	chances  [3]float64
}

func (s *site) grade(p storage.Point) (g grade) {
	s.t.Helper()
	rows := s.influx.Query(fmt.Sprintf("SELECT level, level_expected, level_p1, level_p2, level_p3 FROM air WHERE sensor = '%s' AND time = %d",
		p.Sensor, p.Time.UnixNano()))
	if len(rows) != 1 {
		s.t.Fatalf("%d rows of levels for %+v", len(rows), p)
	}
	check(s.t, json.Unmarshal(rows[0], &[]any{new(time.Time), &g.level, &g.expected, &g.chances[0], &g.chances[1], &g.chances[2]}))
	return g
}

func TestMethodHorizonAndLevels(t *testing.T) {
	t.Parallel()
	const trained, first = 300, 30 // rows of history, and in the first publication
	all := hourly(8, trained+first+2, 5)
	all.Sensors[0].Hidden = true
	history, live := all.Split(trained)
	hidden, newest := live.Sensors[0].ID, live.Rows[first-3] // the last row and its lateness stay open

	// Each level holds a third of the hidden sensor's true values.
	var values []float64
	for _, row := range live.Rows {
		values = append(values, row.Values[0])
	}
	slices.Sort(values)
	bounds := []float64{values[len(values)/3], values[2*len(values)/3]}
	levelOf := func(v float64) int {
		below, _ := slices.BinarySearch(bounds, v)
		return 1 + below
	}

	s := newSite(t)
	s.addNetwork("air", history, noRetraining, `method = "adaboost"`, "horizon = 2", `publish = "estimates.air"`,
		fmt.Sprintf("levels = [%v, %v]", bounds[0], bounds[1]))
	published, err := testserver.JetStream(t, s.nats.URL).Conn().SubscribeSync("estimates.air")
	check(t, err)
	s.start()
	before, after := live.Split(first)
	s.publish("air", before)
	s.awaitStep(newest)

	// Without a horizon, the newest estimate would be two steps older.
	early := s.await("the newest step has an estimate", hidden, newest.Time, func(p storage.Point) bool { return p.Imputed })
	if miss := math.Abs(early.Value - newest.Values[0]); early.Method != "adaboost" || miss > (values[len(values)-1]-values[0])/4 {
		t.Errorf("the early estimate of %v is %+v", newest.Values[0], early)
	}

	var estimates, right int
	for _, p := range s.influx.Points("air") {
		g, truth := s.grade(p), p.Value
		if p.Imputed {
			truth = live.Rows[p.Time.Sub(live.Rows[0].Time)/time.Hour].Values[0]
			estimates++
			if g.level == levelOf(truth) {
				right++
			}
		} else if g.chances[levelOf(truth)-1] != 1 {
			t.Errorf("the reading %v has the levels %+v", truth, g)
		}
		if math.Abs(floats.Sum(g.chances[:])-1) > 1e-5 || g.level != 1+floats.MaxIdx(g.chances[:]) ||
			math.Abs(g.expected-floats.Dot(g.chances[:], []float64{1, 2, 3})) > 1e-5 {
			t.Errorf("the levels of %+v disagree: %+v", p, g)
		}
	}
	if estimates != first-2 || 3*right < 2*estimates {
		t.Errorf("%d of %d estimates have the true level", right, estimates)
	}

	var sent struct {
		Time   time.Time
		Levels []float64
	}
	for !sent.Time.Equal(newest.Time) {
		message, err := published.NextMsg(time.Minute)
		check(t, err)
		check(t, json.Unmarshal(message.Data, &sent))
	}
	if stored := s.grade(early).chances; !floats.EqualApprox(sent.Levels, stored[:], 1e-5) {
		t.Errorf("published the levels %v, but stored %v", sent.Levels, stored)
	}

	s.publish("air", after)
	s.await("the whole window replaces the early estimate", hidden, newest.Time, func(p storage.Point) bool {
		return p.Method == "adaboost" && p.Value != early.Value
	})
}
