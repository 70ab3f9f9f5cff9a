package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/place"
	"ekmcd/storage"
)

const (
	headerTimeout      = 10 * time.Second // so that idle clients cannot keep connections open
	recordSensorsEvery = time.Hour        // at least, so that a dashboard finds the sensors of a network with long steps
)

// A Server reports on the whole daemon: over HTTP, to systemd, and to InfluxDB for the dashboards.
type Server struct {
	Daemon    context.Context // ends when the daemon begins to stop
	Networks  []*Reporter
	Cluster   func() (member string, shards []status.ShardOwner) // nil without one; it must not wait
	BrokerErr func() error                                       // says why NATS cannot be used, or returns nil
	Log       *slog.Logger

	notReadySince atomic.Pointer[time.Time] // nil while it is ready
}

// running returns the networks that this daemon runs just now.
func (s *Server) running() []*Reporter {
	return slices.DeleteFunc(slices.Clone(s.Networks), func(n *Reporter) bool { return n.Standby.Load() })
}

// Report returns the body of /status. It waits for no network.
func (s *Server) Report() status.Report {
	r := status.Report{Networks: []status.Network{}}
	if err := s.ready(); err != nil {
		r.NotReady, r.NotReadySince = err.Error(), time.Now().UTC()
		if since := s.notReadySince.Load(); since != nil {
			r.NotReadySince = *since
		}
	}
	if err := s.healthy(); err != nil {
		r.Stalled = err.Error()
	}
	for _, n := range s.running() {
		r.Networks = append(r.Networks, n.Status.Network())
	}
	if s.Cluster != nil {
		r.Member, r.Shards = s.Cluster()
	}
	return r
}

// Listen serves health, metrics, status and a page until the returned server is closed. An empty address serves nothing.
func (s *Server) Listen(address string, page http.Handler) (*http.Server, error) {
	server := &http.Server{Handler: s.routes(page), ReadHeaderTimeout: headerTimeout}
	if address == "" {
		return server, nil
	}
	listener, err := new(net.ListenConfig).Listen(s.Daemon, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("http.listen: %w", err)
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			s.Log.Error("serving HTTP failed", "error", err)
		}
	}()
	s.Log.Info("serving health and metrics", "http", listener.Addr().String())
	return server, nil
}

func (s *Server) routes(page http.Handler) http.Handler {
	process := prometheus.NewRegistry()
	process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", probe(s.healthy))
	mux.Handle("GET /readyz", probe(s.ready))
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		all := prometheus.Gatherers{process}
		for _, n := range s.running() {
			all = append(all, n.registry)
		}
		promhttp.HandlerFor(all, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(s.Report()) // the client has gone
	})
	mux.Handle("GET /estimate", s.placeRoute((*place.Network).ParsePlace))
	mux.Handle("GET /grid", s.placeRoute((*place.Network).ParseGrid))
	mux.Handle("GET /", page)
	return mux
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}

// RecordHealth writes a network's health to InfluxDB until the daemon stops, and its sensors' when a step
// has closed. What cannot be written is not kept: the next record supersedes it.
func (s *Server) RecordHealth(n *Reporter, db *storage.InfluxDB, every time.Duration) {
	var step, written time.Time
	for retry.Sleep(s.Daemon, every) {
		if n.Standby.Load() {
			continue
		}
		now, state := time.Now(), n.Status.Network()
		sensors := len(state.Sensors) > 0 && (!state.Step.Equal(step) || now.Sub(written) > recordSensorsEvery)
		if err := db.WriteRecords(s.Daemon, n.Status.Records(now, sensors)); err != nil {
			n.Log.Debug("health was not recorded", "error", err)
		} else if sensors {
			step, written = state.Step, now
		}
	}
}
