package export

import (
	"time"

	"ekmcd/window"
)

const day = 24 * time.Hour

// A Period is what one row covers.
type Period string

// The periods.
const (
	Step  Period = "step"
	Day   Period = "day"
	Month Period = "month"
	Year  Period = "year"
)

// Periods returns them all.
func Periods() []Period { return []Period{Step, Day, Month, Year} }

func (p Period) longest() time.Duration {
	return map[Period]time.Duration{Day: day, Month: 31 * day, Year: 366 * day}[p]
}

// A span is the steps from first up to end.
type span struct{ first, end int64 }

func (s span) count() int64 { return s.end - s.first }

// A period is one step, day, month or year.
type period struct {
	span
	name string // as in 2026-01; a step has none
}

// A calendar groups a grid's steps into the periods of a zone. A step belongs to the period that holds its middle,
// so that a day of UTC counts as the same date in New York.
type calendar struct {
	grid window.Grid
	zone *time.Location
	per  Period
}

func (c calendar) middle(step int64) time.Time {
	start := c.grid.Start(step)
	return start.Add(c.grid.Start(step+1).Sub(start) / 2)
}

// steps returns those whose middles are from one time up to another.
func (c calendar) steps(from, to time.Time) span {
	firstFrom := func(t time.Time) int64 {
		step := c.grid.Index(t)
		if c.middle(step).Before(t) {
			step++
		}
		return step
	}
	return span{firstFrom(from), firstFrom(to)}
}

// periodOf returns the period of a step.
func (c calendar) periodOf(step int64) period {
	if c.per == Step {
		return period{span: span{step, step + 1}}
	}
	// Dates are counted in UTC. The grid of days knows when each begins in the zone, even if its clocks skip midnight.
	dates, days := window.Grid{Step: day}, window.Grid{Step: day}.In(c.zone)
	first := dates.Start(days.Index(c.middle(step)))
	next, layout := first.AddDate(0, 0, 1), time.DateOnly
	switch c.per {
	case Month:
		first = first.AddDate(0, 0, 1-first.Day())
		next, layout = first.AddDate(0, 1, 0), "2006-01"
	case Year:
		first = first.AddDate(0, 0, 1-first.YearDay())
		next, layout = first.AddDate(1, 0, 0), "2006"
	case Step, Day:
	}
	return period{c.steps(days.Start(dates.Index(first)), days.Start(dates.Index(next))), first.Format(layout)}
}
