package storage_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

func TestOldestFindsEachSensorsFirstValue(t *testing.T) {
	server, now := testserver.StartInfluxDB(t), time.Now().UTC().Truncate(time.Hour)
	at := func(sensor string, daysAgo int) storage.Point {
		return storage.Point{Measurement: "m", Sensor: sensor, Time: now.AddDate(0, 0, -daysAgo), Method: "measured"}
	}
	estimate := at("b", 20)
	estimate.Imputed = true
	check(t, client(t, server.URL, testserver.Token, testserver.Bucket).Write(t.Context(),
		[]storage.Point{at("a", 900), at("a", 25), at("a", 2), estimate, at("b", 10), at("b", 1)}))

	for url, want := range map[string][]storage.Point{
		server.URL: {at("a", 900), at("b", 10)},
		server.Proxy(testserver.LimitRange(http.StatusBadRequest)): {at("a", 25), at("b", 10)},
	} {
		selection := storage.Selection{Measurement: "m", Tag: "sensor", Field: "value", Measured: true}
		got, err := client(t, url, testserver.Token, testserver.Bucket).Oldest(t.Context(), selection, now.AddDate(0, 0, -30))
		check(t, err)
		for _, w := range want {
			if i := slices.IndexFunc(got, func(p storage.Point) bool { return p.Sensor == w.Sensor }); i < 0 || !got[i].Time.Equal(w.Time) {
				t.Errorf("got %+v, want the first of %s at %v", got, w.Sensor, w.Time)
			}
		}
	}
}
