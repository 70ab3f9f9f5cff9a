package window

import "time"

// A Grid divides event time into steps, numbered from the Unix epoch plus Offset.
type Grid struct {
	Step   time.Duration
	Offset time.Duration
}

// Index returns the step that holds t.
func (g Grid) Index(t time.Time) int64 { return g.index(t.UnixNano()) }

// Start returns the first instant of a step, in UTC.
func (g Grid) Start(step int64) time.Time { return time.Unix(0, g.start(step)).UTC() }

// Steps returns how many steps it takes to cover d.
func (g Grid) Steps(d time.Duration) int { return int((d + g.Step - 1) / g.Step) }

func (g Grid) index(nanos int64) int64 {
	nanos -= int64(g.Offset)
	step := nanos / int64(g.Step)
	if nanos%int64(g.Step) < 0 {
		step--
	}
	return step
}

func (g Grid) start(step int64) int64 { return step*int64(g.Step) + int64(g.Offset) }
