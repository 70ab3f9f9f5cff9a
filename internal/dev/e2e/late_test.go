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

	db, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: s.influx.URL, Token: testserver.Token, Bucket: testserver.Bucket, Timeout: time.Minute})
	check(t, err)
	defer db.Close()
	whole := storage.Point{Measurement: "air", Sensor: "s00", Time: past.Rows[0].Time, Value: 600, Method: "measured"}
	check(t, db.Write(t.Context(), []storage.Point{whole})) // as backfill does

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
