//go:build victoriametrics

package pipeline

import (
	"encoding/json"
	"net/url"
	"os/exec"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
)

// VictoriaMetrics takes InfluxDB's writes, and has no InfluxQL. The test needs victoria-metrics in the PATH.
func TestPointsReachVictoriaMetrics(t *testing.T) {
	address := testserver.FreeAddress(t)
	server := exec.CommandContext(t.Context(), "victoria-metrics", "-httpListenAddr", address, "-storageDataPath", t.TempDir())
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the context has killed it
	testserver.Eventually(t, "VictoriaMetrics answers", func() bool {
		_, body := testserver.Get(t, "http://"+address+"/health")
		return body == "OK"
	})

	const steps, stored = 50, 48
	s := sim.New(4, time.Now().UTC().Truncate(time.Hour).Add(-2*steps*time.Hour), time.Hour, 1).Take(steps)
	h := newHarness(t, s.Sensors)
	h.config.InfluxDB.URL = "http://" + address
	h.start()
	h.publish(s.Fail(0, 20, 25))
	h.awaitEnd(s)
	h.awaitProblem(status.NoHistory, "no InfluxQL")

	export := func(metric string) (values []float64) {
		testserver.Eventually(t, metric+" is whole", func() bool {
			testserver.Get(t, "http://"+address+"/internal/force_flush")
			_, body := testserver.Get(t, "http://"+address+"/api/v1/export?"+url.Values{"match[]": {metric}}.Encode())
			var series struct{ Values []float64 }
			_ = json.Unmarshal([]byte(body), &series) // it is empty until the points are visible
			values = series.Values
			return len(values) >= stored
		})
		return values
	}
	for step, got := range export(`air_value{sensor="s01"}`) {
		if want := s.Rows[step].Values[1]; float32(got) != float32(want) { // the server keeps about 12 digits
			t.Errorf("step %d is %v, want %v", step, got, want)
		}
	}
	if !slices.Contains(export(`air_imputed{sensor="s00"}`), 1) {
		t.Error("no estimate arrived")
	}
}
