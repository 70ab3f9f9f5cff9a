package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"
)

// A proxy forwards writes to InfluxDB and notes when that has taken points, so that nothing has to be
// polled often while it is being timed.
type proxy struct {
	url string

	mu     sync.Mutex
	points int
	last   time.Time
}

func (b *bench) startProxy(influxDB string) *proxy {
	target, err := url.Parse(influxDB)
	b.must(err)
	m, forward := new(proxy), httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lines, err := readLines(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		noting := *forward
		noting.ModifyResponse = func(answer *http.Response) error {
			if answer.StatusCode == http.StatusNoContent && bytes.HasPrefix(lines, []byte(networkName)) {
				m.mu.Lock()
				defer m.mu.Unlock()
				m.points, m.last = m.points+bytes.Count(lines, []byte(networkName+",")), time.Now()
			}
			return nil
		}
		noting.ServeHTTP(w, r)
	}))
	b.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// readLines returns the uncompressed body of a request, which can then be read again as it was sent.
func readLines(r *http.Request) ([]byte, error) {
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

// read returns how many points of the series have been stored, and when the last was.
func (m *proxy) read() (points int, last time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.points, m.last
}
