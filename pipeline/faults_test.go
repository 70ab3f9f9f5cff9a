package pipeline

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

// awaitEnd waits until every point that a series gives rise to is stored. Its last two steps stay open.
func (h *harness) awaitEnd(s sim.Series) {
	h.t.Helper()
	h.awaitPage("/metrics", fmt.Sprintf(`ekmcd_step_timestamp_seconds{network="air"} %g`, float64(s.Rows[len(s.Rows)-3].Time.Unix())))
}

func (h *harness) purge(natsURL string) {
	stream, err := testserver.JetStream(h.t, natsURL).Stream(h.t.Context(), h.config.NATS.Stream)
	check(h.t, err)
	check(h.t, stream.Purge(h.t.Context()))
}

// interpose puts a proxy before InfluxDB, which answers in its place when status returns one.
func (h *harness) interpose(db *testserver.InfluxDB, status func(*http.Request) int) {
	h.useProxy(db, func(w http.ResponseWriter, r *http.Request) bool {
		code := status(r)
		if code != 0 {
			w.WriteHeader(code)
		}
		return code != 0
	})
}

func (h *harness) useProxy(db *testserver.InfluxDB, intercept testserver.Intercept) {
	h.useInfluxDB(db)
	h.config.InfluxDB.URL = db.Proxy(intercept)
}

// requireMeasured requires that the first points are the readings of the first steps.
func requireMeasured(t *testing.T, points []storage.Point, s sim.Series, steps int) {
	t.Helper()
	n := len(s.Sensors)
	if len(points) < n*steps {
		t.Fatalf("%d points, want %d", len(points), n*steps)
	}
	for i, p := range points[:n*steps] {
		if want := s.Rows[i/n].Values[i%n]; p.Value != want || p.Imputed {
			t.Errorf("got %+v, want %v", p, want)
		}
	}
}

func TestNoAnswerToAWriteCostsAReading(t *testing.T) {
	t.Parallel()
	s, db := hourly(10), testserver.StartInfluxDB(t)
	h := newHarness(t, s.Sensors)
	var writes atomic.Int32
	h.interpose(db, func(r *http.Request) int {
		if r.URL.Path == "/query" {
			return 0
		}
		return []int{429, 500, 401, 404, 413, 0, 503, 0}[min(writes.Add(1)-1, 7)]
	})
	h.start()
	h.publish(s)
	h.awaitEnd(s)
	requireMeasured(t, db.Points("air"), s, 8)
	h.awaitPage("/metrics", `ekmcd_write_failures_total{network="air"} 5`)
	h.awaitLog("refuses the token")
	h.awaitLog("no such bucket")
}

// The stream loses 20 steps that are stored, and then a late reading takes the engine back to their start.
func TestNoEstimateReplacesAReadingThatTheStreamHasLost(t *testing.T) {
	t.Parallel()
	for _, checkpoint := range []string{"damaged", "older", "damaged, with the limit of InfluxDB 3 Core"} {
		t.Run(checkpoint, func(t *testing.T) {
			t.Parallel()
			all := hourly(30)
			all.Sensors[1].ID = `s00'\1`
			lost, rest := all.Split(20)
			early, lost := lost.Split(5)
			db, nats := testserver.StartInfluxDB(t), testserver.StartNATS(t)
			h := newHarness(t, all.Sensors)
			h.useInfluxDB(db)
			if strings.HasSuffix(checkpoint, "Core") {
				h.useProxy(db, testserver.LimitRange(http.StatusOK))
			}
			h.config.NATS.Servers = []config.URL{config.NewURL(nats.URL)}
			h.config.Networks[0].History = filepath.Join(t.TempDir(), "history.csv")
			check(t, os.WriteFile(h.config.Networks[0].History, early.CSV(), 0o600))
			run := func(s sim.Series) { h.start(); h.publish(s); h.awaitEnd(s); h.stop() }

			run(early)
			older := t.TempDir()
			check(t, os.CopyFS(older, os.DirFS(h.config.StateDir)))
			run(lost)
			h.purge(nats.URL)
			if checkpoint == "older" { // as after a crash
				h.config.StateDir = older
			} else {
				h.damageCheckpoint()
			}
			h.start()
			if checkpoint == "older" {
				h.awaitPage("/metrics", `ekmcd_messages_missed_total{network="air"} 60`)
				h.awaitProblem(status.MessagesMissed, "dropped 60")
			}
			h.stop() // the overwrite protection is part of the checkpoint
			rest.Rows = slices.Concat(early.Rows[4:], rest.Rows)
			run(rest)

			points := db.Points("air")
			requireMeasured(t, points, all, 18)
			if len(points) != 4*28 || !points[4*18].Imputed {
				t.Errorf("the two steps that were open and lost should be estimated: %v", points[4*18:])
			}
		})
	}
}

func TestEveryKindOfDamageIsReportedAndRebuilt(t *testing.T) {
	t.Parallel()
	before, after := hourly(20).Fail(0, 8, 13).Split(10)
	first := newHarness(t, before.Sensors)
	first.start()
	first.publish(before)
	first.awaitEnd(before)
	first.stop()
	resume := func(t *testing.T, damage func(*harness)) *harness {
		h := newHarness(t, before.Sensors)
		check(t, os.CopyFS(h.config.StateDir, os.DirFS(first.config.StateDir)))
		damage(h)
		h.start()
		h.publish(after)
		h.awaitEnd(after)
		h.stop()
		return h
	}
	continued := resume(t, func(*harness) {}).stored()
	whole := slices.Concat(first.stored(), continued)

	empty := func(path string) error { return os.Truncate(path, 0) }
	cut := func(path string) error { return os.Truncate(path, 20) }
	for _, c := range []struct {
		file, report string
		damage       func(string) error
		want         []storage.Point
	}{
		{"format", "written anew", empty, continued},
		{"air.checkpoint/manifest.json", "aside-", cut, whole},
		{"air.checkpoint/manifest.json", "aside-", os.Remove, whole},
		{"air.checkpoint/stream.*", "aside-", empty, whole},
		{"air.checkpoint/engine.*", "aside-", cut, whole},
		{"air.checkpoint/history-*", "aside-", os.Remove, whole},
	} {
		t.Run(c.file, func(t *testing.T) {
			h := resume(t, func(h *harness) {
				paths, err := filepath.Glob(filepath.Join(h.config.StateDir, c.file))
				check(t, err)
				check(t, c.damage(paths[0]))
			})
			if got := h.stored(); !cmp.Equal(got, c.want) || h.logged(c.report) != 1 {
				t.Errorf("got %v\nwant %v, and a report", got, c.want)
			}
		})
	}
	t.Run("another step", func(t *testing.T) {
		h := resume(t, func(h *harness) {
			s := &h.config.Networks[0].Settings
			s.Grid.Step, s.Lateness = 30*time.Minute, 90*time.Minute // so that the same step is the last to close
		})
		if h.logged("another step or offset") != 1 || !h.stored()[0].Time.Equal(before.Rows[0].Time) {
			t.Errorf("want a report, and a series from the start of the stream: %v", h.stored())
		}
	})
}
