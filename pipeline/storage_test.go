package pipeline

import (
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

func (h *harness) fetchReport() status.Report {
	report, _ := status.Fetch(h.t.Context(), "http://"+h.config.HTTP.Listen) // empty until the daemon listens
	return report
}

// status returns that of the one network.
func (h *harness) status() status.Network {
	return append(h.fetchReport().Networks, status.Network{})[0]
}

// awaitProblem waits for a problem whose cause holds a text, and requires it wherever the status is shown.
func (h *harness) awaitProblem(kind status.Kind, cause string) {
	h.t.Helper()
	var problem status.Problem
	testserver.Eventually(h.t, fmt.Sprintf("the status has %s: %s", kind, cause), func() bool {
		return slices.ContainsFunc(h.status().Problems, func(p status.Problem) bool {
			problem = p
			return p.Kind == kind && strings.Contains(p.Cause, cause)
		})
	})
	h.awaitPage("/metrics", fmt.Sprintf(`ekmcd_problem_since_timestamp_seconds{kind=%q,network="air"} %g`, kind, float64(problem.Since.Unix())))
	var table strings.Builder
	check(h.t, h.fetchReport().WriteTable(&table))
	_, page := testserver.Get(h.t, "http://"+h.config.HTTP.Listen+"/")
	whatAndSince, _, _ := strings.Cut(problem.String(), ": ")
	for _, shown := range []string{table.String(), strings.ReplaceAll(html.UnescapeString(page), "</strong>", ""), h.fetchReport().Line()} {
		if !strings.Contains(shown, whatAndSince) {
			h.t.Errorf("%q is not in %q", whatAndSince, shown)
		}
	}
}

func (h *harness) awaitPending(messages uint64) {
	h.t.Helper()
	testserver.Eventually(h.t, fmt.Sprint(messages, " messages wait"), func() bool { return h.status().Pending == messages })
	h.awaitPage("/metrics", fmt.Sprintf(`ekmcd_messages_pending{network="air"} %d`, messages))
}

func TestATokenThatMayOnlyWriteIsEnoughAndIsReported(t *testing.T) {
	t.Parallel()
	for _, code := range []int{401, 403, 404} {
		t.Run(fmt.Sprint(code), func(t *testing.T) {
			t.Parallel()
			s, db := hourly(10), testserver.StartInfluxDB(t)
			h := newHarness(t, s.Sensors)
			h.interpose(db, func(r *http.Request) int { return map[string]int{"/query": code}[r.URL.Path] })
			h.start()
			h.publish(s)
			h.awaitEnd(s)
			requireMeasured(t, db.Points("air"), s, 8)
			h.awaitLog("InfluxDB cannot be read")
			h.awaitProblem(status.NoHistory, fmt.Sprint(code))
			h.awaitProblem(status.Unprotected, fmt.Sprint(code))
		})
	}
}

func TestANetworkThatWaitsForItsFirstHistoryIsNotReady(t *testing.T) {
	t.Parallel()
	s, db := hourly(10), testserver.StartInfluxDB(t)
	h := newHarness(t, s.Sensors)
	var code atomic.Int32
	code.Store(http.StatusUnauthorized)
	h.interpose(db, func(*http.Request) int { return int(code.Load()) })
	h.startWithoutWaiting()
	for _, failure := range []int32{401, 200} {
		code.Store(failure)
		h.awaitProblem(status.AwaitingHistory, fmt.Sprint(failure))
		if got, body := testserver.Get(t, "http://"+h.config.HTTP.Listen+"/readyz"); got != http.StatusServiceUnavailable {
			t.Errorf("/readyz answers %d %s", got, body)
		}
	}
	h.publish(s)
	h.awaitPending(40)
	code.Store(0)
	h.awaitEnd(s)
	h.awaitPage("/readyz", "ok")
	if n := h.status(); h.logged("first history read") != 1 || n.Problems != nil || n.LastStored.IsZero() {
		t.Errorf("got %+v", n)
	}
}

func TestABlockedNetworkSaysWhyAndCountsWhatWaits(t *testing.T) {
	t.Parallel()
	first, rest := hourly(13).Split(3)
	db, nats := testserver.StartInfluxDB(t), testserver.StartNATS(t)
	h := newHarness(t, first.Sensors)
	h.config.NATS.Servers = []config.URL{config.NewURL(nats.URL)}
	var refused atomic.Value
	refused.Store("")
	h.interpose(db, func(r *http.Request) int { return map[any]int{refused.Load(): http.StatusForbidden}[r.URL.Path] })
	h.start()
	h.awaitLog("first history read")
	refused.Store("/query") // the token could read, so this does not end the protection
	h.publish(first)
	h.awaitProblem(status.WriteFailing, "refuses the query")
	refused.Store("/api/v2/write")
	h.awaitProblem(status.WriteFailing, "refuses the token")
	h.publish(rest)
	testserver.Eventually(t, "every message is taken or counted", func() bool {
		_, metrics := testserver.Get(t, "http://"+h.config.HTTP.Listen+"/metrics")
		pending := h.status().Pending
		return pending >= 40 && strings.Contains(metrics, fmt.Sprintf("ekmcd_messages_total{network=\"air\"} %d\n", 52-pending))
	})
	nats.Stop()
	h.awaitProblem(status.NoBroker, "")
}

func TestRejectedPointsAreReported(t *testing.T) {
	t.Parallel()
	s, db := hourly(10), testserver.StartInfluxDB(t)
	db.Query("CREATE DATABASE brief WITH DURATION 1d")
	h := newHarness(t, s.Sensors)
	h.useInfluxDB(db)
	h.config.InfluxDB.Bucket = "brief"
	h.start()
	h.publish(s)
	h.awaitProblem(status.Rejecting, "beyond retention")
	h.awaitPage("/metrics", `ekmcd_points_rejected_total{network="air"} 32`)
}

// Sensor 0 is hidden at first and sensor 1 later. A rebuild knows only the later list.
func TestARebuildKeepsEachReadingWhereItWas(t *testing.T) {
	t.Parallel()
	for _, store := range []string{"InfluxDB", "InfluxDB 3 Core's limit", "points.lp"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			all, db := hourly(30), testserver.StartInfluxDB(t)
			before, after := all.Split(15)
			h := newHarness(t, slices.Clone(all.Sensors))
			if store == "InfluxDB" {
				h.useInfluxDB(db)
			} else if store != "points.lp" {
				h.useProxy(db, testserver.LimitRange(http.StatusOK))
			}
			run := func(hidden int, s sim.Series) {
				for i := range all.Sensors {
					h.config.Networks[0].Sensors[i].Hidden = i == hidden
				}
				h.start()
				h.publish(s)
				h.awaitEnd(s)
				h.stop()
			}
			readings := func() []storage.Point {
				if store == "points.lp" {
					load(t, filepath.Join(h.config.StateDir, store), db)
				}
				return slices.DeleteFunc(db.Points("air"), func(p storage.Point) bool { return p.Imputed })
			}
			run(0, before)
			run(1, after)
			want := readings()
			h.damageCheckpoint()
			run(1, after)
			if got := readings(); len(want) != 3*28 || !slices.EqualFunc(got, want, func(p, q storage.Point) bool {
				return p.Sensor == q.Sensor && p.Time.Equal(q.Time) && p.Value == q.Value
			}) {
				t.Errorf("the series had %d readings, and has %d or other ones", len(want), len(got))
			}
		})
	}
}

// load writes a file of line protocol to InfluxDB.
func load(t *testing.T, path string, db *testserver.InfluxDB) {
	file, err := os.Open(path)
	check(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, db.URL+"/write?db="+testserver.Bucket, file)
	check(t, err)
	request.Header.Set("Authorization", "Token "+testserver.Token)
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	check(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		t.Fatal(response.Status)
	}
}

func TestAFirstStartReadsTheHistoryFileOnce(t *testing.T) {
	t.Parallel()
	nats := testserver.StartNATS(t)
	nats.Stop() // so that the daemon waits between checking the file and starting the engine
	h := newHarness(t, hourly(1).Sensors)
	file := filepath.Join(t.TempDir(), "history.csv")
	id := h.config.Networks[0].Sensors[0].ID
	check(t, os.WriteFile(file, []byte("time,"+id+"\n2020-01-01T00:00:00Z,1\n2020-01-01T01:00:00Z,2\n"), 0o600))
	h.config.Networks[0].History = file
	h.config.NATS.Servers = []config.URL{config.NewURL(nats.URL)}
	h.startWithoutWaiting()
	testserver.Eventually(t, "the daemon listens", func() bool { return h.fetchReport().Networks != nil })
	check(t, os.Remove(file))
	nats.Start()
	h.awaitLog("first history read")
}

func TestALookupThatFailsIsReported(t *testing.T) {
	t.Parallel()
	old, s := hourly(60).Split(50)
	db := testserver.StartInfluxDB(t)
	h := newHarness(t, s.Sensors)
	var code atomic.Int32
	h.interpose(db, func(r *http.Request) int { return map[string]int{"/query": int(code.Load())}[r.URL.Path] })
	h.start()
	h.publish(s)
	h.awaitEnd(s)
	code.Store(http.StatusServiceUnavailable)
	late, _ := old.Split(1) // from before the series began
	h.publish(late)
	h.awaitProblem(status.WriteFailing, "looking up a stored step")
	code.Store(http.StatusForbidden)
	h.awaitProblem(status.Unprotected, "403")
	testserver.Eventually(t, "storage no longer fails", func() bool { return len(h.status().Problems) == 1 })
}
