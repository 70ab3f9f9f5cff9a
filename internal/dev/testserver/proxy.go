package testserver

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strconv"
	"time"
)

// An Intercept sees a request before InfluxDB does, and returns true if it has answered it.
type Intercept func(http.ResponseWriter, *http.Request) bool

// Proxy starts a proxy in front of the server, and returns its URL.
func (db *InfluxDB) Proxy(intercept Intercept) string {
	db.t.Helper()
	target, err := url.Parse(db.URL)
	must(db.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	db.t.Cleanup(server.Close)
	return server.URL
}

var queryRange = regexp.MustCompile(`time >= (-?\d+) AND time < (-?\d+)`)

// Spans reports whether a request is a query over more than a length of time, or without bounds.
func Spans(r *http.Request, length time.Duration) bool {
	bounds := queryRange.FindStringSubmatch(r.URL.Query().Get("q"))
	if bounds == nil {
		return r.URL.Path == "/query"
	}
	from, _ := strconv.ParseInt(bounds[1], 10, 64)
	to, _ := strconv.ParseInt(bounds[2], 10, 64)
	return time.Unix(0, to).Sub(time.Unix(0, from)) > length
}

// LimitRange mocks one difference of InfluxDB 3 Core, which cannot be built with Go alone: it refuses a query
// over more than 72 hours, with the given status. The real server counts files, and so allows more where there are no points.
func LimitRange(status int) Intercept {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if !Spans(r, 72*time.Hour) {
			return false
		}
		w.WriteHeader(status)
		fmt.Fprint(w, `{"results":[{"statement_id":0,"error":"Query would exceed file limit of 432 parquet files"}]}`)
		return true
	}
}

// ReadLines returns the uncompressed body of a request, which can then be read again as it was sent.
func ReadLines(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if err != nil || r.Header.Get("Content-Encoding") != "gzip" {
		return body, err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacked)
}
