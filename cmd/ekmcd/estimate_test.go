package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
)

func TestEstimateOnFilesAgreesWithImpute(t *testing.T) {
	// So many steps follow the first that is asked for, that an engine which has read them all no longer has it.
	s := sim.New(6, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(450).Fail(0, 20, 22)
	x, y := s.Sensors[0].X+100, s.Sensors[0].Y-100
	inFolder(t, "sensors.csv", string(s.SensorsCSV()), "more.csv", fmt.Sprintf("%svirtual,%v,%v,false\n", s.SensorsCSV(), x, y), "readings.csv", string(s.CSV()))
	const flags = " --readings readings.csv --level 0.8 --method kriging"
	status, filled, errs := invoke(t, "impute --sensors more.csv --format long --out -"+flags, "")
	if status != 0 {
		t.Fatal(errs)
	}
	for row, timeFlag := range map[int]string{21: " --time 2026-01-01T21:30:00Z", 449: ""} {
		_, out, errs := invoke(t, fmt.Sprintf("estimate --sensors sensors.csv --format csv --x %v --y %v", x, y)+flags+timeFlag, "")
		step := s.Rows[row].Time.Format(time.RFC3339)
		_, estimate, found := strings.Cut(out, fmt.Sprintf("\n%s,%v,%v,", step, x, y))
		if !found || !strings.Contains(filled, step+",virtual,"+estimate) {
			t.Errorf("impute gives the virtual sensor something other than this:\n%s%s", out, errs)
		}
	}
}

// The daemons here are mocks that repeat the request, or refuse it. The real routes are tested in pipeline.
func TestEstimateAndGridReportMistakes(t *testing.T) {
	serve := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return " --url " + server.URL
	}
	echo := serve(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Ekmcd-Cells-Elsewhere", "7")
		_, _ = fmt.Fprintf(w, "%q", r.URL.RequestURI())
	})
	refusing := serve(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "far outside", http.StatusUnprocessableEntity)
	})
	inFolder(t, "sensors.csv", threeSensors, "readings.csv", "time,a,b,c\n2026-01-01T00:00Z,,,\n2026-01-01T01:00Z,1,2,3\n2026-01-01T02:00Z,2,3,4\n")
	const files = " --sensors sensors.csv --readings readings.csv"
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"estimate --lat 1 --lon -2 --site elevation=3 --network air" + echo, 0, "/estimate?lat=1&lon=-2&network=air&site.elevation=3"},
		{"grid --size 9" + echo, 0, "7 cells have no estimate"},
		{"grid" + refusing, exitFailure, "ekmcd: far outside\n"},
		{"grid" + serve(http.NotFound), exitFailure, "is an older one"},
		{"grid --level 0.5" + echo, exitUsage, "--level applies only with --sensors and --readings"},
		{"grid --size 201 --sensors absent.csv --readings absent.csv", exitUsage, "from 1 to 200"},
		{"grid --network air" + files, exitUsage, "none of the others"},
		{"grid --size 2" + files, 0, `"type":"FeatureCollection"`},
		{"grid --out readings.csv" + files, exitFailure, "also an input"},
		{"grid --time 2026-01-02" + files, exitFailure, "out of reach: readings.csv has readings from"},
		{"grid --time 2026-01-01" + files, exitFailure, "no sensor has a sound reading"},
		{"estimate" + files, exitUsage, "lat x"},
		{"estimate --x 1 --y 2" + files, exitUsage, "positions as lon and lat"},
	} {
		if status, out, errs := invoke(t, c.args, ""); status != c.status || !strings.Contains(out+errs, c.says) {
			t.Errorf("ekmcd %s: status %d and %q, want %d and %q", c.args, status, out+errs, c.status, c.says)
		}
	}
}
