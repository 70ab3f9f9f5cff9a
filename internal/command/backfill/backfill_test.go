package backfill_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/command/backfill"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

const steps, sensors = 300, 5

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// setUp stores a series as a user's own measurement, two readings to a step, and returns a job for it.
func setUp(t *testing.T, given sim.Series) (*testserver.InfluxDB, backfill.Job) {
	t.Helper()
	server := testserver.StartInfluxDB(t)
	var lines strings.Builder
	for r := range given.Readings() {
		for half, v := range []float64{r.Value - 1, r.Value + 1} {
			fmt.Fprintf(&lines, "my\\ air,site=%s,floor=1 temp=%v %d\n", r.Sensor, v, r.Time.Add(time.Duration(half)*30*time.Minute).UnixNano())
		}
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/write?db="+testserver.Bucket, strings.NewReader(lines.String()))
	check(t, err)
	request.Header.Set("Authorization", "Token "+testserver.Token)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	check(t, response.Body.Close())

	db, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: server.URL, Token: testserver.Token, Bucket: testserver.Bucket, Timeout: time.Minute})
	check(t, err)
	t.Cleanup(db.Close)
	job := backfill.Job{
		DB: db, Settings: engine.Defaults("air", time.Hour), Sensors: given.Sensors,
		From: given.Rows[0].Time, To: given.Rows[steps-1].Time.Add(time.Hour),
		Source:   &storage.Selection{Measurement: "my air", Tag: "site", Field: "temp"},
		Progress: func(int, int) {},
	}
	job.Settings.HistorySteps = 300 // so there are two stretches
	return server, job
}

func TestBackfillFromAUsersMeasurementResumes(t *testing.T) {
	truth := sim.New(sensors, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
	server, job := setUp(t, truth.Fail(0, 140, 160))
	kept := storage.Point{Measurement: "air", Sensor: "s03", Time: truth.Rows[7].Time, Value: 99, Imputed: true, Method: "idw"}
	check(t, job.DB.Write(t.Context(), []storage.Point{kept}))

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	interrupted := job
	interrupted.Progress = func(done, _ int) {
		if done > 200 {
			stop()
		}
	}
	if r, err := interrupted.Run(ctx); !errors.Is(err, context.Canceled) || r != (backfill.Result{Measured: 150*sensors - 11, Estimated: 10}) {
		t.Fatalf("interrupted: %+v, %v", r, err)
	}
	for _, want := range []backfill.Result{{Measured: 150*sensors - 10, Estimated: 10, Skipped: 150}, {Skipped: steps}} {
		if r, err := job.Run(t.Context()); err != nil || r != want {
			t.Fatalf("resumed: %+v, %v; want %+v", r, err, want)
		}
	}

	points := server.Points("air")
	if len(points) != steps*sensors {
		t.Fatalf("%d points", len(points))
	}
	for n, p := range points {
		row, sensor := n/sensors, n%sensors
		off, dark := math.Abs(p.Value-truth.Rows[row].Values[sensor]), sensor == 0 && 140 <= row && row < 160
		switch {
		case row == 7 && sensor == 3:
			if diff := cmp.Diff(kept, p); diff != "" {
				t.Errorf("a point was overwritten: %s", diff)
			}
		case p.Imputed != dark, dark && (p.Method != "ekmc" || off > 0.8), !dark && off > 1e-9:
			t.Errorf("row %d: %+v is off by %v", row, p, off)
		}
	}

	// A site that is added later is filled from the series itself.
	job.Source, job.Sensors = nil, append(job.Sensors, sensor.Sensor{ID: "new", X: 900, Y: 900})
	if r, err := job.Run(t.Context()); err != nil || r != (backfill.Result{Estimated: steps}) {
		t.Errorf("a new site: %+v, %v", r, err)
	}

	job.Settings.Name, job.Source = "soil", &storage.Selection{Measurement: "my air", Tag: "misspelt", Field: "temp"}
	if _, err := job.Run(t.Context()); !errors.Is(err, backfill.ErrNoReadings) {
		t.Errorf("a misspelt tag: %v", err)
	}
}

func TestParseRange(t *testing.T) {
	now, zone := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), time.FixedZone("", 3600)
	from, to, err := backfill.ParseRange("2025-01-31", "2025-02-01T12:00:00Z", zone, now)
	if err != nil || from.UTC() != time.Date(2025, 1, 30, 23, 0, 0, 0, time.UTC) || to.Sub(from) != 37*time.Hour {
		t.Errorf("%v to %v, %v", from, to, err)
	}
	for want, given := range map[string][2]string{
		"not a time": {"31/01/2025", "2025-03-01"}, "not before": {"2025-03-01", "2025-03-01"}, "future": {"2025-03-01", "2026-03-01"},
	} {
		if _, _, err := backfill.ParseRange(given[0], given[1], nil, now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v, want %q", given, err, want)
		}
	}
}

func TestNothingIsEstimatedBeforeASensorsFirstReading(t *testing.T) {
	truth := sim.New(sensors, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
	server, job := setUp(t, truth.Fail(0, 0, 250).Fail(1, 0, 20).Fail(2, 5, 280))
	job.Settings.HistorySteps, job.Settings.Method.Name = 60, "idw" // so that no chunk sees all of a gap
	job.Sensors = append(job.Sensors, sensor.Sensor{ID: "virtual", X: 900, Y: 900})

	before := job
	before.From, before.To = job.From.Add(-10*time.Hour), job.From
	if r, err := before.Run(t.Context()); !errors.Is(err, backfill.ErrNoReadings) {
		t.Errorf("before the network's first reading: %+v, %v", r, err)
	}
	early, late := job, job
	early.From, early.To, late.From = before.From, truth.Rows[100].Time, truth.Rows[100].Time
	for _, part := range []backfill.Job{late, early} {
		_, err := part.Run(t.Context())
		check(t, err)
	}
	got := map[string]int{}
	for _, p := range server.Points("air") {
		got[p.Sensor]++
	}
	want := map[string]int{"s00": steps - 250, "s01": steps - 20, "s02": steps, "s03": steps, "s04": steps, "virtual": steps}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if r, err := job.Run(t.Context()); err != nil || r != (backfill.Result{Skipped: steps}) {
		t.Errorf("again: %+v, %v", r, err)
	}
}

func TestInvalidReadingsAreCountedAndEstimated(t *testing.T) {
	given := sim.New(sensors, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
	given.Rows[100].Values[0], given.Rows[200].Values[1] = 65535, -500
	_, job := setUp(t, given)
	job.Settings.Valid, job.Missing = sensor.Range{Min: -1000, Max: 1000}, []string{"-501", "-499.0"}
	got, err := job.Run(t.Context())
	check(t, err)
	if want := (backfill.Result{Measured: steps*sensors - 2, Estimated: 2, Refused: 4}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
