package chart

import (
	"html/template"
	"slices"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Sample is a value and its interval at one step.
type Sample struct {
	Time                time.Time
	Value, Lower, Upper float64
}

// Series draws true values, and estimates with their intervals. Each is in time order, and there
// is a true value. Lines break where a step is missing.
func Series(truth, estimates []Sample, step time.Duration) template.HTML {
	p, start := newPlot(), truth[0].Time
	x := func(s Sample) float64 { return s.Time.Sub(start).Seconds() }
	trueRuns, estimatedRuns := runs(truth, step), runs(estimates, step)
	for _, s := range slices.Concat(slices.Concat(trueRuns, estimatedRuns)...) {
		include(&p.X, x(s))
		include(&p.Y, s.Value, s.Lower, s.Upper)
	}
	pad(&p.Y)
	p.X.Tick.Marker = timeTicks(start, truth[len(truth)-1].Time, step)
	addGrid(p)
	p.Add(layer(func(c draw.Canvas, at func(x, y float64) vg.Point) {
		line := func(run []Sample, y func(Sample) float64) (points []vg.Point) {
			for _, s := range run {
				points = append(points, at(x(s), y(s)))
			}
			return points
		}
		value := func(s Sample) float64 { return s.Value }
		for _, run := range estimatedRuns {
			back := line(run, func(s Sample) float64 { return s.Lower })
			slices.Reverse(back)
			c.FillPolygon(translucent(orange, 0x33), append(line(run, func(s Sample) float64 { return s.Upper }), back...))
		}
		for _, run := range trueRuns {
			c.StrokeLines(draw.LineStyle{Color: blue, Width: 1.4}, line(run, value))
		}
		for _, run := range estimatedRuns {
			c.StrokeLines(draw.LineStyle{Color: orange, Width: 1.6}, line(run, value))
			if len(run) == 2 { // too short a line to notice
				dot(c, at((x(run[0])+x(run[1]))/2, (run[0].Value+run[1].Value)/2), 2.8, orange)
			}
		}
	}))
	return render(p, Wide, 200, "A sensor's true values and estimates over time")
}

// runs splits samples where a step is missing. One that stands alone is stretched over a step, to be seen.
func runs(samples []Sample, step time.Duration) (found [][]Sample) {
	for len(samples) > 0 {
		n := 1
		for n < len(samples) && samples[n].Time.Sub(samples[n-1].Time) <= step+step/2 { // a local day may last 25 hours
			n++
		}
		run := samples[:n]
		if n == 1 {
			run = []Sample{run[0], run[0]}
			run[0].Time, run[1].Time = run[0].Time.Add(-step/2), run[1].Time.Add(step/2)
		}
		found, samples = append(found, run), samples[n:]
	}
	return found
}

// timeTicks marks up to about ten round times, at their seconds from the first time.
func timeTicks(first, last time.Time, step time.Duration) (ticks plot.ConstantTicks) {
	const day = 24 * time.Hour
	least := max(last.Sub(first)/10, step)
	gap, layout := least.Truncate(7*day)+7*day, "2 Jan 2006"
	for _, round := range []time.Duration{
		7 * day, 2 * day, day, 12 * time.Hour, 6 * time.Hour, 3 * time.Hour, time.Hour,
		30 * time.Minute, 10 * time.Minute, 5 * time.Minute, time.Minute, 30 * time.Second, 5 * time.Second, time.Second,
	} {
		if round >= least {
			gap = round
		}
	}
	switch {
	case gap < time.Minute:
		layout = time.TimeOnly
	case gap < day:
		layout = "2 Jan 15:04"
	}
	for t := first.Truncate(gap); !t.After(last); t = t.Add(gap) {
		if !t.Before(first) {
			ticks = append(ticks, plot.Tick{Value: t.Sub(first).Seconds(), Label: t.UTC().Format(layout)})
		}
	}
	return ticks
}
