package measurement

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

var start = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

func TestHowFarBackReadingsAreFetched(t *testing.T) {
	server := testserver.StartInfluxDB(t)
	lines := "m,id=a v=-1 1000\n" // from a clock that was not set
	for day := range 100 {
		lines += fmt.Sprintf("m,id=a v=%d %d\nm,id=b v=%[1]d %[2]d\n", day, start.AddDate(0, 0, day).UnixNano())
	}
	server.Write(testserver.Bucket, lines)
	db, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: server.URL, Token: testserver.Token, Bucket: testserver.Bucket})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	s, err := Open(t.Context(), db, testserver.Bucket, Names{Measurement: "m"})
	if err != nil {
		t.Fatal(err)
	}
	now := start.AddDate(3, 0, 0)
	for _, c := range []struct {
		from         time.Time
		enough, want int
	}{{time.Time{}, 1000, 200}, {time.Time{}, 21, 22}, {start.AddDate(0, 0, 10), 21, 180}} {
		got, err := s.readings(t.Context(), c.from, now, c.enough, 1000)
		byTime := func(a, b sensor.Reading) int { return a.Time.Compare(b.Time) }
		if err != nil || len(got) != c.want || got[len(got)-1].Value != 99 || !slices.IsSortedFunc(got, byTime) {
			t.Errorf("%+v: %d readings, %v", c, len(got), err)
		}
	}
	if _, err := s.readings(t.Context(), start, now, 10, 150); err == nil || !strings.Contains(err.Error(), "more than 150 readings in that range") {
		t.Errorf("past the limit: %v", err)
	}
}

func TestTheStepOfReadingsThatAreOnNoGrid(t *testing.T) {
	for _, c := range []struct{ period, apart, want time.Duration }{
		{time.Hour, 0, 0},
		{7 * time.Minute, 0, 0},
		{time.Hour, 30 * time.Minute, time.Hour},
		{145 * time.Second, 13 * time.Second, 3 * time.Minute},
		{602 * time.Second, 1234 * time.Millisecond, 10 * time.Minute},
		{7 * 24 * time.Hour, 5 * time.Hour, 7 * 24 * time.Hour},
	} {
		d := Data{Sensors: []sensor.Sensor{{ID: "a"}, {ID: "b"}}}
		for n := range 40 {
			d.Readings = append(d.Readings, sensor.Reading{
				Sensor: d.Sensors[n%2].ID, Value: 1, Time: start.Add(time.Duration(n/2)*c.period + time.Duration(n%2)*c.apart),
			})
		}
		if got := d.Step(table.Options{}); got != c.want {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
