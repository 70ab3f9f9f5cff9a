package table

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/internal/input/timetext"
	"ekmcd/window"
)

// ErrOneTime means that a table has no step, since all its rows have the same time.
var ErrOneTime = errors.New("one time alone gives no step")

// Grid infers the step, as the commonest distance between times, and requires every time to fall on it.
func (t *Table) Grid() (window.Grid, error) {
	if len(t.times) < 2 {
		return window.Grid{}, fmt.Errorf("%s: %w; set %s", t.path, ErrOneTime, t.name("step"))
	}
	var step time.Duration
	var anchor int64
	count := map[time.Duration]int{}
	for i, at := range t.times[1:] {
		d := fromNanos(at).Sub(fromNanos(t.times[i]))
		count[d]++
		if count[d] > count[step] || count[d] == count[step] && d < step {
			step, anchor = d, at
		}
	}
	usual := step
	if days := step.Round(day); days > 0 && (step-days).Abs() <= engine.ClockChange {
		usual = days // in a short table, the day on which the clocks change may be as common as any other
	}
	if g := t.GridOf(usual); usual <= engine.MaxStep && t.isOn(g) {
		return g, nil
	}
	if step > engine.MaxStep {
		return window.Grid{}, t.errorf(t.lineAt(anchor), "most rows are over %s apart, which is the longest step; correct the dates, or set %s",
			timetext.FormatDuration(engine.MaxStep), t.name("step"))
	}
	g := gridThrough(anchor, step)
	if t.LocalSteps && t.isOn(g) {
		return t.GridOf(step), nil
	}
	if i := t.firstOff(g); i >= 0 {
		if at, ok := t.clockChange(usual); ok {
			return g, fmt.Errorf("%w, or %s to group readings into steps", t.needsZone(at), t.name("step"))
		}
		return g, t.errorf(t.lineAt(t.times[i]), "most rows are %s apart, but %s falls between them; correct it, or set %s to group readings into steps",
			timetext.FormatDuration(step), fromNanos(t.times[i]).Format(time.RFC3339Nano), t.name("step"))
	}
	return g, nil
}

// GridOf returns the grid of a given step that all the times fall on, in UTC or else on the zone's clocks. If there is none,
// it returns the one that starts at the epoch. With LocalSteps, it considers only the zone's clocks.
func (t *Table) GridOf(step time.Duration) window.Grid {
	onlyLocal := t.LocalSteps && t.CheckLocalSteps(step) == nil
	if g := gridThrough(t.times[0], step); !onlyLocal && t.isOn(g) {
		return g
	}
	if g, ok := t.localGrid(step); ok {
		return g
	}
	if onlyLocal {
		return window.Grid{Step: step}.In(t.Zone)
	}
	return window.Grid{Step: step}
}

func gridThrough(at int64, step time.Duration) window.Grid {
	g := window.Grid{Step: step}
	g.Offset = fromNanos(at).Sub(g.Start(g.Index(fromNanos(at))))
	return g
}

// firstOff returns the index of the first time that does not start a step, or -1.
func (t *Table) firstOff(g window.Grid) int {
	return slices.IndexFunc(t.times, func(at int64) bool { return g.Start(g.Index(fromNanos(at))).UnixNano() != at })
}

func (t *Table) isOn(g window.Grid) bool { return t.firstOff(g) < 0 }

func (t *Table) lineAt(at int64) int {
	return t.rows[slices.IndexFunc(t.rows, func(r row) bool { return r.time == at })].line
}

// Steps returns the steps in which the table has a row, ascending.
func (t *Table) Steps(g window.Grid) []int64 {
	steps := make([]int64, len(t.times))
	for i, at := range t.times {
		steps[i] = g.Index(fromNanos(at))
	}
	return slices.Compact(steps)
}

// AllSteps returns every step from that of the first row to that of the last.
func (t *Table) AllSteps(g window.Grid) (steps []int64) {
	first, last := t.Span()
	for step := g.Index(first); step <= g.Index(last); step++ {
		steps = append(steps, step)
	}
	return steps
}

// checkOutlyingTimes refuses the first or last times, up to one in a hundred, if they lie more than a year
// from the others, and more than ten times as far as those span.
func (t *Table) checkOutlyingTimes() error {
	const year = 366 * 24 * time.Hour
	n := len(t.times)
	if n < 3 {
		return nil
	}
	few := max(n/100, 1)
	far := min(few, (n-3)/2) // the other end may have outliers too
	distance := func(i, j int) time.Duration { return fromNanos(t.times[i]).Sub(fromNanos(t.times[j])).Abs() }
	for i := range few {
		for _, end := range []struct{ outlier, next, far int }{{i, i + 1, n - 1 - far}, {n - 1 - i, n - 2 - i, far}} {
			if gap := distance(end.outlier, end.next); gap > year && gap/10 > distance(end.next, end.far) {
				at := t.times[end.outlier]
				return t.errorf(t.lineAt(at), "%s is far from the other rows, the nearest being %s; correct or remove it",
					fromNanos(at).Format(time.DateOnly), fromNanos(t.times[end.next]).Format(time.DateOnly))
			}
		}
	}
	return nil
}

// CheckSpan refuses a table that is mostly gaps, since each step of its span will be estimated.
func (t *Table) CheckSpan(g window.Grid) error {
	const stepsPerRow, extraSteps = 10, 20_000 // keep the work in proportion to the file, and let a small file have long gaps
	first, last := t.Span()
	span, filled := uint64(g.Index(last)-g.Index(first))+1, uint64(len(t.Steps(g)))
	if span <= stepsPerRow*filled+extraSteps {
		return nil
	}
	var widest uint64
	var before, after int64
	for i, at := range t.times[1:] {
		if gap := uint64(at - t.times[i]); gap > widest {
			widest, before, after = gap, t.times[i], at
		}
	}
	return t.errorf(t.lineAt(after), "only %d of %d steps of %s have a row, and none between %s %s and %s here; correct the date, split the file, or set a longer %s",
		filled, span, timetext.FormatDuration(g.Step), fromNanos(before).Format(time.RFC3339), t.onLine(t.lineAt(before)), fromNanos(after).Format(time.RFC3339), t.name("step"))
}
