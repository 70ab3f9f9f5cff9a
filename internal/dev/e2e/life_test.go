package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
)

// awaitFields waits until a sensor's point has the given imputed, suspect, count and estimated_share.
func (s *site) awaitFields(measurement, sensor string, at time.Time, want string) {
	s.t.Helper()
	q := fmt.Sprintf(`SELECT imputed, suspect, "count", estimated_share FROM %s WHERE sensor = '%s' AND time = %d`, measurement, sensor, at.UnixNano())
	testserver.Eventually(s.t, q+" gives "+want, func() bool {
		rows := s.influx.Query(q)
		return len(rows) == 1 && strings.HasSuffix(string(rows[0]), `",`+want+"]")
	})
}

func TestAReloadBringsALifeAndACadence(t *testing.T) {
	t.Parallel()
	const perHour, retiredAt, shortAt = 4, 8, 10
	history, truth := sim.New(4, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour/perHour, 1).Take(30 * perHour).Split(10 * perHour)
	hour := func(h int) time.Time { return truth.Rows[h*perHour].Time }
	given := truth.Fail(0, shortAt*perHour+1, (shortAt+1)*perHour).Fail(1, (retiredAt-1)*perHour, len(truth.Rows))
	s := newSite(t)
	s.addNetwork("air", history, `method = "idw"`, `aggregate = "sum"`, "detect_faults = false")
	s.start()
	s.publish("air", rows(given, 0, 5*perHour))
	s.awaitFields("air", "s00", hour(1), "false,false,4,0")

	list := strings.Split(strings.TrimSpace(string(truth.SensorsCSV())), "\n")
	list[0] += ",Reporting interval (min),End date"
	list[1] += ",15"
	list[2] += ",," + hour(retiredAt).Format(time.RFC3339)
	s.write("air-sensors.csv", []byte(strings.Join(append(list, "new,0,0"+strings.Repeat(",", strings.Count(list[0], ",")-2)), "\n")))
	check(t, s.daemon.Process.Signal(syscall.SIGHUP))
	s.awaitMetric(`ekmcd_sensors{network="air"} 5`)
	s.publish("air", rows(given, 5*perHour, len(given.Rows)))
	s.awaitFields("air", "s00", hour(shortAt), "true,false,1,0.75")
	s.awaitFields("air", "s01", hour(retiredAt-1), "true,false,0,1")
	s.awaitMetric(`ekmcd_steps_incomplete_total{network="air"} 1`)
	s.awaitMetric(`ekmcd_sensors_dark{network="air"} 1`) // the new one, which has never reported

	s.signal(syscall.SIGKILL)
	s.start()
	s.publish("air", rows(truth, shortAt*perHour, (shortAt+1)*perHour).Fail(1, 0, perHour))
	s.awaitFields("air", "s00", hour(shortAt), "false,false,4,0")
	if after := s.influx.Query(fmt.Sprintf(`SELECT value FROM air WHERE sensor = 's01' AND time >= %d`, hour(retiredAt).UnixNano())); len(after) > 0 {
		t.Errorf("a retired sensor has the points %s", after)
	}
}

func TestASuspectReadingIsStoredAside(t *testing.T) {
	t.Parallel()
	const row = 10
	history, live := hourly(8, 320, 1).Split(300)
	live.Rows[row].Values = slices.Clone(live.Rows[row].Values)
	live.Rows[row].Values[0] += 20
	s := newSite(t)
	s.addNetwork("air", history, noRetraining, "replace_suspect = true")
	s.start()
	s.publish("air", live)
	s.awaitFields("air", "s00", live.Rows[row].Time, "true,true,0,1")
	s.awaitFields("air_aside", "s00", live.Rows[row].Time, "false,true,1,0")
}
