package imputer

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"ekmcd/imputer/internal/fault"
	"ekmcd/imputer/internal/series"
)

const minProfiled = 100 // sensors in a renewal

func between(h History, first, last int64) History {
	return History(series.History(h).Between(first, last))
}

// reload returns the survey for use in n.
func reload(t testing.TB, s *Survey, n Network) *Survey {
	t.Helper()
	loaded, err := LoadSurvey(n, bytes.NewReader(savedSurvey(t, s)))
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func mustSurvey(t *testing.T, n Network, h History) *Survey {
	t.Helper()
	s, err := NewSurvey(t.Context(), n, h, make([]bool, len(n.Sites)))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func mustRenew(t *testing.T, s *Survey, h History, absent ...int32) *Survey {
	t.Helper()
	next, err := s.Renew(t.Context(), h, marks(len(s.network.Sites), absent))
	if err != nil {
		t.Fatal(err)
	}
	return next
}

func savedSurvey(t testing.TB, s *Survey) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := s.Save(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestASmallNetworkIsRenewedAsItIsSurveyed(t *testing.T) {
	n, h := scatteredNetwork(minProfiled, 130)
	s, later := mustSurvey(t, n, between(h, 0, 119)), between(h, 5, 129)
	if !bytes.Equal(savedSurvey(t, mustRenew(t, s, later)), savedSurvey(t, mustSurvey(t, n, later))) {
		t.Error("the two differ")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Renew(ctx, later, make([]bool, minProfiled)); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestRenewingALargeNetwork(t *testing.T) {
	// The stalest are taken in their order, so none of these is among the first hundred.
	const sensors, stuck, spiking, early, late, isolated, young, added = 240, 200, 201, 202, 203, 204, 205, 239
	n, h := scatteredNetwork(sensors, 240)
	for step := 197; step < 204; step++ {
		h.Rows[step][stuck] = h.Rows[196][stuck]
	}
	for step := 204; step < 215; step++ {
		h.Rows[step][stuck+10] = h.Rows[203][stuck+10]
	}
	h.Rows[210][spiking] += 40
	h.Rows[5][early] += 40
	h.Rows[197][late] += 40
	for _, row := range h.Rows[:160] {
		series.Erase(row[young : young+1])
	}
	first := History{Steps: h.Steps[:200]}
	for step, row := range h.Rows[:200] {
		first.Rows = append(first.Rows, slices.Clone(row[:added]))
		if step >= 195 {
			series.Erase(first.Rows[step][late : late+1])
		}
	}
	smaller := n
	smaller.Sites = n.Sites[:added]
	s := reload(t, mustSurvey(t, smaller, first), n)
	if s.Distrusts(stuck, 199) || !s.Distrusts(early, 5) {
		t.Fatal("the first survey is not as this test needs it")
	}
	before, later, absent := savedSurvey(t, s), between(h, 10, 223), s.profile(isolated).Check.Neighbours()[:2]
	next := mustRenew(t, s, later, absent...)

	for sensor, want := range map[int]series.Spans{stuck: {{First: 197, Last: 203}}, spiking: {{First: 210, Last: 210}}, early: nil, late: {{First: 197, Last: 197}}} {
		if d := next.profile(sensor); d.Age != 1 || !slices.Equal(d.Distrusted, want) {
			t.Errorf("sensor %d: distrusted in %v at age %d, want %v by the check that it had", sensor, d.Distrusted, d.Age, want)
		}
	}
	for _, sensor := range []int{0, stuck + 10, isolated, young, added} {
		if d := next.profile(sensor); d.Age != 0 || d.Check.Size == 0 || sensor == isolated && slices.Contains(d.Check.Neighbours(), absent[0]) {
			t.Errorf("sensor %d was not profiled afresh", sensor)
		}
	}
	profiled := 0
	for sensor := range sensors {
		if got, want := next.Labelled(sensor), len(next.survey.Trusted(series.History(later)).Labelled(sensor)); got != want {
			t.Errorf("sensor %d: %d steps are counted as labelled, but %d are", sensor, got, want)
		}
		if next.profile(sensor).Age == 0 {
			profiled++
		}
	}
	if profiled != minProfiled+2 {
		t.Errorf("%d were profiled, want the budget and the two that had to be", profiled)
	}

	if !bytes.Equal(savedSurvey(t, mustRenew(t, reload(t, s, n), later, absent...)), savedSurvey(t, next)) {
		t.Error("a loaded survey is renewed differently")
	}
	if !bytes.Equal(savedSurvey(t, s), before) {
		t.Error("renewing changed the old survey")
	}
	last := mustRenew(t, mustRenew(t, next, between(h, 20, 230)), between(h, 30, 239))
	if slices.ContainsFunc(last.survey.Profiles, func(d fault.Profile) bool { return d.Age > 2 }) {
		t.Error("three budgets did not go round the network")
	}
}

func marks(sensors int, marked []int32) []bool {
	all := make([]bool, sensors)
	for _, sensor := range marked {
		all[sensor] = true
	}
	return all
}

func TestArgumentsThatDoNotFitAreAnError(t *testing.T) {
	n, h := scatteredNetwork(5, 60)
	unknown, negative := n, n
	unknown.Method.Name, negative.Lag = "magic", -1
	for want, c := range map[string]struct {
		n      Network
		h      History
		absent []bool
	}{
		"0 steps and 0 rows":   {n, History{}, nil},
		"60 steps and 59 rows": {n, History{Steps: h.Steps, Rows: h.Rows[1:]}, nil},
		"only 4 of 5":          {n, h, make([]bool, 4)},
		`no method "magic"`:    {unknown, h, nil},
		"lag is -1":            {negative, h, nil},
	} {
		if _, err := NewSurvey(t.Context(), c.n, c.h, c.absent); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
	s, err := NewSurvey(t.Context(), n, h, nil)
	if err != nil || s.Fit(h, Brief{Target: 1}) == nil {
		t.Errorf("with no sensor marked absent, there is no model: %v", err)
	}
}
