package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/stat"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/input/table"
	"ekmcd/storage"
)

const noRetraining = `retrain_every = "off"`

func hourly(sensors, steps int, seed uint64) sim.Series {
	return sim.New(sensors, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, seed).Take(steps)
}

// outages returns a history, and then a hidden sensor, a failed one, a brief gap and a blackout.
func outages(seed uint64) (history, live sim.Series) {
	history, live = hourly(8, 400, seed).Split(300)
	live.Sensors[0].Hidden = true
	live = live.Fail(0, 0, 100).Fail(1, 30, 100).Fail(2, 45, 52)
	for sensor := range live.Sensors {
		live = live.Fail(sensor, 70, 73)
	}
	return history, live
}

func TestDaemonEqualsImpute(t *testing.T) {
	t.Parallel()
	history, live := outages(1)
	s := newSite(t)
	s.addNetwork("air", history, noRetraining+"\nrewrite = false") // so that the live estimates remain
	s.start()
	s.publish("air", live)

	var estimates []storage.Point
	for i, p := range s.points("air", live) {
		reading := live.Rows[i/len(live.Sensors)].Values[i%len(live.Sensors)]
		if math.IsNaN(reading) && p.Imputed {
			estimates = append(estimates, p)
		} else if p.Imputed || p.Method != "measured" || p.Value != reading || p.Lower != reading || p.Upper != reading {
			t.Errorf("the reading %v is stored as %+v", reading, p)
		}
	}
	var stored strings.Builder
	check(t, table.WriteLong(&stored, estimates, 1))

	s.write("live.csv", live.CSV())
	s.ekmcd("impute", "--live", "--train", "air-history.csv", "--sensors", "air-sensors.csv",
		"--readings", "live.csv", "--format", "long", "--out", "imputed.csv")
	imputed, err := os.ReadFile(filepath.Join(s.dir, "imputed.csv"))
	check(t, err)
	closed, _, _ := strings.Cut(string(imputed), live.Rows[len(live.Rows)-openSteps].Time.Format(time.RFC3339))

	if diff := cmp.Diff(closed, stored.String()); diff != "" || len(estimates) != 96+66+7+6*3 {
		t.Errorf("%d estimates (-impute +daemon)\n%s", len(estimates), diff)
	}
}

func TestFaultsChangeNothingInAnyNetwork(t *testing.T) {
	t.Parallel()
	calm, troubled := newSite(t), newSite(t)
	networks := map[string]sim.Series{}
	for seed, name := range []string{"air", "soil"} {
		history, live := outages(uint64(seed + 2))
		calm.addNetwork(name, history, `retrain_every = "48h"`)
		troubled.addNetwork(name, history, `retrain_every = "48h"`)
		networks[name] = live
	}
	calm.start()
	for name, live := range networks {
		calm.publish(name, live)
	}

	s := troubled
	s.start()
	for i, fault := range []func(){
		func() { s.signal(syscall.SIGTERM); s.start() },
		func() { s.signal(syscall.SIGKILL); s.start() },
		func() { s.signal(syscall.SIGTERM); s.start(); s.nats.Stop(); s.nats.Start(); s.influx.Kill() },
		func() { s.signal(syscall.SIGKILL); s.start() },
		func() { s.influx.Start() },
	} {
		for name, live := range networks {
			live.Rows = live.Rows[20*i : 20*(i+1)]
			s.publish(name, live)
		}
		fault()
	}
	for name, live := range networks {
		if diff := cmp.Diff(calm.points(name, live), troubled.points(name, live)); diff != "" {
			t.Errorf("%s (-calm +troubled)\n%s", name, diff)
		}
	}
}

// A hidden sensor follows three of its neighbours, and then three others.
func TestRetrainingRecoversFromAChangedRelation(t *testing.T) {
	t.Parallel()
	const trained, changed, steps, scored = 300, 400, 900, 90
	all := hourly(8, steps, 4)
	all.Sensors[0].Hidden = true
	for i, row := range all.Rows {
		followed := row.Values[1:]
		if i >= changed {
			followed = row.Values[4:]
		}
		row.Values[0] = followed[0] + followed[1] - followed[2] + 0.02*(row.Values[0]-row.Values[7])
	}
	history, live := all.Split(trained)

	s := newSite(t)
	s.addNetwork("frozen", history, noRetraining, "history_steps = 300")
	s.addNetwork("retrained", history, `retrain_every = "96h"`, "history_steps = 300")
	s.start()
	// errors returns the hidden sensor's mean absolute error just before the change, and at the end.
	errors := func(network string) (before, after float64) {
		s.publish(network, live)
		var e []float64
		for step := range slices.Chunk(s.points(network, live), len(live.Sensors)) {
			e = append(e, math.Abs(step[0].Value-live.Rows[len(e)].Values[0]))
		}
		return stat.Mean(e[:scored], nil), stat.Mean(e[len(e)-scored:], nil)
	}
	before, frozen := errors("frozen")
	_, retrained := errors("retrained")
	t.Logf("MAE %.3f before the change; after it %.3f frozen and %.3f retrained", before, frozen, retrained)
	if frozen < 4*before || retrained > 2*before {
		t.Error("the change should ruin the frozen model, and retraining should recover")
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	output := (&site{t: t, dir: t.TempDir()}).ekmcd("demo")
	_, summary, _ := strings.Cut(output, "Mean absolute error")
	var estimates int
	var ours, idw float64
	_, err := fmt.Sscanf(summary, " of %d estimates\n ekmcd %g\n inverse-distance weighting %g", &estimates, &ours, &idw)
	if err != nil || estimates != 120 || ours > 0.7*idw {
		t.Errorf("want 120 estimates, much better than inverse-distance weighting's (%v):\n%s", err, output)
	}
}

func TestABadFirstHistoryIsAConfigurationError(t *testing.T) {
	t.Parallel()
	s := bareSite(t, time.Second)
	s.config += fmt.Sprintf("[nats]\nlisten = %q\n", testserver.FreeAddress(t))
	s.addNetwork("air", hourly(3, 2, 1))
	s.write("air-history.csv", []byte("time,s00\n2014-05-01T00:00:00Z,warm\n"))
	for _, name := range []string{"check", "run"} {
		cmd := s.command(name)
		cmd.Stderr = nil
		output, _ := cmd.CombinedOutput()
		if code := cmd.ProcessState.ExitCode(); code != 78 || !strings.HasPrefix(string(output), "config.toml: network[air].history: ") {
			t.Errorf("%s exits with %d: %s", name, code, output)
		}
	}
}
