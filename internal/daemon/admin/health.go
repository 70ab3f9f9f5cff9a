package admin

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/daemon/status"

	systemd "github.com/coreos/go-systemd/v22/daemon"
)

const (
	stalledAfter   = time.Minute            // without a heartbeat; a loop that works beats about every second
	superviseEvery = 100 * time.Millisecond // short, since it delays the news that the daemon is ready
	keepAlives     = 3                      // within systemd's watchdog time, so that one may be late
	startWait      = 10 * time.Second       // for readiness, before systemd is told that the daemon has started anyway; systemd allows 90 s
)

// A Heartbeat is when a loop last showed that it is running. The zero value is paused.
type Heartbeat struct{ last atomic.Pointer[time.Time] }

// Beat says that the loop is running.
func (h *Heartbeat) Beat() { h.last.Store(new(time.Now())) }

// Pause keeps the loop from counting as stalled until the returned function is called.
func (h *Heartbeat) Pause() (resume func()) {
	if h.last.Swap(nil) == nil {
		return func() {}
	}
	return h.Beat
}

// healthy returns nil unless a restart would help.
func (s *Server) healthy() error {
	for _, n := range s.Networks {
		if last := n.last.Load(); last != nil && time.Since(*last) > stalledAfter {
			return fmt.Errorf("network %s has stalled", n.Name)
		}
	}
	return nil
}

// ready returns nil if the daemon is receiving, and no network waits for its first history.
func (s *Server) ready() error {
	if err := s.receiving(); err != nil {
		return err
	}
	for _, n := range s.Networks {
		if p := n.Status.Problem(status.AwaitingHistory); !p.Since.IsZero() {
			return fmt.Errorf("network %s is %s", n.Name, p)
		}
	}
	return nil
}

// receiving returns nil if messages published to the subjects will not be lost.
func (s *Server) receiving() error {
	if s.Daemon.Err() != nil {
		return errors.New("stopping")
	}
	if s.BrokerErr() != nil {
		return errors.New("no connection to NATS")
	}
	for _, n := range s.Networks {
		if !n.Bound.Load() {
			return fmt.Errorf("network %s has no stream", n.Name)
		}
	}
	return nil
}

// Supervise tells systemd when the daemon is ready and alive, and how it is doing. It calls onReady once.
// It returns when the daemon is stopping.
func (s *Server) Supervise(onReady func()) {
	timeout, err := systemd.SdWatchdogEnabled(false)
	if err != nil {
		s.Log.Warn("the watchdog is off", "error", err)
	}
	var announced, started bool
	begun := time.Now()
	var lastKeepAlive, lastStatus time.Time
	var line string
	for retry.Sleep(s.Daemon, superviseEvery) {
		if s.ready() == nil {
			s.notReadySince.Store(nil)
		} else {
			s.notReadySince.CompareAndSwap(nil, new(time.Now().UTC()))
		}
		if !announced && s.receiving() == nil {
			announced, started = true, true
			s.Notify(systemd.SdNotifyReady)
			onReady()
		}
		if !started && time.Since(begun) > startWait { // or systemd would kill a daemon that waits for a server, and hold up the boot
			started = true
			s.Notify(systemd.SdNotifyReady)
		}
		if time.Since(lastStatus) > updateEvery {
			lastStatus = time.Now()
			if now := s.Report().Line(); now != line {
				line = now
				s.Notify("STATUS=" + line)
			}
		}
		if timeout > 0 && time.Since(lastKeepAlive) > timeout/keepAlives && s.healthy() == nil {
			lastKeepAlive = time.Now()
			s.Notify(systemd.SdNotifyWatchdog)
		}
	}
	s.Log.Info("stopping")
	s.Notify(systemd.SdNotifyStopping)
}

// Notify sends a state to systemd, if that started the daemon.
func (s *Server) Notify(state string) {
	if _, err := systemd.SdNotify(false, state); err != nil {
		s.Log.Warn("notifying systemd failed", "error", err)
	}
}
