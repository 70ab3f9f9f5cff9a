package pipeline

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/stored"
	"ekmcd/storage"
)

// startWithExclusions runs a network through 100 steps, of which the last 26 stay in its window. The returned function
// reloads with the first sensor excluded from step 10 up to 90, or with no exclusion.
func startWithExclusions(t *testing.T, top string) (h *harness, exclude func(bool)) {
	series, dir := hourly(100), t.TempDir()
	h = newHarness(t, nil)
	write := func(name, text string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	const header = "sensor,from,to\n"
	write("x.csv", header)
	write("sensors.csv", string(series.SensorsCSV()))
	write("config.toml", fmt.Sprintf("http.listen = %q\nnats.listen = %q\n%s\n", h.config.HTTP.Listen, h.config.NATS.Listen, top)+
		"[[network]]\nname = 'air'\nsubjects = 'air.>'\nsensors = 'sensors.csv'\nstep = '1h'\nrevise_steps = 24\nexclusions = 'x.csv'\n")
	c, err := LoadConfig(filepath.Join(dir, "config.toml"))
	check(t, err)
	h.config = *c
	h.start()
	h.publish(series)
	testserver.Eventually(t, "the steps are stored", func() bool { return len(h.stored()) >= 98*len(series.Sensors) })
	return h, func(excluded bool) {
		text, reloads := header, h.logged("msg=reloaded")
		if excluded {
			text += fmt.Sprintf("%s,%s,%s", series.Sensors[0].ID, series.Rows[10].Time.Format(time.RFC3339), series.Rows[90].Time.Format(time.RFC3339))
		}
		write("x.csv", text)
		h.reload <- syscall.SIGHUP
		testserver.Eventually(t, "it has reloaded", func() bool { return h.logged("msg=reloaded") > reloads })
	}
}

// readBack returns the series of network air, and how many of its points are excluded.
func readBack(t *testing.T, from stored.Reader) (points []stored.Point, excluded int) {
	rows := hourly(100).Rows
	for p, err := range from.Points(t.Context(), stored.Query{Measurement: "air", From: rows[0].Time, To: rows[96].Time, Step: time.Hour, NetworkSize: 10}) {
		check(t, err)
		points = append(points, p)
		if p.Excluded && p.Imputed {
			excluded++
		}
	}
	return points, excluded
}

func TestExclusionsRewriteTheFileOfPoints(t *testing.T) {
	h, exclude := startWithExclusions(t, "")
	file := stored.Files{filepath.Join(h.config.StateDir, stored.FileName)}
	before, _ := readBack(t, file)
	exclude(true)
	if _, excluded := readBack(t, file); excluded != 80 {
		t.Errorf("%d points are excluded", excluded)
	}
	exclude(false)
	if after, _ := readBack(t, file); !cmp.Equal(before, after) {
		t.Error(cmp.Diff(before, after))
	}
	h.awaitPage("/metrics", `ekmcd_points_excluded_total{network="air"} 80`)
	h.awaitPage("/metrics", `ekmcd_points_restored_total{network="air"} 80`)
}

func TestExclusionsThatCannotBeReadAreReportedAndTriedAgain(t *testing.T) {
	server := testserver.StartInfluxDB(t)
	var refusing atomic.Bool
	url := server.Proxy(func(w http.ResponseWriter, r *http.Request) bool {
		if !refusing.Load() || r.URL.Path != "/query" {
			return false
		}
		http.Error(w, `{"error":"insufficient permissions"}`, http.StatusForbidden)
		return true
	})
	h, exclude := startWithExclusions(t, fmt.Sprintf("influxdb = { url = %q, token = %q }", url, testserver.Token))
	db, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: server.URL, Token: testserver.Token, Bucket: testserver.Bucket})
	check(t, err)
	defer db.Close()

	// One point is from before counts were stored.
	old := server.Points("air")[20*len(hourly(1).Sensors)]
	server.Query(fmt.Sprintf("DELETE FROM air WHERE sensor = '%s' AND time = %d", old.Sensor, old.Time.UnixNano()))
	check(t, db.Write(t.Context(), []storage.Point{old}))
	before, _ := readBack(t, stored.InfluxDB{DB: db})
	before[slices.IndexFunc(before, func(p stored.Point) bool { return p.Count == stored.NoCount })].Count = 0

	refusing.Store(true)
	exclude(true)
	if _, excluded := readBack(t, stored.InfluxDB{DB: db}); excluded != 90-72 || h.logged("not to all stored points") != 1 {
		t.Errorf("%d points are excluded", excluded)
	}
	if problems := h.status().Problems; !slices.ContainsFunc(problems, func(p status.Problem) bool { return p.Kind == status.ExclusionsPending }) {
		t.Errorf("the problems are %v", problems)
	}
	refusing.Store(false)
	exclude(true)
	if _, excluded := readBack(t, stored.InfluxDB{DB: db}); excluded != 80 {
		t.Errorf("%d points are excluded", excluded)
	}
	h.awaitPage("/metrics", `ekmcd_problem_since_timestamp_seconds{kind="exclusions_pending",network="air"} 0`)
	exclude(false)
	if after, _ := readBack(t, stored.InfluxDB{DB: db}); !cmp.Equal(before, after) {
		t.Error(cmp.Diff(before, after))
	}
}
