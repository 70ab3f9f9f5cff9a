package e2e

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

func TestARepeatReplacesNoValueThatWasStoredBesideTheDaemon(t *testing.T) {
	t.Parallel()
	history, rest := hourly(3, 40, 1).Split(10)
	past, live := rest.Split(10)
	s := newSite(t)
	s.addNetwork("air", history, `method = "idw"`, `aggregate = "sum"`)
	s.start()
	s.publish("air", live)
	s.points("air", live)

	whole := storage.Point{Measurement: "air", Sensor: "s00", Time: past.Rows[0].Time, Value: 600, Method: "measured"}
	s.store(whole)

	s.publish("air", sim.Series{Sensors: past.Sensors, Rows: past.Rows[:1]})
	s.awaitMetric(`ekmcd_refused_total{network="air",reason="too_late"} 1`)
	s.await("a reading for an empty step is stored", "s02", whole.Time, func(p storage.Point) bool { return p.Value == past.Rows[0].Values[2] })
	s.signal(syscall.SIGTERM)
	if !slices.ContainsFunc(s.influx.Points("air"), func(p storage.Point) bool { return p.Value == whole.Value }) {
		t.Error("the stored value was replaced")
	}
	if aside := s.influx.Points("air_aside"); len(aside) != 1 || aside[0].Value != past.Rows[0].Values[0] {
		t.Errorf("aside: %+v", aside)
	}
}

func TestAFirstHistoryTakesTheSeriesBeforeWhatIsAside(t *testing.T) {
	t.Parallel()
	past := hourly(3, 10, 1)
	s := newSite(t)
	s.write("sensors.csv", past.SensorsCSV())
	s.write("config.toml", []byte(s.config+"[[network]]\nname = 'air'\nsubjects = ['in']\nsensors = 'sensors.csv'\nstep = '1h'\n"))
	whole := storage.Point{Measurement: "air", Sensor: "s00", Time: past.Rows[0].Time, Value: 600, Method: "measured"}
	part := whole
	part.Measurement, part.Value = "air_aside", 100
	s.store(whole, part)
	s.start()

	// If the history had the part, a stream with the same part would seem to agree with storage, and replace the whole.
	past.Rows[0].Values[0] = part.Value
	s.publish("air", past)
	if got := s.points("air", past)[0]; got.Value != whole.Value {
		t.Errorf("the stored value became %+v", got)
	}
}

// store writes points as backfill does.
func (s *site) store(points ...storage.Point) {
	s.t.Helper()
	db, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: s.influx.URL, Token: testserver.Token, Bucket: testserver.Bucket, Timeout: time.Minute})
	check(s.t, err)
	defer db.Close()
	check(s.t, db.Write(s.t.Context(), points))
}
