package spatial

import (
	"math"
	"slices"

	"ekmcd/imputer/internal/calibrate"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/kriging"
	"ekmcd/internal/stats"
)

// driftNeighbours is how many sensors kriging with a drift uses. A slope needs more of them than a level does,
// and a shard reads 40 around each of its own.
const driftNeighbours = 32

// Before there is a survey, the drift is assumed: a field that is a little noisy, and a slope that is hardly shrunk.
const assumedNugget, assumedSlope, assumedCurve = 0.1, 30, 0.002

// DriftKriging estimates a site from its position and its attributes, and trusts a noisy sensor less. It is an [Estimator].
type DriftKriging struct {
	Drift kriging.Drift
	Scale series.Scale // one for all sensors
	Noise []float64    // by sensor, a variance that adds to the nugget; nil if all are alike
	calibrate.ByScatter
}

// A cachedSolution is that of a sensor's inputs, which seldom change from one step to the next.
type cachedSolution struct {
	sensor   int
	inputs   []int
	solution *kriging.Solution
}

// AssumeDrift returns the estimator for a network with attributes that has no survey yet.
func AssumeDrift(n Network) *DriftKriging {
	k := &DriftKriging{Scale: series.Unscaled, Drift: kriging.Drift{Variogram: kriging.Variogram{Nugget: assumedNugget}, Effects: n.noEffects()}}
	for i := range k.Drift.Effects {
		k.Drift.Effects[i].Slope, k.Drift.Effects[i].Curve = assumedSlope, assumedCurve
	}
	return k
}

// noEffects returns one for each attribute, whose unit is its deviation among the sites.
func (n Network) noEffects() []kriging.Effect {
	if len(n.Attributes) == 0 {
		return nil
	}
	effects, column := make([]kriging.Effect, len(n.Attributes[0])), make([]float64, len(n.Attributes))
	for k := range effects {
		for i, row := range n.Attributes {
			column[i] = row[k]
		}
		_, effects[k].Unit = stats.Moments(column)
	}
	return effects
}

func (n Network) neighbourhood(sensor int, inputs []int) kriging.Neighbourhood {
	all := append(slices.Clone(inputs), sensor)
	if len(n.Attributes) == 0 {
		return kriging.NewNeighbourhood(stats.Pick(n.Sites, all), nil)
	}
	return kriging.NewNeighbourhood(stats.Pick(n.Sites, all), stats.Pick(n.Attributes, all))
}

// solve takes the distance to the last input as the range, if the drift is only assumed.
func (k *DriftKriging) solve(n Network, sensor int, inputs []int) *kriging.Solution {
	drift := k.Drift
	if drift.Range == 0 {
		drift.Range = n.Sites[sensor].Distance(n.Sites[inputs[len(inputs)-1]]) + 1
	}
	return drift.Solve(n.neighbourhood(sensor, inputs), k.noiseOf(inputs))
}

// solution returns nil if too few sensors reported in the row to show a slope.
func (k *DriftKriging) solution(f *Field, sensor, row int) ([]int, *kriging.Solution) {
	near := f.nearest(sensor, row, driftNeighbours)
	if len(near) < len(k.Drift.Effects)+2 {
		return nil, nil
	}
	if c := f.solved; c.sensor == sensor && slices.Equal(c.inputs, near) {
		return near, c.solution
	}
	// Only the latest is kept, since a sensor's steps are estimated together, and a solution is large.
	s := k.solve(f.Network, sensor, near)
	f.solved = cachedSolution{sensor, near, s}
	return near, s
}

// Estimate uses the nearest sensors that reported.
func (k *DriftKriging) Estimate(f *Field, sensor, row int) (Estimate, bool) {
	near, s := k.solution(f, sensor, row)
	if s == nil {
		return Estimate{}, false
	}
	values := make([]float64, len(near))
	for n, j := range near {
		values[n] = k.Scale.To(series.Value(f.Recent.Rows[row], j))
	}
	z, scatter := s.Estimate(values)
	e := Estimate{Method: "kriging", Scale: k.Scale, Z: z, Width: scatter + k.Floor, KeepsLevel: len(k.Drift.Effects) > 0 && !f.IsAmount()}
	if len(k.Errors) > 0 {
		e.Errors = &k.Errors
	}
	return e, !math.IsNaN(z + scatter)
}

// Inputs implements [Estimator].
func (k *DriftKriging) Inputs(f *Field, sensor, row int) ([]int, []float64, bool) {
	near, s := k.solution(f, sensor, row)
	if s == nil {
		return nil, nil, false
	}
	return slices.Clone(near), slices.Clone(s.Weights), true
}
