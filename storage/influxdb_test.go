package storage_test

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
	"ekmcd/window"
)

func TestMain(m *testing.M) {
	if _, err := testserver.Influxd(); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

var start = time.Date(2014, 5, 1, 0, 30, 0, 0, time.UTC)

func measured(measurement, sensor string, hour int, v float64) storage.Point {
	return storage.Point{
		Measurement: measurement, Sensor: sensor, Time: start.Add(time.Duration(hour) * time.Hour),
		Value: v, Lower: v, Upper: v, Expected: v, Method: "measured",
	}
}

func estimated(measurement, sensor string, hour int, v float64) storage.Point {
	p := measured(measurement, sensor, hour, v)
	p.Lower, p.Upper, p.Imputed, p.Method = v-1, v+1, true, "ekmc"
	return p
}

func client(t *testing.T, url, token, bucket string) *storage.InfluxDB {
	db, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: url, Token: token, Bucket: bucket})
	check(t, err)
	return db
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func rejected(t *testing.T, err error, want int) {
	t.Helper()
	if r, ok := errors.AsType[*storage.RejectedError](err); !ok || r.Points != want {
		t.Errorf("got %v, want %d points rejected", err, want)
	}
}

func TestWrite(t *testing.T) {
	server := testserver.StartInfluxDB(t, "max-body-size = 2000")
	db := client(t, server.URL, testserver.Token, testserver.Bucket)

	t.Run("names stay text", func(t *testing.T) {
		const name = `pm 2.5, "fine"`
		want := []storage.Point{measured(name, `001 a,b="c"`, 0, 21), estimated(name, `é\x`, 0, 1e21)}
		check(t, db.Write(t.Context(), want))
		same(t, server.Points(name), want)
	})
	t.Run("the share estimated adds up", func(t *testing.T) {
		estimate, reading := estimated("shares", "a", 0, 1), measured("shares", "a", 0, 1)
		estimate.EstimatedShare, reading.Count = 1, 6
		later := estimate
		later.Time = later.Time.Add(time.Hour)
		// The reading replaces the estimate, and the point whose count is unknown leaves the reading's.
		check(t, db.Write(t.Context(), []storage.Point{estimate, later, reading, measured("shares", "a", 0, 1)}))
		same(t, string(server.Query(`SELECT mean(estimated_share), sum("count") FROM shares`)[0]), `["1970-01-01T00:00:00Z",0.5,6]`)
	})
	t.Run("a body too large is halved in order", func(t *testing.T) {
		var points []storage.Point
		for i := range 200 {
			points = append(points, estimated("large", "a", i%100, float64(i)))
		}
		points[150] = measured("large", "a", 50, 7)
		check(t, db.Write(t.Context(), points))
		same(t, server.Points("large"), points[100:])
	})
	t.Run("what cannot be encoded costs only itself", func(t *testing.T) {
		points := []storage.Point{measured("odd", "a", 0, math.NaN()), measured("odd", "b\n", 0, 1), measured("odd", `c\`, 0, 1), measured("odd", "d", 0, 1)}
		rejected(t, db.Write(t.Context(), points), 3)
		same(t, server.Points("odd"), points[3:])
	})
	t.Run("a partial write is counted", func(t *testing.T) {
		server.Query("CREATE DATABASE brief WITH DURATION 1d")
		recent := measured("m", "a", 0, 1)
		recent.Time = time.Now()
		points := []storage.Point{measured("m", "a", 0, 1), measured("m", "b", 0, 1), recent}
		rejected(t, client(t, server.URL, testserver.Token, "brief").Write(t.Context(), points), 2)
		same(t, len(server.Query("SELECT value FROM brief..m")), 1)
	})

	for cause, db := range map[string]*storage.InfluxDB{
		"refuses the token":        client(t, server.URL, "admin:wrong", testserver.Bucket),
		"no such bucket: 404":      client(t, server.URL, testserver.Token, "absent"),
		"no such bucket: 500":      client(t, server.URL, testserver.Token, testserver.Bucket+"/absent"),
		"InfluxDB does not answer": client(t, "http://"+testserver.FreeAddress(t), "", testserver.Bucket),
	} {
		err := db.Write(t.Context(), []storage.Point{measured("m", "a", 0, 1)})
		if _, ok := errors.AsType[*storage.UnavailableError](err); !ok || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an UnavailableError that says %q", err, cause)
		}
	}
}

func TestMeasured(t *testing.T) {
	server := testserver.StartInfluxDB(t, "max-row-limit = 100")
	db := client(t, server.URL, testserver.Token, testserver.Bucket)
	const name, aside = `pm "2.5"`, "aside"

	// More than a page, in two measurements, with a long hole and with estimates at the end.
	var all, want []storage.Point
	for step := range 1100 {
		hour := step + step/1000*9000
		for s := range 100 {
			p := measured([]string{name, aside}[s/99], fmt.Sprintf("%03d", s), hour, float64(step*s)/8)
			all = append(all, p)
			if step >= 50 {
				want = append(want, storage.Point{Sensor: p.Sensor, Time: p.Time, Value: p.Value})
			}
		}
		all = append(all, estimated(name, "dark", hour+5, 1))
	}
	check(t, db.Write(t.Context(), all))

	grid := window.Grid{Step: time.Hour, Offset: 30 * time.Minute}
	var got []storage.Point
	for p, err := range db.Measured(t.Context(), grid, 1050, name, aside) {
		check(t, err)
		got = append(got, p)
	}
	byTime := func(p, q storage.Point) int { return p.Time.Compare(q.Time) }
	same(t, slices.IsSortedFunc(got, byTime), true)
	slices.SortFunc(got, func(p, q storage.Point) int { return cmp.Or(byTime(p, q), cmp.Compare(p.Sensor, q.Sensor)) })
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %d points, which are not the %d measured in the newest steps", len(got), len(want))
	}

	for p, err := range db.Measured(t.Context(), grid, 10, "empty") {
		t.Errorf("an empty measurement gave %v, %v", p, err)
	}
	var errs []error
	for _, err := range client(t, server.URL, testserver.Token, "absent").Measured(t.Context(), grid, 10, name) {
		errs = append(errs, err)
	}
	same(t, errs, []error{storage.QueryError("database not found: absent")})
}

func TestBadURL(t *testing.T) {
	for _, url := range []string{"", "10.0.0.1:8086", "host:8086", "ftp://host", "http://"} {
		if _, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: url}); err == nil {
			t.Errorf("%q was taken", url)
		}
	}
}
