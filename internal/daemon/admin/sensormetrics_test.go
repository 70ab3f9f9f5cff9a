package admin

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

func TestOnlySoManySensorsAreNamedInTheMetrics(t *testing.T) {
	step, n := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), NewReporter("air", "", window.Grid{Step: time.Hour}, slog.Default())
	var sensors []engine.SensorStatus
	for i := range 300 {
		sensors = append(sensors,
			engine.SensorStatus{ID: "d" + strconv.Itoa(i), State: engine.Dark, DarkSince: step.Add(-time.Duration(i) * time.Hour)},
			engine.SensorStatus{ID: "s" + strconv.Itoa(i), State: engine.Suspect})
	}
	n.Status.Update(step, append(sensors, engine.SensorStatus{ID: "v", State: engine.Virtual}), sensor.Sensor{})
	page := httptest.NewRecorder()
	(&Server{Networks: []*Reporter{n}}).routes(http.NotFoundHandler()).ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	for line, want := range map[string]int{
		`ekmcd_sensor_dark_steps{`:                                  maxNamedSensors,
		`ekmcd_sensor_suspect{`:                                     maxNamedSensors,
		`ekmcd_sensor_dark_steps{network="air",sensor="d299"} 300`:  1,
		`ekmcd_sensor_dark_steps{network="air",sensor="d49"}`:       0,
		`ekmcd_sensors_by_state{network="air",state="dark"} 300`:    1,
		`ekmcd_sensors_by_state{network="air",state="reporting"} 0`: 1,
		`ekmcd_sensors_by_state{network="air",state="virtual"} 1`:   1,
	} {
		if got := strings.Count(page.Body.String(), line); got != want {
			t.Errorf("%d lines have %s, want %d", got, line, want)
		}
	}
}
