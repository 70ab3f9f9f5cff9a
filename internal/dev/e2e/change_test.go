package e2e

import (
	"math"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

func rows(s sim.Series, from, to int) sim.Series {
	s.Rows = s.Rows[from:to]
	return s
}

func imputed(p storage.Point) bool { return p.Imputed }

func TestEstimatesAreSettledAndReplaced(t *testing.T) {
	t.Parallel()
	history, truth := hourly(6, 240, 5).Split(200)
	given := truth.Fail(0, 5, 16).Fail(1, 8, 9)
	s := newSite(t)
	s.addNetwork("air", history, noRetraining)
	s.start()

	s.publish("air", rows(given, 0, 16))
	live := s.await("the gap has a live estimate", truth.Sensors[0].ID, truth.Rows[11].Time, imputed)
	s.publish("air", rows(given, 16, 30))
	settled := s.await("it is settled", live.Sensor, live.Time, func(p storage.Point) bool { return !cmp.Equal(p, live) })
	if !settled.Imputed || settled.Value == live.Value || math.Abs(settled.Value-truth.Rows[11].Values[0]) > 1 {
		t.Errorf("%+v was settled as %+v; the truth is %v", live, settled, truth.Rows[11].Values[0])
	}

	estimate := s.await("the dropout has an estimate", truth.Sensors[1].ID, truth.Rows[8].Time, imputed)
	s.publish("air", rows(truth, 8, 9).Fail(0, 0, 1))
	got := s.await("the late reading is stored", estimate.Sensor, estimate.Time, func(p storage.Point) bool { return !p.Imputed })
	v := truth.Rows[8].Values[1]
	want := storage.Point{Measurement: "air", Sensor: estimate.Sensor, Time: estimate.Time, Value: v, Lower: v, Upper: v, Expected: v, Method: "measured"}
	if !cmp.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	s.points("air", rows(truth, 0, 30)) // still one for each sensor and step
}

func TestASensorAddedByAHangupMovesFromKrigingToEKMC(t *testing.T) {
	t.Parallel()
	const added, retired = 7, 6
	history, truth := hourly(8, 380, 6).Split(200)
	given := truth.Fail(added, 0, 30).Fail(added, 170, 180)
	history = history.Fail(added, 0, 200)
	history.Sensors = history.Sensors[:added]
	for i := range history.Rows {
		history.Rows[i].Values = history.Rows[i].Values[:added]
	}
	s := newSite(t)
	s.config = strings.Replace(s.config, `checkpoint_every = "1s"`, `checkpoint_every = "1h"`, 1)
	s.addNetwork("air", history, "ignore_unlisted = true")
	s.start()
	s.publish("air", rows(given, 0, 20))
	s.awaitMetric(`ekmcd_readings_accepted_total{network="air"} 140`) // which closes row 17

	listed := sim.Series{Sensors: slices.Delete(slices.Clone(truth.Sensors), retired, retired+1)}
	listed.Sensors = append(listed.Sensors, sensor.Sensor{ID: "virtual"})
	s.write("air-sensors.csv", listed.SensorsCSV())
	check(t, s.daemon.Process.Signal(syscall.SIGHUP))
	s.awaitMetric(`ekmcd_sensors{network="air"} 8`)
	// Without the reload's checkpoint, the replay would add the sensor at row 0.
	s.signal(syscall.SIGKILL)
	s.start()
	s.publish("air", rows(given, 20, 180))
	s.await("the last gap has estimates", truth.Sensors[added].ID, truth.Rows[175].Time, imputed)

	methods := map[string][]string{}
	for _, p := range s.influx.Points("air") {
		if p.Time.Before(truth.Rows[176].Time) {
			methods[p.Sensor] = append(methods[p.Sensor], p.Method)
		}
	}
	want := slices.Concat(slices.Repeat([]string{"kriging"}, 12), slices.Repeat([]string{"measured"}, 140), slices.Repeat([]string{"ekmc"}, 6))
	if got := methods[truth.Sensors[added].ID]; !slices.Equal(got, want) {
		t.Errorf("from row 18 on, the new sensor has %v", got)
	}
	if got := len(methods[truth.Sensors[retired].ID]); got != 20 {
		t.Errorf("the retired sensor has %d points for its 20 readings", got)
	}
}
