package page

import (
	"cmp"
	"math"
	"time"

	"ekmcd/internal/angle"
)

// mostTicks is about how many an axis has. A phone shows every other tick of time.
const mostTicks = 7

// A tick is a label at a place along an axis, in percent.
type tick struct {
	At   float64
	Text string
}

// roundPlace keeps the paths short. A thousandth of a percent still tells the most steps apart.
func roundPlace(percent float64) float64 { return math.Round(1000*percent) / 1000 }

// A valueAxis runs from low at the bottom to high at the top.
type valueAxis struct {
	low, high float64
	Ticks     []tick
}

// newValueAxis covers a range with ticks that are 1, 2 or 5 times a power of ten apart.
func newValueAxis(low, high float64) valueAxis {
	if high-low <= 1e-9*math.Abs(high) { // a constant series
		margin := cmp.Or(math.Abs(high)/100, 1)
		low, high = low-margin, high+margin
	}
	power := math.Floor(math.Log10((high - low) / mostTicks))
	var spacing float64
	for _, factor := range []float64{1, 2, 5, 10} {
		spacing = factor * math.Pow(10, power)
		if (high-low)/spacing < mostTicks {
			break
		}
	}
	return spacedAxis(math.Floor(low/spacing), math.Ceil(high/spacing), spacing)
}

func compassAxis() valueAxis { return spacedAxis(0, 4, angle.Circle/4) }

// spacedAxis has a tick at each multiple of a spacing, from the first to the last.
func spacedAxis(first, last, spacing float64) valueAxis {
	a := valueAxis{low: first * spacing, high: last * spacing}
	for n := range int(last-first) + 1 {
		v := (first + float64(n)) * spacing
		a.Ticks = append(a.Ticks, tick{a.down(v), fixed(v, decimalsFor(spacing, 1))})
	}
	return a
}

// down returns how far a value is from the top. One beyond the axis is at its end.
func (a valueAxis) down(v float64) float64 {
	return roundPlace(100 * min(max((a.high-v)/(a.high-a.low), 0), 1))
}

// Width returns the room that the labels need, in ems.
func (a valueAxis) Width() float64 {
	const digitWidth, margin = 0.65, 0.6
	longest := 0
	for _, t := range a.Ticks {
		longest = max(longest, len(t.Text))
	}
	return roundPlace(margin + digitWidth*float64(longest))
}

// across returns how far the middle of a step is from the left.
func (r stepRange) across(step float64) float64 {
	return roundPlace(100 * (step - float64(r.first) + 0.5) / float64(r.steps()))
}

const shortestMonth = 28 * day

// clockSpacings are those between ticks within a day.
var clockSpacings = []time.Duration{
	time.Second, 5 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
}

// timeTicks returns ticks at round times of the network's clock.
func timeTicks(r stepRange) (ticks []tick) {
	from, to := r.start(r.first), r.start(r.last)
	least := max(to.Sub(from)/mostTicks, r.grid.Step)
	if least > shortestMonth {
		return monthTicks(r, int((least+shortestMonth-1)/shortestMonth))
	}
	spacing := (least + day - 1).Truncate(day)
	for _, s := range clockSpacings {
		if s >= least {
			spacing = min(spacing, s)
		}
	}
	year, month, date := from.Date()
	clock := from.Hour()*3600 + from.Minute()*60 + from.Second()
	for every, second := int(spacing.Seconds()), 0; ; second += every {
		second = max(second, clock/every*every)
		t := time.Date(year, month, date, 0, 0, second, 0, r.zone)
		if t.After(to) {
			return ticks
		}
		if !t.Before(from) {
			ticks = append(ticks, r.tick(t, tickLayout(t, spacing)))
		}
	}
}

// monthTicks returns ticks at the starts of months.
func monthTicks(r stepRange, every int) (ticks []tick) {
	from, to := r.start(r.first), r.start(r.last)
	for t := time.Date(from.Year(), time.January, 1, 0, 0, 0, 0, r.zone); !t.After(to); t = t.AddDate(0, every, 0) {
		if !t.Before(from) {
			ticks = append(ticks, r.tick(t, "Jan 2006"))
		}
	}
	return ticks
}

func (r stepRange) tick(t time.Time, layout string) tick {
	step := r.grid.Index(t)
	within := float64(t.Sub(r.grid.Start(step))) / float64(r.grid.Step)
	return tick{r.across(float64(step) + within), t.Format(layout)}
}

func tickLayout(t time.Time, spacing time.Duration) string {
	switch {
	case spacing >= day || t.Hour()+t.Minute()+t.Second() == 0:
		return "2 Jan"
	case spacing < time.Minute:
		return time.TimeOnly
	}
	return "15:04"
}
