package page

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"ekmcd/internal/angle"
)

// A chart is a series as SVG paths and marks. All positions are in percent of the plot, so that it fits any width.
type chart struct {
	Measured, Estimated string // lines
	Intervals           string // an area
	Excluded            []span
	Suspects, Sent      []mark
	Values              valueAxis
	Times               []tick
}

type (
	mark struct{ X, Y float64 }
	span struct{ Left, Width float64 }
)

// newChart returns nil if there are no steps.
func newChart(steps []stepRow, r stepRange, direction bool) *chart {
	if len(steps) == 0 {
		return nil
	}
	c := &chart{Values: compassAxis(), Times: timeTicks(r)}
	if !direction {
		c.Values = newValueAxis(extent(steps))
	}
	y := c.Values.down
	var solid, dashed line
	var intervals strings.Builder
	for i, s := range steps {
		left, right := r.across(float64(s.step)-0.5), r.across(float64(s.step)+0.5)
		area := func(top, bottom float64) { fmt.Fprintf(&intervals, "M%g %gH%gV%gH%[1]gZ", left, top, right, bottom) }
		switch {
		case s.Lower < s.Upper:
			area(y(s.Upper), y(s.Lower))
		case s.Lower > s.Upper: // a direction's arc through north
			area(0, y(s.Lower))
			area(y(s.Upper), 100)
		}
		if s.Excluded {
			c.Excluded = append(c.Excluded, span{left, roundPlace(right - left)})
		}
		if !math.IsNaN(s.Sent) {
			c.Sent = append(c.Sent, mark{s.X, y(s.Sent)})
		}
		if s.Suspect {
			c.Suspects = append(c.Suspects, mark{s.X, y(s.Value)})
		}
		if s.Kind() == suspect && !s.Imputed {
			continue
		}
		before := steps[max(i-1, 0)]
		if s.step-before.step > 1 || before.Suspect && !before.Imputed || direction && math.Abs(s.Value-before.Value) > angle.Circle/2 {
			before = s
		}
		to := &solid
		if s.Imputed || before.Imputed {
			to = &dashed
		}
		to.add(mark{before.X, y(before.Value)}, mark{s.X, y(s.Value)})
	}
	c.Measured, c.Estimated, c.Intervals = solid.String(), dashed.String(), intervals.String()
	return c
}

// extent leaves out suspect readings, since an error code would flatten the rest. Those are drawn at the edge.
func extent(steps []stepRow) (low, high float64) {
	var values []float64
	for _, s := range steps {
		if s.Suspect {
			values = append(values, s.Expected)
		} else {
			values = append(values, s.Lower, s.Upper)
		}
	}
	low, high = slices.Min(values), slices.Max(values)
	width := high - low
	for _, s := range steps {
		for _, v := range []float64{s.Value, s.Sent} {
			if low-width <= v && v <= high+width {
				values = append(values, v)
			}
		}
	}
	return slices.Min(values), slices.Max(values)
}

// A line is an SVG path. It joins the segments that meet, so that their dashes run on.
type line struct {
	strings.Builder
	end mark
}

func (l *line) add(from, to mark) {
	if l.Len() == 0 || from != l.end {
		fmt.Fprintf(l, "M%g %g", from.X, from.Y)
	}
	fmt.Fprintf(l, "L%g %g", to.X, to.Y)
	l.end = to
}
