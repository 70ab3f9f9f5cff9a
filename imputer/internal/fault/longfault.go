package fault

import (
	"math"
	"slices"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/stats"
)

// A fault that fills much of a history would be learnt by any model of the sensor, and then pass
// that model's check. What is here finds it by the neighbours' median alone.

const (
	blocks     = 64         // into which a history is cut, to find where a stretch starts and ends
	minStretch = blocks / 8 // the check itself finds what is shorter
	longRun    = 48         // equal readings in a row that say nothing of a sensor's relation to others

	// A stretch is distinct if a line of its own gains much of what two lines leave, and a fair part of
	// all that the sensor varies; or else several times what they leave. The seasons seldom do that.
	stretchGain, stretchShare, clearGain = 0.4, 0.05, 4
)

// A comparison sets the target against its neighbours at one step.
type comparison struct {
	step                  int64
	value, median, spread float64 // the spread is the neighbours' mean distance from their median
}

// compare returns a comparison for each row of p in which enough neighbours reported.
func compare(p series.Panel) []comparison {
	all := make([]comparison, 0, len(p.Steps))
	values := make([]float64, 0, len(p.Sensors))
	for t, step := range p.Steps {
		values = values[:0]
		for _, v := range p.Row(t)[1:] {
			if stats.Known(float64(v)) {
				values = append(values, float64(v))
			}
		}
		if len(values) < minNeighbours {
			continue
		}
		c := comparison{step: step, value: p.Target(t), median: stats.Quantile(values, 0.5)}
		for _, v := range values {
			c.spread += math.Abs(v-c.median) / float64(len(values))
		}
		all = append(all, c)
	}
	return all
}

// remoteness returns how far the target is from its neighbours' median, as a multiple of how far they are themselves.
func remoteness(cs []comparison) float64 {
	var own, others float64
	for _, c := range cs {
		own, others = own+math.Abs(c.value-c.median), others+c.spread
	}
	return own / (others + 1e-20)
}

// A line is the least-squares line of the target's value y on the median x, as sums that can be added and subtracted.
type line struct{ n, x, y, xx, xy, yy float64 }

func (l line) plus(m line, sign float64) line {
	return line{l.n + sign*m.n, l.x + sign*m.x, l.y + sign*m.y, l.xx + sign*m.xx, l.xy + sign*m.xy, l.yy + sign*m.yy}
}

// variation returns the sum of the squares of y about its mean.
func (l line) variation() float64 { return l.yy - l.y*l.y/l.n }

func (l line) squaredError() float64 {
	xy := l.xy - l.x*l.y/l.n
	return l.variation() - xy*xy/max(l.xx-l.x*l.x/l.n, 1e-9*l.xx, 1e-40)
}

// distinctStretch returns the run of comparisons [from, to) that most needs a line of its own, and whether it is distinct.
func distinctStretch(cs []comparison) (from, to int, distinct bool) {
	var sums [blocks + 1]line // of the blocks before each
	for b := range blocks {
		sums[b+1] = sums[b]
		for _, c := range cs[b*len(cs)/blocks : (b+1)*len(cs)/blocks] {
			x, y := c.median-cs[0].median, c.value-cs[0].value
			sums[b+1] = sums[b+1].plus(line{1, x, y, x * x, x * y, y * y}, 1)
		}
	}
	whole := sums[blocks]
	best, variation := whole.squaredError(), 0.0
	for i := range blocks {
		for j := i + minStretch; j <= min(blocks, i+blocks-minStretch); j++ {
			inside := sums[j].plus(sums[i], -1)
			outside := whole.plus(inside, -1)
			if loss := inside.squaredError() + outside.squaredError(); loss < best {
				best, variation = loss, inside.variation()+outside.variation()
				from, to = i*len(cs)/blocks, j*len(cs)/blocks
			}
		}
	}
	gain := whole.squaredError() - best
	return from, to, to > from && (gain > stretchGain*best && gain > stretchShare*variation || gain > clearGain*best)
}

// findLongFault returns the steps of a stretch in which the target relates to its neighbours in another, faulty way.
// They reach a block beyond it, since its ends are known no better.
func findLongFault(cs []comparison) series.Spans {
	if len(cs) < minScreened {
		return nil
	}
	from, to, distinct := distinctStretch(cs)
	if !distinct {
		return nil
	}
	inside, outside := newOutline(cs[from:to]), newOutline(slices.Concat(cs[:from], cs[to:]))
	widened := func(from, to int) series.Spans {
		if from == to {
			return nil
		}
		s := series.Span{First: math.MinInt64, Last: math.MaxInt64}
		from, to = from-len(cs)/blocks, to+len(cs)/blocks
		if from > 0 {
			s.First = cs[from-1].step
		}
		if to < len(cs) {
			s.Last = cs[to].step
		}
		return series.Spans{s}
	}
	switch {
	case inside.isFaulty(outside):
		return widened(from, to)
	case outside.isFaulty(inside):
		return append(widened(0, from), widened(to, len(cs))...)
	}
	return nil
}

// varyingRows takes rows of the given width, each of which starts with a reading. It returns those
// that are not in a long run of equal readings, or all if few are.
func varyingRows(values []float32, width int) []int {
	rows, from := len(values)/width, 0
	varying := make([]int, 0, rows)
	for to := 1; to <= rows; to++ {
		if to == rows || values[to*width] != values[from*width] {
			for t := from; t < to && to-from < longRun; t++ {
				varying = append(varying, t)
			}
			from = to
		}
	}
	if len(varying) < minChange {
		return stats.UpTo(rows)
	}
	return varying
}
