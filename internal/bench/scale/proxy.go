package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"ekmcd/internal/dev/testserver"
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
		lines, err := testserver.ReadLines(r)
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

// read returns how many points of the series have been stored, and when the last was.
func (m *proxy) read() (points int, last time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.points, m.last
}
