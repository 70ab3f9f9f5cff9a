package backfill

import (
	"context"
	"iter"
	"math"

	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// wholeGaps widens the steps [first, end) until they hold each counter's last reading before the chunk [from, to)
// and its first one after, as far as the history, which is in time order, has them.
func (j Job) wholeGaps(history iter.Seq[sensor.Reading], from, to, first, end int64) (int64, int64) {
	before, after := map[string]int64{}, map[string]bool{}
	for r := range history {
		switch step := j.Settings.Grid.Index(r.Time); {
		case r.Quantity != "":
		case step < from:
			before[r.Sensor] = step
		case step >= to && !after[r.Sensor]:
			after[r.Sensor], end = true, max(end, step+1)
		}
	}
	for _, step := range before {
		first = min(first, step)
	}
	return first, end
}

// joinTotals moves the estimates that are to be written, so that they go on from the points that the series already has
// in the steps [first, end), and do not pass the next. Those may be estimates too, of the daemon or of an earlier chunk.
// own has the chunk's estimates at all those steps.
func (j Job) joinTotals(ctx context.Context, first, end int64, own map[cell]float64, final map[cell]storage.Point) error {
	known := map[cell]float64{}
	for from, to := range j.pages(first, end) {
		points, err := j.DB.Read(ctx, j.series(j.Settings.Name, false), from, to)
		if err != nil {
			return err
		}
		for _, p := range points {
			known[cell{p.Sensor, j.Settings.Grid.Index(p.Time)}] = p.Value
		}
	}
	for c, p := range final {
		if !p.Imputed {
			known[c] = p.Value
		}
	}
	for _, s := range j.Sensors {
		var gap []cell
		floor, shift := math.Inf(-1), 0.0
		for step := first; step <= end; step++ {
			c := cell{s.ID, step}
			next, isKnown := known[c]
			if _, toWrite := final[c]; toWrite && !isKnown {
				gap = append(gap, c)
			}
			if !isKnown && step < end {
				continue
			}
			ceiling := math.Inf(1)
			if isKnown && next >= floor { // otherwise it was reset
				ceiling = next
			}
			for _, c := range gap {
				p, move := final[c], func(v float64) float64 { return min(max(v+shift, floor), ceiling) }
				p.Value, p.Lower, p.Upper, p.Expected = move(p.Value), move(p.Lower), move(p.Upper), move(p.Value)
				final[c] = p
			}
			gap, floor, shift = nil, next, 0
			if estimate, ok := own[c]; ok {
				shift = next - estimate
			}
		}
	}
	return nil
}
