package imputer

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"
)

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

func savedSurvey(t *testing.T, s *Survey) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := s.Save(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestASmallNetworkIsRenewedAsItIsSurveyed(t *testing.T) {
	n, h := scatteredNetwork(leastExamined, 130)
	s, later := mustSurvey(t, n, h.between(0, 119)), h.between(5, 129)
	if !bytes.Equal(savedSurvey(t, mustRenew(t, s, later)), savedSurvey(t, mustSurvey(t, n, later))) {
		t.Error("the two differ")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.Renew(ctx, later, make([]bool, leastExamined)); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestRenewingALargeNetwork(t *testing.T) {
	// The stalest are taken in their order, so none of these is among the first hundred.
	const sensors, stuck, spiking, early, late, deserted, young, added = 240, 200, 201, 202, 203, 204, 205, 239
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
		darken(row[young : young+1])
	}
	first := History{Steps: h.Steps[:200]}
	for step, row := range h.Rows[:200] {
		if first.Rows = append(first.Rows, slices.Clone(row[:added])); step >= 195 {
			darken(first.Rows[step][late : late+1])
		}
	}
	smaller := n
	smaller.Sites = n.Sites[:added]
	s := mustSurvey(t, smaller, first).within(n)
	if s.Distrusts(stuck, 199) || !s.Distrusts(early, 5) {
		t.Fatal("the first survey is not as this test needs it")
	}
	before, later, absent := savedSurvey(t, s), h.between(10, 223), s.dossier(deserted).Check.neighbours()[:2]
	next := mustRenew(t, s, later, absent...)

	for sensor, want := range map[int]spans{stuck: {{197, 203}}, spiking: {{210, 210}}, early: nil, late: {{197, 197}}} {
		if d := next.dossier(sensor); d.Age != 1 || !slices.Equal(d.Distrusted, want) {
			t.Errorf("sensor %d: distrusted in %v at age %d, want %v by the check that it had", sensor, d.Distrusted, d.Age, want)
		}
	}
	for _, sensor := range []int{0, stuck + 10, deserted, young, added} {
		if d := next.dossier(sensor); d.Age != 0 || d.Check.Size == 0 || d.Check.deserted(marks(sensors, absent)) {
			t.Errorf("sensor %d was not examined afresh", sensor)
		}
	}
	examined := 0
	for sensor := range sensors {
		if got, want := next.Labelled(sensor), len(screened{later, next}.labelled(sensor)); got != want {
			t.Errorf("sensor %d: %d steps are counted as labelled, but %d are", sensor, got, want)
		}
		if next.dossier(sensor).Age == 0 {
			examined++
		}
	}
	if examined != leastExamined+2 {
		t.Errorf("%d were examined, want the budget and the two that had to be", examined)
	}

	loaded, err := LoadSurvey(n, bytes.NewReader(before))
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(savedSurvey(t, mustRenew(t, loaded, later, absent...)), savedSurvey(t, next)) {
		t.Error("a loaded survey is renewed differently")
	}
	if !bytes.Equal(savedSurvey(t, s), before) {
		t.Error("renewing changed the old survey")
	}
	last := mustRenew(t, mustRenew(t, next, h.between(20, 230)), h.between(30, 239))
	if slices.ContainsFunc(last.s.Sensors, func(d dossier) bool { return d.Age > 2 }) {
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

func TestAWorkersPanicIsTheCallers(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "broken" {
			t.Errorf("recovered %v", cause)
		}
	}()
	both := make(chan struct{})
	share(2, 2, func(int) {
		select {
		case both <- struct{}{}:
		case <-both:
		}
		panic("broken")
	})
}
