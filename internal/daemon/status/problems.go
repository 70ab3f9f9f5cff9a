package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// showEventsFor is long enough for an alert to fire and for someone to look.
	showEventsFor = time.Hour
	// longWrite is how long a write may take before it is a problem. It is a third of the default timeout.
	longWrite = 10 * time.Second
	// quietMargin allows for fits and restarts of a network with very short steps.
	quietMargin = 30 * time.Second
)

// A Problem is something that stops a network, or makes it lose points or work worse.
type Problem struct {
	Kind  Kind      `json:"kind"`
	Since time.Time `json:"since"`
	Cause string    `json:"cause"` // the latest

	last time.Time // when it was last raised
}

func (p Problem) String() string {
	return fmt.Sprintf("%s since %s: %s", p.Kind.Text(), stamp(p.Since), p.Cause)
}

// problems is the part of a [Tracker] that knows what is wrong. The zero value has no problem.
type problems struct {
	raised map[Kind]Problem

	started, lastStored time.Time
	writeBegan          time.Time     // zero between writes
	quietLimit          time.Duration // the longest that a network that works stores nothing
}

// current returns the problems by kind.
func (p *problems) current(now time.Time) (all []Problem) {
	for _, problem := range p.raised {
		if !p.expired(problem, now) {
			all = append(all, problem)
		}
	}
	quiet := Problem{Kind: NothingStored, Since: cmp.Or(p.lastStored, p.started)}
	if !p.writeBegan.IsZero() && now.Sub(p.writeBegan) > longWrite {
		quiet.Cause = "a write has not finished"
	} else if p.quietLimit > 0 && now.Sub(quiet.Since) > p.quietLimit {
		quiet.Cause = "no step has closed with a point that storage took"
	}
	if quiet.Cause != "" {
		all = append(all, quiet)
	}
	slices.SortFunc(all, func(a, b Problem) int { return cmp.Compare(a.Kind, b.Kind) })
	return all
}

// ofDaemon returns the problems that do not end with a run of the network.
func (p *problems) ofDaemon() problems {
	if failed, ok := p.raised[ReloadFailed]; ok {
		return problems{raised: map[Kind]Problem{ReloadFailed: failed}}
	}
	return problems{}
}

func (p *problems) expired(problem Problem, now time.Time) bool {
	return kinds[problem.Kind].event && now.Sub(problem.last) > max(showEventsFor, p.quietLimit)
}

// Expect says that the network is running, and so is to store points at every step.
func (t *Tracker) Expect(lateness time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// The first step closes one step and the lateness after its first reading, which can itself be a step away.
	t.started, t.quietLimit = cmp.Or(t.started, time.Now().UTC()), 2*t.grid.Step+lateness+quietMargin
}

// Raise reports a problem, or gives a new cause to one that the network has.
func (t *Tracker) Raise(kind Kind, cause string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now().UTC()
	p, known := t.raised[kind]
	if !known || t.expired(p, now) {
		p = Problem{Kind: kind, Since: now}
	}
	p.Cause, p.last = strings.ReplaceAll(cause, "\n", "; "), now // systemd takes a new line for a new message
	if t.raised == nil {
		t.raised = map[Kind]Problem{}
	}
	t.raised[kind] = p
}

// Clear says that a problem is over.
func (t *Tracker) Clear(kind Kind) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.raised, kind)
}

// Problem returns the problem of a kind, or the zero value if the network does not have it.
func (t *Tracker) Problem(kind Kind) Problem {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, p := range t.current(time.Now()) {
		if p.Kind == kind {
			return p
		}
	}
	return Problem{}
}

// BeginWrite says that points wait for storage, until EndWrite is called.
func (t *Tracker) BeginWrite() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.writeBegan = cmp.Or(t.writeBegan, time.Now())
}

// EndWrite says that storage has dealt with a batch, and how many points it took.
func (t *Tracker) EndWrite(stored int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.writeBegan = time.Time{}
	delete(t.raised, WriteFailing)
	if stored > 0 {
		t.lastStored = time.Now().UTC()
	}
}
