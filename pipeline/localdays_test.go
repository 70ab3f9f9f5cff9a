package pipeline

import (
	"fmt"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/engine"
	"ekmcd/storage"
	"ekmcd/window"
)

func TestLocalDaysAcrossAClockChangeAndARestart(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	check(t, err)
	midnight := func(day int) time.Time { return time.Date(2014, time.October, day, 0, 0, 0, 0, berlin) }
	all := sim.New(4, midnight(23).UTC(), time.Hour, 1).Take(8 * 24) // the clocks go back on the 26th
	for _, row := range all.Rows {
		for i := range row.Values {
			row.Values[i] = 1
		}
	}
	h, db := newHarness(t, all.Sensors), testserver.StartInfluxDB(t)
	h.useInfluxDB(db)
	s := &h.config.Networks[0].Settings
	*s = engine.Defaults("air", 24*time.Hour)
	s.Grid, s.Aggregate, s.Lateness, s.DetectFaults = s.Grid.In(berlin), window.Sum, time.Hour, false
	runUntil := func(from, to, closedDay int) {
		h.start()
		h.publish(sim.Series{Sensors: all.Sensors, Rows: all.Rows[from:to]})
		h.awaitPage("/metrics", fmt.Sprintf(`ekmcd_step_timestamp_seconds{network="air"} %g`, float64(midnight(closedDay).Unix())))
	}
	runUntil(0, 3*24+12, 25) // noon of the long day
	h.stop()
	runUntil(3*24+12, len(all.Rows), 29)
	h.stop()

	client, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: db.URL, Token: testserver.Token, Bucket: testserver.Bucket})
	check(t, err)
	hours := map[int]float64{}
	for p, err := range client.Measured(t.Context(), s.Grid, 5, "air") {
		check(t, err)
		day := p.Time.In(berlin).Day()
		if !p.Time.Equal(midnight(day)) {
			t.Errorf("a point is at %v", p.Time.In(berlin))
		}
		hours[day] += p.Value / 4
	}
	for day := 26; day <= 29; day++ {
		if want := midnight(day + 1).Sub(midnight(day)).Hours(); hours[day] != want || len(hours) != 5 {
			t.Errorf("day %d should have %v hours, and be one of 5: %v", day, want, hours)
		}
	}

	const otherGrid = "another step or offset"
	if h.logged(otherGrid) > 0 {
		t.Error("the restart did not use the checkpoint")
	}
	s.Grid = s.Grid.In(time.UTC)
	h.start()
	h.awaitLog(otherGrid)
}
