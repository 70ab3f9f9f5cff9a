package method

import (
	"maps"
	"math"
	"slices"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

const (
	// The speeds, in metres a second, at which a change travels with the traffic. They are the method's usual ones.
	freeWave, congestedWave = 70 / 3.6, -15 / 3.6

	roadNeighbours = 8    // φ falls exponentially, so those beyond get no weight
	tauSpan        = 4    // steps further off than so many τ weigh under 2%, and are skipped
	maxExponent    = 300  // keeps φ above zero
	roadSeparation = 1e9  // metres between roads in their index: farther than any road is long
	freeQuantile   = 0.85 // of the speeds, which traffic engineers take for the free speed
)

// The values that are tried: V_thr and ΔV as shares of the free speed, so that any unit will do; σ in sensor spacings; τ in steps.
var (
	thresholds, widths = []float64{0.45, 0.6, 0.75, 0.9}, []float64{0.05, 0.15, 0.35}
	sigmas, taus       = []float64{0.25, 0.6, 1.5}, []float64{0.15, 0.4, 1, 2.5}
)

// gasmMethod estimates speeds along a road. IDW serves where it cannot.
type gasmMethod struct{}

func (gasmMethod) Learn(s *spatial.Survey, h series.Screened) {
	s.IDW = s.FitIDW(h)
	if g := fitGASM(s, h); g != nil {
		s.Fitted = g
	}
}

func (gasmMethod) Estimators(s *spatial.Survey) []spatial.Estimator {
	if g, ok := s.Fitted.(*GASM); ok {
		return []spatial.Estimator{g.Estimator(), &s.IDW}
	}
	return []spatial.Estimator{&s.IDW}
}

// GASM is Treiber and Helbing's adaptive smoothing of speeds along a road. V_free and V_cong are
// means of the other sensors' readings, weighted by φ = exp(−|Δx|/σ − |Δt − Δx/c|/τ) with c the speed
// of each wave, and V = s·V_cong + (1−s)·V_free with s = ½[1 + tanh((V_thr − min(V_free, V_cong))/ΔV)].
type GASM struct {
	Sigma, Tau       float64  // in metres, and in steps
	Threshold, Width float64  // V_thr and ΔV, in the unit of the readings
	Reversed         []string // the roads whose traffic runs against Along, sorted
	Scale            series.Scale
	calibrate.ByScatter
}

// A smoothed is V_free or V_cong, with the standard deviation of what it is the mean of.
type smoothed struct{ speed, scatter float64 }

// waves returns V_free and V_cong for a case from the steps up to last. Direction is ±1.
func (g *GASM) waves(n *spatial.Network, h series.Screened, at spatial.Case, last int64, direction float64) (both [2]smoothed) {
	step, origin := h.Steps[at.Row], h.Value(at.Row, at.Near[0])
	first, last := max(step-series.Reach, h.Steps[0]), min(step+series.Reach, last, h.Steps[len(h.Steps)-1])
	offset := func(j int) float64 { return direction * (n.Roads[j].Along - n.Roads[at.Sensor].Along) }
	nearest, span := math.Abs(offset(at.Near[0])), 1+tauSpan*g.Tau
	for w, c := range [2]float64{freeWave, congestedWave} {
		var values, squares stats.Mean
		for _, j := range at.Near {
			passes := offset(j) / c / n.Step.Seconds() // when the wave passes j, in steps from now
			centre := min(max(passes, float64(first-step)), float64(last-step))
			t, _ := slices.BinarySearch(h.Steps, max(step+int64(math.Ceil(centre-span)), first))
			for end := min(step+int64(math.Floor(centre+span)), last); t < len(h.Steps) && h.Steps[t] <= end; t++ {
				if v := h.Value(t, j) - origin; stats.Known(v) {
					apart := (math.Abs(offset(j))-nearest)/g.Sigma + math.Abs(float64(h.Steps[t]-step)-passes)/g.Tau
					phi := math.Exp(-min(apart, maxExponent))
					values.Add(v, phi)
					squares.Add(v*v, phi)
				}
			}
		}
		v := values.Value()
		both[w] = smoothed{origin + v, math.Sqrt(max(squares.Value()-v*v, 0))}
	}
	return both
}

// mix returns V.
func (g *GASM) mix(both [2]smoothed) smoothed {
	free, congested := both[0], both[1]
	s := (1 + math.Tanh((g.Threshold-min(free.speed, congested.speed))/g.Width)) / 2
	return smoothed{
		s*congested.speed + (1-s)*free.speed,
		s*congested.scatter + (1-s)*free.scatter + math.Abs(free.speed-congested.speed)/2,
	}
}

// z returns the estimate for a case, and the scatter of its inputs.
func (g *GASM) z(n *spatial.Network, h series.Screened, at spatial.Case, last int64) (z, scatter float64) {
	direction := 1.0
	if _, reversed := slices.BinarySearch(g.Reversed, n.Roads[at.Sensor].Road); reversed {
		direction = -1
	}
	v := g.mix(g.waves(n, h, at, last, direction))
	return g.Scale.To(v.speed), v.scatter / g.Scale.Deviation
}

func onRoad(n *spatial.Network, sensor int) bool {
	return sensor < len(n.Roads) && stats.Known(n.Roads[sensor].Along)
}

// sameRoad keeps those of some sensors that share a sensor's road.
func sameRoad(n *spatial.Network, sensor int, others []int) []int {
	return slices.DeleteFunc(others, func(j int) bool { return n.Roads[j].Road != n.Roads[sensor].Road })
}

// roadIndex indexes the wanted sensors that are on a road, with each road far from every other.
func roadIndex(n *spatial.Network, wanted func(int) bool) *space.Index {
	points, numbers := make([]space.Point, len(n.Roads)), map[string]float64{}
	for i, p := range n.Roads {
		if _, ok := numbers[p.Road]; !ok {
			numbers[p.Road] = float64(len(numbers))
		}
		points[i] = space.Point{p.Along, roadSeparation * numbers[p.Road]}
	}
	return space.NewIndex(points, func(j int) bool { return onRoad(n, j) && wanted(j) })
}

// fitGASM chooses what errs least on sensors that are left out, seeing L steps ahead as a live
// estimate does. It returns nil if no sensor has a neighbour on its road.
func fitGASM(s *spatial.Survey, h series.Screened) (best *GASM) {
	n := &s.Network
	var cases []spatial.Case
	var truths, spacings []float64
	sensors := slices.DeleteFunc(s.WithHistory(), func(j int) bool { return !onRoad(n, j) })
	for _, at := range spatial.Cases(h, roadIndex(n, func(j int) bool { return s.Labelled(j) > 0 }), sensors, 0, roadNeighbours, spatial.CaseCount) {
		at.Near = sameRoad(n, at.Sensor, at.Near)
		if len(at.Near) > 0 {
			cases, truths = append(cases, at), append(truths, h.Value(at.Row, at.Sensor))
			spacings = append(spacings, math.Abs(n.Roads[at.Near[0]].Along-n.Roads[at.Sensor].Along))
		}
	}
	if len(cases) == 0 {
		return nil
	}
	free, spacing := max(math.Abs(stats.Quantile(slices.Clone(truths), freeQuantile)), 1e-20), max(stats.Median(spacings), 1)
	var least float64
	for _, sigma := range sigmas {
		for _, tau := range taus {
			var candidates []*GASM
			for _, threshold := range thresholds {
				for _, width := range widths {
					candidates = append(candidates, &GASM{Sigma: sigma * spacing, Tau: tau, Threshold: threshold * free, Width: width * free})
				}
			}
			for c, loss := range orientRoads(candidates, n, h, cases) {
				if best == nil || loss < least {
					best, least = candidates[c], loss
				}
			}
		}
	}

	best.Scale = series.NewScale(truths, 0)
	errors, scatters := make([]float64, len(cases)), make([]float64, len(cases))
	for i, at := range cases {
		z, scatter := best.z(n, h, at, h.Steps[at.Row]+int64(n.Lag))
		errors[i], scatters[i] = best.Scale.To(truths[i])-z, scatter
	}
	best.ByScatter = calibrate.FitScatter(errors, scatters)
	return best
}

// orientRoads gives each of some candidates, which share σ and τ, the directions that suit it best, and returns their absolute errors.
func orientRoads(candidates []*GASM, n *spatial.Network, h series.Screened, cases []spatial.Case) []float64 {
	losses := map[string][][2]float64{} // by road, candidate and direction
	for _, at := range cases {
		road := n.Roads[at.Sensor].Road
		if losses[road] == nil {
			losses[road] = make([][2]float64, len(candidates))
		}
		for d, direction := range [2]float64{1, -1} {
			both := candidates[0].waves(n, h, at, h.Steps[at.Row]+int64(n.Lag), direction)
			for c, g := range candidates {
				losses[road][c][d] += math.Abs(g.mix(both).speed - h.Value(at.Row, at.Sensor))
			}
		}
	}
	totals := make([]float64, len(candidates))
	for _, road := range slices.Sorted(maps.Keys(losses)) {
		for c, loss := range losses[road] {
			totals[c] += min(loss[0], loss[1])
			if loss[1] < loss[0] {
				candidates[c].Reversed = append(candidates[c].Reversed, road)
			}
		}
	}
	return totals
}

// Estimator implements [spatial.Fitted].
func (g *GASM) Estimator() spatial.Estimator { return gasmEstimator{g, map[int]*space.Index{}} }

type gasmEstimator struct {
	*GASM
	reporting map[int]*space.Index // by row
}

// nearest returns the sensors nearest to one along its road that reported in a row.
func (g gasmEstimator) nearest(f *spatial.Field, sensor, row int) []int {
	if row < 0 || !onRoad(&f.Network, sensor) {
		return nil
	}
	if g.reporting[row] == nil {
		g.reporting[row] = roadIndex(&f.Network, func(j int) bool { return f.Recent.Has(row, j) })
	}
	return sameRoad(&f.Network, sensor, g.reporting[row].Nearest(sensor, roadNeighbours))
}

func (g gasmEstimator) Estimate(f *spatial.Field, sensor, row int) (spatial.Estimate, bool) {
	near := g.nearest(f, sensor, row)
	if len(near) == 0 {
		return spatial.Estimate{}, false
	}
	z, scatter := g.z(&f.Network, series.Screened{History: f.Recent}, spatial.Case{Sensor: sensor, Row: row, Near: near}, math.MaxInt64)
	return spatial.Estimate{Method: "gasm", Scale: g.Scale, Z: z, Width: scatter + g.Floor, Errors: &g.Errors}, true
}

// Inputs weighs each neighbour by the factor of φ that depends on distance.
func (g gasmEstimator) Inputs(f *spatial.Field, sensor, row int) (near []int, weights []float64, ok bool) {
	near = g.nearest(f, sensor, row)
	for _, j := range near {
		weights = append(weights, math.Exp(-min(math.Abs(f.Roads[j].Along-f.Roads[sensor].Along)/g.Sigma, maxExponent)))
	}
	return near, weights, len(near) > 0
}
