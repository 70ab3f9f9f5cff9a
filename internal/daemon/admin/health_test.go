package admin

import (
	"testing"
	"time"
)

func TestOnlyAStalledLoopIsUnhealthy(t *testing.T) {
	n := new(Reporter)
	s := Server{Networks: []*Reporter{n}}
	n.last.Store(new(time.Now().Add(-2 * stalledAfter)))
	if s.healthy() == nil {
		t.Error("a stalled loop is healthy")
	}
	resume := n.Pause()
	if err := s.healthy(); err != nil {
		t.Errorf("while paused: %v", err)
	}
	resume()
	if err := s.healthy(); err != nil {
		t.Errorf("after the pause: %v", err)
	}
}
