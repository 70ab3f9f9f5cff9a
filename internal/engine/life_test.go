package engine_test

import (
	"slices"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// withLife gives s00 a life, as a reload does.
func (r *harness) withLife(life sensor.Life) *harness {
	r.t.Helper()
	r.sensors = slices.Clone(r.sensors)
	r.sensors[0].Life = life
	r.check(r.Reconfigure(r.t.Context(), r.settings, r.sensors))
	return r
}

// statesOf sends the others' readings for some hours, and those of s00 when it reports. It returns
// a letter for the state of s00 after each hour, once a step has closed.
func (r *harness) statesOf(from, to int, reports func(h int) bool) (states string) {
	r.t.Helper()
	for h := from; h < to; h++ {
		if reports(h) {
			r.send(sensor.Reading{Sensor: "s00", Time: hourOf(h), Value: 14})
		}
		r.sendHour(h, "s01", "s02")
		if status := r.Status(); !status.Step.IsZero() {
			state := r.Sensors()[0].State
			states += map[engine.State]string{engine.Planned: "p", engine.Reporting: ".", engine.Dark: "D", engine.Retired: "r"}[state]
			if counted := status.Dark > 1; counted != (state == engine.Dark) { // s03 is hidden, and always counts
				r.t.Errorf("at %v it is %s, and %d are dark", status.Step, state, status.Dark)
			}
		}
	}
	return states
}

// pointsOf returns a letter for each hour of s00: m for measured, e for estimated, and - without a point.
func (r *harness) pointsOf(hours int) (letters string) {
	for h := range hours {
		p, ok := r.points[cell{"air", "s00", hourOf(h)}]
		letters += map[[2]bool]string{{false, false}: "-", {true, false}: "m", {true, true}: "e"}[[2]bool{ok, p.Imputed}]
	}
	return letters
}

func (r *harness) wantText(got, want string) {
	r.t.Helper()
	if got != want {
		r.t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestNothingIsEstimatedOutsideALife(t *testing.T) {
	r := aggregating(t, window.Mean, 5, func(s *engine.Settings) { s.MaxGap = 3 * time.Hour })
	r.withLife(sensor.Life{Installed: hourOf(4), Retired: hourOf(10)})
	r.wantText(r.statesOf(0, 16, func(h int) bool { return h == 6 || h == 7 || h == 12 }), "ppppDD..DDrrrr")
	r.restart()
	r.statesOf(16, 20, func(int) bool { return false })
	r.wantText(r.pointsOf(16), "----eemmee--m---")

	r.settings.MaxGap = 0
	r.withLife(sensor.Life{})
	r.wantText(r.statesOf(20, 24, func(int) bool { return false }), "DDDD")
	r.wantText(r.pointsOf(20)[18:], "ee")
}

func TestAReadingIsNotHeldBeyondALife(t *testing.T) {
	r := aggregating(t, window.Mean, 5, func(s *engine.Settings) { s.Hold = 6 * time.Hour }).withLife(sensor.Life{Retired: hourOf(3)})
	r.statesOf(0, 14, func(h int) bool { return h == 0 })
	r.wantText(r.pointsOf(8), "mee-----")
}

func TestASlowSensorIsDarkOnlyWhenItMissesAReport(t *testing.T) {
	r := aggregating(t, window.Mean, 5, func(s *engine.Settings) { s.MaxGap = time.Hour }).withLife(sensor.Life{Cadence: 3 * time.Hour})
	r.wantText(r.statesOf(0, 20, func(h int) bool { return h%3 == 0 && h != 9 }), ".........DDD......")
	r.wantText(r.pointsOf(16), "meemeemee---meem")
}

func TestARetiredSensorGetsNoModel(t *testing.T) {
	history, live := sim.New(6, start, time.Hour, 1).Take(330).Split(300)
	history.Sensors[0].Life.Retired, history.Sensors[0].Hidden = live.Rows[0].Time, true
	r := newHarness(t, noRetraining(), history)
	r.play(live)
	if status := r.Status(); status.Fits != 0 || status.Estimated != 0 || status.Dark != 0 {
		t.Errorf("%+v", status)
	}
}
