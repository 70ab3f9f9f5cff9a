package fault

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/stats"
)

// A real event at one site, such as smoke, moves several quantities there, and a fault most often moves one.
// So a spike or a drift is no fault if a related quantity at the site departs from the neighbours too.

const (
	relationSteps = 2 * series.Reach // from which a relation is learnt: as many as a daemon keeps for its estimates
	relearnAfter  = 50               // steps of a history for which a relation is reused, which bounds the cost of a long drift

	// Two quantities are related if their correlation over n steps is at least this over √n: 0.32 for 200 steps.
	// Unrelated ones have a standard error of a little over 1/√n.
	relatedErrors = 4.5
	clipQuantile  = 0.9 // of the changes that are correlated; larger ones are clipped, so that one coincidence makes no relation

	typicalQuantile = 0.75 // of the sizes of departures; an event in less than a quarter of the steps does not set it
	strongDeparture = 4    // times the typical one: 4.6 standard deviations, if departures were Gaussian
	// Between the two quantities' departures, each in its typical ones. It keeps a small event from confirming a large spike.
	departureRatio = 3
)

// Evidence is what a network's other quantities say about its readings. A nil one says nothing.
// It is not safe for concurrent use.
type Evidence struct {
	kinds   []series.Kind
	history func() series.History

	// The relations last learnt, and for which check's sensors and which step.
	relations []relation
	sensors   []int32
	learntAt  int64
}

// NewEvidence returns nil if there are no other quantities. history is called only when a reading is about to be suspect.
func NewEvidence(others []series.Kind, history func() series.History) *Evidence {
	if len(others) == 0 {
		return nil
	}
	return &Evidence{kinds: others, history: history}
}

// evidence returns that of the screener's history.
func (r Screener) evidence() *Evidence {
	return NewEvidence(r.Others, func() series.History { return r.History })
}

// detectWith is like detect, but a spike or a drift that the evidence confirms is no fault. Such a reading
// neither adds to a drift nor ends one. A repeated reading is never confirmed, since it may be stuck.
func (c *Check) detectWith(e *Evidence, step int64, s *State, all *[CheckSize]float32, trusted [CheckSize]float32) (faulty int) {
	bias, drifting := s.Bias, s.Drifting
	faulty = c.detect(s, all, trusted)
	if faulty == 0 || e == nil || s.Run > 0 || !e.confirms(c.Sensors[:c.Size], step, all[:c.Size]) {
		return faulty
	}
	s.Suspect, s.Bias, s.Drifting = false, bias, drifting
	return 0
}

// confirms reports whether any other quantity confirms the first of some sensors' values at a step.
func (e *Evidence) confirms(sensors []int32, step int64, values []float32) bool {
	if !slices.Equal(sensors, e.sensors) || step < e.learntAt || step >= e.learntAt+relearnAfter {
		e.relations, e.sensors, e.learntAt = e.learn(sensors, step), slices.Clone(sensors), step
	}
	return slices.ContainsFunc(e.relations, func(r relation) bool { return r.confirms(step, values) })
}

// learn returns the relations at the first of some sensors, from the steps before one, or from the first steps of the history.
func (e *Evidence) learn(of []int32, step int64) (relations []relation) {
	sensors := make([]int, len(of))
	for j, sensor := range of {
		sensors[j] = int(sensor)
	}
	h := e.history()
	at, _ := slices.BinarySearch(h.Steps, step)
	from := max(at-relationSteps, 0)
	steps := h.Steps[from:min(from+relationSteps, len(h.Steps))]
	own, ownDepartures := fitBaseline(h.Panel(sensors, steps))
	for n, table := range h.Others[:min(len(h.Others), len(e.kinds))] {
		if e.kinds[n] == series.Direction { // it has no higher and lower
			continue
		}
		history := series.History{Steps: table.Steps, Rows: table.Rows}
		other, departures := fitBaseline(history.Panel(sensors, steps))
		if sign := relatedSign(ownDepartures, departures); sign != 0 {
			relations = append(relations, relation{own, other, sign, history, sensors})
		}
	}
	return relations
}

// A relation says that a site's departures in another quantity go with those in the network's own.
type relation struct {
	own, other baseline
	sign       float64        // 1 if they go the same way, and −1 if opposite ways
	history    series.History // of the other quantity
	sensors    []int          // the site first, then its neighbours
}

// confirms reports whether the other quantity departs strongly, at a step or the one before, in the direction
// that goes with the network's own values and by a comparable amount.
func (r *relation) confirms(step int64, values []float32) bool {
	own := r.own.departure(values)
	p := r.history.Panel(r.sensors, []int64{step - 2, step - 1, step})
	for t := 1; t < len(p.Steps); t++ {
		// Faulty devices repeat a value, or send the same one on every channel.
		if value := p.Row(t)[0]; value == p.Row(t - 1)[0] || value == values[0] {
			continue
		}
		other := r.other.departure(p.Row(t))
		if ratio := r.sign * other / own; math.Abs(other) >= strongDeparture && ratio >= 1.0/departureRatio && ratio <= departureRatio {
			return true
		}
	}
	return false
}

// A baseline is how a site usually stands among its neighbours in one quantity. It is made of quantiles,
// since nothing has screened the other quantities.
type baseline struct {
	medians, spreads [CheckSize]float64 // of each sensor; the spread is the distance between its quartiles
	typical          float64            // the size of a departure
}

// fitBaseline returns the baseline of p's target, and its departure in each row.
func fitBaseline(p series.Panel) (b baseline, departures []float64) {
	values := make([]float64, 0, len(p.Steps))
	for j := range p.Sensors {
		values = values[:0]
		for t := range p.Steps {
			if v := float64(p.Row(t)[j]); stats.Known(v) && !LooksLikeCode(v) {
				values = append(values, v)
			}
		}
		if len(values) >= MinReadings {
			b.medians[j], b.spreads[j] = stats.Quantile(values, 0.5), stats.Quantile(values, 0.75)-stats.Quantile(values, 0.25)
		}
	}
	b.typical, departures = 1, make([]float64, len(p.Steps))
	for t := range departures {
		departures[t] = b.departure(p.Row(t))
	}
	b.typical = sizeQuantile(departures, typicalQuantile)
	return b, departures
}

// departure returns how far the first value is from the median of the others, each on its sensor's scale, in typical departures.
// It is NaN if that value is dark or an error code, or too few neighbours have a value.
func (b *baseline) departure(values []float32) float64 {
	scaled := func(j int) float64 {
		if b.spreads[j] == 0 || LooksLikeCode(float64(values[j])) {
			return math.NaN()
		}
		return (float64(values[j]) - b.medians[j]) / b.spreads[j]
	}
	neighbours := make([]float64, 0, CheckSize)
	for j := 1; j < len(values); j++ {
		if v := scaled(j); stats.Known(v) {
			neighbours = append(neighbours, v)
		}
	}
	if len(neighbours) < minNeighbours || b.typical == 0 {
		return math.NaN()
	}
	return (scaled(0) - stats.Quantile(neighbours, 0.5)) / b.typical
}

// relatedSign returns the sign of the correlation of two series of departures, or 0 if chance could explain it.
// It correlates their changes, since two slow series often look related by chance.
func relatedSign(a, b []float64) float64 {
	var changesA, changesB []float64
	last := -1
	for t := range a {
		if !stats.Known(a[t]) || !stats.Known(b[t]) {
			continue
		}
		if last >= 0 {
			changesA, changesB = append(changesA, a[t]-a[last]), append(changesB, b[t]-b[last])
		}
		last = t
	}
	for _, changes := range [][]float64{changesA, changesB} {
		limit := sizeQuantile(changes, clipQuantile)
		if limit == 0 {
			return 0
		}
		for t, change := range changes {
			changes[t] = min(max(change, -limit), limit)
		}
	}
	correlation := floats.Dot(changesA, changesB) / (floats.Norm(changesA, 2) * floats.Norm(changesB, 2))
	if math.Abs(correlation)*math.Sqrt(float64(len(changesA))) >= relatedErrors {
		return math.Copysign(1, correlation)
	}
	return 0
}

// sizeQuantile returns the p-quantile of the absolute values of those that are known, or 0 if none is.
func sizeQuantile(values []float64, p float64) float64 {
	sizes := make([]float64, 0, len(values))
	for _, v := range values {
		if stats.Known(v) {
			sizes = append(sizes, math.Abs(v))
		}
	}
	return stats.Quantile(sizes, p)
}
