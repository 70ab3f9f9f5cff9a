package imputer

import (
	"math"
	"slices"

	"ekmcd/internal/space"
)

const (
	roadNeighbours = 8
	// The speeds, in metres a second, at which a change travels with the traffic.
	freeWave, congestedWave = 70 / 3.6, -15 / 3.6
)

// gasm is Treiber and Helbing's adaptive smoothing of speeds along a road. V_free and V_cong are
// means of the other sensors' readings, weighted by φ = exp(−|Δx|/σ − |Δt − Δx/c|/τ) with c the speed
// of each wave, and V = s·V_cong + (1−s)·V_free with s = ½[1 + tanh((V_thr − min(V_free, V_cong))/ΔV)].
type gasm struct {
	Smoothing   smoothing
	Switch      crossover
	Reversed    []string // the roads whose traffic runs against Along, sorted
	Scale       scale
	Calibration calibration
}

// A smoothing has σ in metres and τ in steps.
type smoothing struct{ Sigma, Tau float64 }

// A crossover has V_thr and ΔV, in the unit of the readings.
type crossover struct{ Threshold, Width float64 }

// A smoothed is V_free or V_cong, with the standard deviation of what it is the mean of.
type smoothed struct{ speed, scatter float64 }

// waves returns V_free and V_cong at a spot from the steps up to last. Direction is ±1.
func (g smoothing) waves(n *Network, h stretch, at spot, last int64, direction float64) (both [2]smoothed) {
	step, origin := h.Steps[at.row], h.value(at.row, at.near[0])
	first, last := max(step-Reach, h.Steps[0]), min(step+Reach, last, h.Steps[len(h.Steps)-1])
	offset := func(j int) float64 { return direction * (n.Roads[j].Along - n.Roads[at.sensor].Along) }
	nearest, span := math.Abs(offset(at.near[0])), 1+4*g.Tau
	for w, c := range [2]float64{freeWave, congestedWave} {
		var values, squares mean
		for _, j := range at.near {
			// When the wave passes j, in steps from now. Only the steps nearest to then weigh anything.
			passes := offset(j) / c / n.Step.Seconds()
			centre := min(max(passes, float64(first-step)), float64(last-step))
			t, _ := slices.BinarySearch(h.Steps, max(step+int64(math.Ceil(centre-span)), first))
			for end := min(step+int64(math.Floor(centre+span)), last); t < len(h.Steps) && h.Steps[t] <= end; t++ {
				if v := h.value(t, j) - origin; known(v) {
					apart := (math.Abs(offset(j))-nearest)/g.Sigma + math.Abs(float64(h.Steps[t]-step)-passes)/g.Tau
					phi := math.Exp(-min(apart, 300))
					values.add(v, phi)
					squares.add(v*v, phi)
				}
			}
		}
		v := values.value()
		both[w] = smoothed{origin + v, math.Sqrt(max(squares.value()-v*v, 0))}
	}
	return both
}

// mix returns V.
func (c crossover) mix(both [2]smoothed) smoothed {
	free, congested := both[0], both[1]
	s := (1 + math.Tanh((c.Threshold-min(free.speed, congested.speed))/c.Width)) / 2
	return smoothed{
		s*congested.speed + (1-s)*free.speed,
		s*congested.scatter + (1-s)*free.scatter + math.Abs(free.speed-congested.speed)/2,
	}
}

// estimate returns z at a spot, and the scatter of its inputs.
func (g *gasm) estimate(n *Network, h stretch, at spot, last int64) (z, scatter float64) {
	direction := 1.0
	if _, reversed := slices.BinarySearch(g.Reversed, n.Roads[at.sensor].Road); reversed {
		direction = -1
	}
	v := g.Switch.mix(g.Smoothing.waves(n, h, at, last, direction))
	return g.Scale.to(v.speed), v.scatter / g.Scale.Deviation
}

// shares returns the part of φ that distance gives each of a sensor's neighbours.
func (g *gasm) shares(n *Network, sensor int, near []int) []float64 {
	shares := make([]float64, len(near))
	for i, j := range near {
		shares[i] = math.Exp(-min(math.Abs(n.Roads[j].Along-n.Roads[sensor].Along)/g.Smoothing.Sigma, 300))
	}
	return shares
}

func (n *Network) onRoad(sensor int) bool {
	return sensor < len(n.Roads) && known(n.Roads[sensor].Along)
}

// sameRoad keeps those of some sensors that share a sensor's road.
func (n *Network) sameRoad(sensor int, others []int) []int {
	return slices.DeleteFunc(others, func(j int) bool { return n.Roads[j].Road != n.Roads[sensor].Road })
}

// roadIndex indexes the members that are on a road, with each road far from every other.
func (n *Network) roadIndex(member func(int) bool) *space.Index {
	points, numbers := make([]space.Point, len(n.Roads)), map[string]float64{}
	for i, p := range n.Roads {
		if _, ok := numbers[p.Road]; !ok {
			numbers[p.Road] = float64(len(numbers))
		}
		points[i] = space.Point{p.Along, 1e9 * numbers[p.Road]}
	}
	return space.NewIndex(points, func(j int) bool { return n.onRoad(j) && member(j) })
}

// fitGASM chooses what errs least on sensors that are left out, seeing L steps ahead as a live
// estimate does. It returns nil if no sensor has a neighbour on its road.
func (s *Survey) fitGASM(h stretch) *gasm {
	n := &s.network
	var spots []spot
	var truths, gaps []float64
	for _, at := range h.spots(n.roadIndex(func(j int) bool { return s.Labelled(j) > 0 }), n.onRoad, 0, roadNeighbours, 3000) {
		if at.near = n.sameRoad(at.sensor, at.near); len(at.near) > 0 {
			spots, truths = append(spots, at), append(truths, h.value(at.row, at.sensor))
			gaps = append(gaps, math.Abs(n.Roads[at.near[0]].Along-n.Roads[at.sensor].Along))
		}
	}
	if len(spots) == 0 {
		return nil
	}

	// The thresholds are shares of the free speed, so that any unit will do.
	var crossovers []crossover
	free := max(math.Abs(quantile(slices.Clone(truths), 0.85)), 1e-20)
	for _, threshold := range []float64{0.45, 0.6, 0.75, 0.9} {
		for _, width := range []float64{0.05, 0.15, 0.35} {
			crossovers = append(crossovers, crossover{threshold * free, width * free})
		}
	}
	var best *gasm
	least, spacing := math.Inf(1), max(median(gaps), 1)
	for _, sigma := range []float64{0.25, 0.6, 1.5} {
		for _, tau := range []float64{0.15, 0.4, 1, 2.5} {
			if g, loss := s.trySmoothing(smoothing{sigma * spacing, tau}, crossovers, h, spots); best == nil || loss < least {
				best, least = g, loss
			}
		}
	}

	best.Scale = newScale(truths, 0)
	errors, scatters := make([]float64, len(spots)), make([]float64, len(spots))
	for i, at := range spots {
		z, scatter := best.estimate(n, h, at, h.Steps[at.row]+int64(n.Lag))
		errors[i], scatters[i] = best.Scale.to(truths[i])-z, scatter
	}
	best.Calibration = calibrate(errors, scatters)
	return best
}

// trySmoothing returns the crossover and the roads' directions that best suit g, and their absolute error.
func (s *Survey) trySmoothing(g smoothing, crossovers []crossover, h stretch, spots []spot) (best *gasm, least float64) {
	n := &s.network
	var roads []string
	for _, at := range spots {
		roads = append(roads, n.Roads[at.sensor].Road)
	}
	slices.Sort(roads)
	roads = slices.Compact(roads)

	losses := make([][2]float64, len(crossovers)*len(roads)) // by crossover, road and direction
	for _, at := range spots {
		road, _ := slices.BinarySearch(roads, n.Roads[at.sensor].Road)
		for d, direction := range [2]float64{1, -1} {
			both := g.waves(n, h, at, h.Steps[at.row]+int64(n.Lag), direction)
			for c, crossover := range crossovers {
				losses[c*len(roads)+road][d] += math.Abs(crossover.mix(both).speed - h.value(at.row, at.sensor))
			}
		}
	}
	for c, crossover := range crossovers {
		tried, total := &gasm{Smoothing: g, Switch: crossover}, 0.0
		for r, loss := range losses[c*len(roads):][:len(roads)] {
			if total += min(loss[0], loss[1]); loss[1] < loss[0] {
				tried.Reversed = append(tried.Reversed, roads[r])
			}
		}
		if best == nil || total < least {
			best, least = tried, total
		}
	}
	return best, least
}

// alongRoad estimates a sensor by GASM, or returns false if nothing on its road reported in the row.
func (f *Field) alongRoad(g *gasm, sensor, at int) (guess, bool) {
	near := f.nearestOnRoad(sensor, at)
	if len(near) == 0 {
		return guess{}, false
	}
	z, scatter := g.estimate(&f.network, stretch{History: f.recent}, spot{sensor, at, near}, math.MaxInt64)
	return guess{z, scatter + g.Calibration.Floor, &g.Scale, g.Calibration.Errors, "gasm"}, true
}

func (f *Field) nearestOnRoad(sensor, at int) []int {
	if !f.network.onRoad(sensor) {
		return nil
	}
	if f.roadIndexes[at] == nil {
		f.roadIndexes[at] = f.network.roadIndex(func(j int) bool { return known(cell(f.recent.Rows[at], j)) })
	}
	return f.network.sameRoad(sensor, f.roadIndexes[at].Nearest(sensor, roadNeighbours))
}
