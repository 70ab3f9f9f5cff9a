package pipeline

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	// stalledAfter is how long a network's loop may go without a sign of life.
	stalledAfter = time.Minute
	// superviseEvery is how often the daemon looks at its own health.
	superviseEvery = 100 * time.Millisecond
)

// A pulse is a loop's last sign of life. The zero value is at rest, and never stalls.
type pulse struct{ last atomic.Pointer[time.Time] }

func (p *pulse) beat() { p.last.Store(new(time.Now())) }

// rest excuses the loop until the returned function is called.
func (p *pulse) rest() (resume func()) {
	if p.last.Swap(nil) == nil {
		return func() {}
	}
	return p.beat
}

func (p *pulse) stalled() bool {
	last := p.last.Load()
	return last != nil && time.Since(*last) > stalledAfter
}

// healthy returns nil unless a restart would help.
func (d *daemon) healthy() error {
	for _, n := range d.networks {
		if n.pulse.stalled() {
			return fmt.Errorf("network %s has stalled", n.name)
		}
	}
	return nil
}

// ready returns nil if messages published to the subjects will not be lost.
func (d *daemon) ready() error {
	if d.isStopping() {
		return errStopping
	}
	if d.broker.Err() != nil {
		return errors.New("no connection to NATS")
	}
	for _, n := range d.networks {
		if !n.bound.Load() {
			return fmt.Errorf("network %s has no stream", n.name)
		}
	}
	return nil
}

// supervise tells systemd when the daemon is ready, alive and stopping, and how it is doing, and then returns.
func (d *daemon) supervise() {
	timeout, err := systemd.SdWatchdogEnabled(false)
	if err != nil {
		d.log.Warn("the watchdog is off", "error", err)
	}
	var reloader sync.WaitGroup
	defer reloader.Wait()
	var announced bool
	var fed, told time.Time
	var line string
	for tick := time.Tick(superviseEvery); ; {
		select {
		case <-d.stopping:
			d.log.Info("stopping")
			d.notify(systemd.SdNotifyStopping)
			return
		case <-tick:
		}
		if !announced && d.ready() == nil {
			announced = true
			d.log.Info("ready", "nats", d.broker.URL(), "networks", len(d.config.Networks))
			d.notify(systemd.SdNotifyReady)
			reloader.Go(d.serveReloads)
			if d.hooks.Ready != nil {
				d.hooks.Ready(d.broker.URL())
			}
		}
		if time.Since(told) > time.Second {
			told = time.Now()
			if now := d.report().Line(); now != line {
				line = now
				d.notify("STATUS=" + line)
			}
		}
		if timeout > 0 && time.Since(fed) > timeout/3 && d.healthy() == nil {
			fed = time.Now()
			d.notify(systemd.SdNotifyWatchdog)
		}
	}
}

func (d *daemon) notify(state string) {
	if _, err := systemd.SdNotify(false, state); err != nil {
		d.log.Warn("notifying systemd failed", "error", err)
	}
}

// serveHTTP serves health, metrics and status until stop is called.
func (d *daemon) serveHTTP(ctx context.Context) (stop func(), err error) {
	if d.config.HTTP.Listen == "" {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", d.config.HTTP.Listen)
	if err != nil {
		return nil, fmt.Errorf("http.listen: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", probe(d.healthy))
	mux.Handle("GET /readyz", probe(d.ready))
	mux.Handle("GET /metrics", promhttp.HandlerFor(d.gatherers(), promhttp.HandlerOpts{}))
	d.handleStatus(mux)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.log.Error("serving HTTP failed", "error", err)
		}
	}()
	d.log.Info("serving health and metrics", "http", listener.Addr().String())
	return func() { server.Close() }, nil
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
