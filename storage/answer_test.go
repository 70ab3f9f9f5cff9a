package storage_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
	"ekmcd/window"
)

// The answers of proxies, InfluxDB 2 and 3 and the hosted services are mocked here, in front of a real InfluxDB 1.8.

// linesOf returns the lines of a write, and leaves the request as it was.
func linesOf(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if unpacked, err := gzip.NewReader(bytes.NewReader(body)); err == nil {
		body, _ = io.ReadAll(unpacked)
	}
	return string(body)
}

func respond(w http.ResponseWriter, status int, body string) bool {
	w.WriteHeader(status)
	fmt.Fprint(w, body)
	return true
}

// grid returns the points of four sensors for some hours, by time and then by sensor.
func grid(measurement string, hours int) (points []storage.Point) {
	for i := range 4 * hours {
		points = append(points, measured(measurement, strconv.Itoa(i%4), i/4, float64(i)))
	}
	return points
}

func TestOnlyAnAcknowledgementIsASuccess(t *testing.T) {
	server := testserver.StartInfluxDB(t)
	for _, c := range []struct {
		status     int
		body, says string
	}{
		{200, "<html>Sign in</html>", "a web page"},
		{200, "", "does not confirm"},
		{200, `{"message":"quota\nexceeded"}`, "quota exceeded"},
		{202, "queued", "queued"},
		{301, "", "/login"}, {302, "", "/login"}, {303, "", "/login"}, {307, "", "/login"}, {308, "", "/login"},
		{400, "Please provide either orgID or org", "orgID"},
		{400, "unable to parse authentication credentials", "credentials"},
		{403, `{"code":"forbidden","message":"insufficient permissions for write"}`, "refuses the token"},
		{422, "", "422"},
		{429, "", "429"},
		{503, "points beyond retention policy", "503"},
	} {
		db := client(t, server.Proxy(func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/login" {
				return respond(w, http.StatusNoContent, "")
			}
			if c.status/100 == 3 {
				w.Header().Set("Location", "/login?secret=1")
			}
			w.Header().Set("Retry-After", "7")
			return respond(w, c.status, c.body)
		}), testserver.Token, testserver.Bucket)
		err := db.Write(t.Context(), grid("m", 20))
		u, ok := errors.AsType[*storage.UnavailableError](err)
		if !ok || u.RetryAfter != 7*time.Second || u.TooSlow() || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "secret") {
			t.Errorf("a write that gets %d %q: %#v", c.status, c.body, err)
		}
		refused, err := db.TryReading(t.Context(), func() error { _, err := db.MeasuredThrough(t.Context(), "m"); return err })
		if err == nil || refused && c.status != http.StatusBadRequest {
			t.Errorf("a query that gets %d %q: refused is %v, and the error %v", c.status, c.body, refused, err)
		}
	}
}

func TestAServerThatHasMovedIsFollowed(t *testing.T) {
	server := testserver.StartInfluxDB(t)
	db := client(t, server.Proxy(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, server.URL+r.URL.RequestURI(), http.StatusPermanentRedirect)
		return true
	}), testserver.Token, testserver.Bucket)
	check(t, db.Write(t.Context(), grid("m", 20)))
	same(t, server.Points("m"), grid("m", 20))
}

func TestARefusedPointCostsOnlyItself(t *testing.T) {
	server := testserver.StartInfluxDB(t)
	const hours, firstKept = 200, 150
	isOdd := func(line string) bool { return strings.Contains(line, " value=613,") }
	isOld := func(line string) bool {
		nanos, _ := strconv.ParseInt(strings.Fields(line)[2], 10, 64)
		return time.Unix(0, nanos).Before(start.Add(firstKept * time.Hour))
	}
	for n, c := range []struct {
		status  int
		message string
		refuses func(line string) bool
	}{
		{400, "unable to parse 'm,sensor=outside\\ retention': invalid field format", isOdd},
		{400, "partial write of line protocol occurred", isOdd},
		{422, "failure writing points to database: field type conflict", isOdd},
		{400, "no data written, errors encountered on line(s): line 1: timestamp is outside of the retention period", isOld},
		{422, "failure writing points to database: points beyond retention policy", isOld},
		{403, "dml handler error: data in table m is outside of the retention period", isOld},
	} {
		var requests atomic.Int32
		db := client(t, server.Proxy(func(w http.ResponseWriter, r *http.Request) bool {
			requests.Add(1)
			return slices.ContainsFunc(slices.Collect(strings.Lines(linesOf(r))), c.refuses) && respond(w, c.status, fmt.Sprintf(`{"message":%q}`, c.message))
		}), testserver.Token, testserver.Bucket)
		name := fmt.Sprint("m", n)
		want := slices.Delete(grid(name, hours), 613, 614)
		if strings.Contains(c.message, " retention p") {
			want = grid(name, hours)[4*firstKept:]
		}
		rejected(t, db.Write(t.Context(), grid(name, hours)), 4*hours-len(want))
		same(t, server.Points(name), want)
		if requests.Load() > 30 {
			t.Errorf("%q took %d requests", c.message, requests.Load())
		}
	}
}

func TestAServerWithoutGzipGetsPlainText(t *testing.T) {
	server := testserver.StartInfluxDB(t)
	for _, status := range []int{0, 400, 415} {
		var compressed atomic.Int32
		db := client(t, server.Proxy(func(w http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Content-Encoding") == "" {
				return false
			}
			compressed.Add(1)
			r.Header.Del("Content-Encoding") // with status 0, InfluxDB takes the compressed bytes for lines
			return status != 0 && respond(w, status, "")
		}), testserver.Token, testserver.Bucket)
		points := grid(fmt.Sprint("m", status), 200)
		check(t, db.Write(t.Context(), points[:400]))
		check(t, db.Write(t.Context(), points[400:]))
		same(t, server.Points(points[0].Measurement), points)
		same(t, compressed.Load(), 1)
	}
}

func TestReadsWorkWhereOnlyShortRangesDo(t *testing.T) {
	server := testserver.StartInfluxDB(t)
	// Ten days, a silence of thirty, and ten more days that ended about ten days ago.
	points, first := grid("m", 480), time.Now().UTC().Truncate(time.Hour).Add(-60*24*time.Hour)
	var want []storage.Point
	for i := range points {
		hour := i/4 + i/4/240*720
		points[i].Time = first.Add(time.Duration(hour) * time.Hour)
		want = append(want, storage.Point{Sensor: points[i].Sensor, Time: points[i].Time, Value: points[i].Value})
	}
	check(t, client(t, server.URL, testserver.Token, testserver.Bucket).Write(t.Context(), points))

	for name, limit := range map[string]testserver.Intercept{
		"Core, with 200": testserver.LimitRange(200), "Core, with 400": testserver.LimitRange(400), "Core, with 500": testserver.LimitRange(500),
		"a link that breaks off long answers": func(w http.ResponseWriter, r *http.Request) bool {
			if !testserver.Spans(r, 20*time.Hour) {
				return false
			}
			w.Header().Set("Content-Length", "1000")
			return respond(w, http.StatusOK, `{"results":[{"statement_id":0}]}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			db := client(t, server.Proxy(limit), testserver.Token, testserver.Bucket)
			var history []storage.Point
			for p, err := range db.Measured(t.Context(), window.Grid{Step: time.Hour}, 400, "m") {
				check(t, err)
				history = append(history, p)
			}
			same(t, history, want[4*80:])

			read, err := db.Read(t.Context(), storage.Selection{Measurement: "m", Tag: "sensor", Field: "value"}, first, time.Now())
			check(t, err)
			same(t, read, want)

			through, err := db.MeasuredThrough(t.Context(), "m")
			check(t, err)
			estimates := append(slices.Clone(points), measured("m", "0", 0, 1))
			for i := range estimates {
				estimates[i].Imputed = true
			}
			kept, err := db.Spare(t.Context(), estimates, through)
			check(t, err)
			same(t, kept, estimates[len(points):])
		})
	}
}

func TestAFailedHandshakeIsNoSlowLink(t *testing.T) {
	untrusted, plain := httptest.NewTLSServer(http.NotFoundHandler()), httptest.NewServer(http.NotFoundHandler())
	defer untrusted.Close()
	defer plain.Close()
	for _, url := range []string{untrusted.URL, strings.Replace(plain.URL, "http:", "https:", 1)} {
		err := client(t, url, testserver.Token, testserver.Bucket).Write(t.Context(), grid("m", 1))
		if u, ok := errors.AsType[*storage.UnavailableError](err); !ok || u.TooSlow() {
			t.Errorf("a write to %s: %#v", url, err)
		}
	}
}
