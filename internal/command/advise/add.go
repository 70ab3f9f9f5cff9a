package advise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"ekmcd/internal/kriging"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

const (
	krigingInputs = 12 // the nearest sensors, which leave little weight to those behind them

	candidatesPerSensor = 16                      // a grid a quarter as wide as the sensors' spacing
	gainCandidates      = 5 * candidatesPerSensor // count towards a site's gain: the area of about five sensors
	minCandidates       = 200                     // so that a small network has a fine grid too
	maxCandidates       = 50_000                  // bounds the time

	sampleSensors = 100  // are left out to choose the variogram; this and the next bound the time
	sampleSteps   = 100  // at which each is estimated
	requiredRatio = 0.99 // a later variogram must bring the error below this share, which chance seldom does
	meanVariance  = 100  // far above the field's variance of 1, so that the result is nearly ordinary kriging's
	rankOffset    = 3    // a sensor's errors count by 1/(rankOffset + rank), so that the nearest does not decide alone
)

// The variograms that are tried, the likeliest first. A range is a multiple of the distance to the farthest input.
var (
	rangeFactors = []float64{1, 0.3, 3}
	nuggets      = []float64{0.1, 0.01, 0.5}
)

// A placement is the search for new sites, on a plane.
type placement struct {
	network
	points     []space.Point // the listed sensors, then the candidates
	index      *space.Index  // of the working sensors
	field      kriging.Field
	candidates []candidate
}

// A candidate is both a place for a sensor, and a place whose error counts.
type candidate struct {
	point    int
	near     []int   // the nearest points with a sensor, old or new
	around   []int   // the nearest candidates, itself first
	scale    float64 // MAE for a kriging deviation of 1, as at the sensors near it
	weights  []float64
	variance float64
	gain     float64 // the fall in the sum of the expected errors around it
	taken    bool
	stale    bool // whether its gain is out of date
}

func (c *candidate) expectedError() float64 { return c.scale * math.Sqrt(c.variance) }

// newSites takes, one by one, the candidates that most lower the expected error around them.
func (n network) newSites(ctx context.Context, count int) (sites []Site, err error) {
	plane, ok := newProjection(n.sites, n.Sensors[0].Geographic)
	if !ok {
		return nil, nil
	}
	p := &placement{network: n}
	for _, site := range n.sites {
		p.points = append(p.points, plane.project(site))
	}
	p.points = append(p.points, gridInHull(p.points, min(max(candidatesPerSensor*len(n.sites), minCandidates), maxCandidates))...)
	p.index = space.NewIndex(p.points, func(i int) bool { return i < len(n.sites) && n.working[i] })
	p.field = p.chooseField()
	if err := p.makeCandidates(ctx); err != nil {
		return nil, err
	}

	for len(sites) < count {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		p.refresh()
		best := slices.MaxFunc(p.candidates, func(a, b candidate) int { return cmp.Compare(a.gain, b.gain) })
		if !(best.gain > 0) {
			break
		}
		at, total := p.points[best.point], 0.0
		for _, t := range best.around {
			total += p.candidates[t].expectedError()
		}
		site, position := plane.site(at)
		site.Nearest, site.Error, site.Fall = n.nearest(position, p.index.Nearest(best.point, 1)[0]), best.expectedError(), best.gain/total
		site.Radius = math.Round(at.Distance(p.points[p.candidates[best.around[len(best.around)-1]].point]))
		sites = append(sites, site)
		p.addSensor(best.point)
	}
	return sites, nil
}

// leaveOut kriges a sensor from its neighbours at some of its steps. It returns the MAE, and the mean
// kriging deviation, which is 0 if none of them reported with it.
func (p *placement) leaveOut(sensor int, f kriging.Field) (mae, deviation float64) {
	var before []int
	var weights []float64
	var variance, count float64
	all := p.index.Nearest(sensor, krigingInputs)
	for _, t := range p.rows(sensor, 0, len(p.Rows), sampleSteps) {
		row := p.Rows[t]
		near := slices.DeleteFunc(slices.Clone(all), func(j int) bool { return math.IsNaN(row[j]) })
		if len(near) == 0 {
			continue
		}
		if !slices.Equal(near, before) {
			weights, variance = f.Krige(p.points[sensor], stats.Pick(p.points, near))
			before = near
		}
		residual := 0.0
		for k, j := range near {
			residual += weights[k] * p.Difference(row[j], row[sensor])
		}
		mae, deviation, count = mae+math.Abs(residual), deviation+math.Sqrt(variance), count+1
	}
	return mae / max(count, 1), deviation / max(count, 1)
}

// chooseField returns the one whose variogram gives the least error on a sample of sensors left out.
func (p *placement) chooseField() (best kriging.Field) {
	var sample []int
	var distances []float64
	for i, works := range p.working {
		if works {
			sample = append(sample, i)
		}
	}
	for k := range min(len(sample), sampleSensors) {
		sample[k] = sample[k*max(len(sample), sampleSensors)/sampleSensors]
		near := p.index.Nearest(sample[k], krigingInputs)
		distances = append(distances, p.points[sample[k]].Distance(p.points[near[len(near)-1]]))
	}
	least := math.Inf(1)
	for _, factor := range rangeFactors {
		for _, nugget := range nuggets {
			variogram := kriging.Variogram{Range: factor * max(stat.Mean(distances, nil), 1), Nugget: nugget}
			f, loss := kriging.Field{Variogram: variogram, MeanVariance: meanVariance}, 0.0
			for _, sensor := range sample[:len(distances)] {
				mae, _ := p.leaveOut(sensor, f)
				loss += mae
			}
			if loss < requiredRatio*least {
				best, least = f, loss
			}
		}
	}
	return best
}

// makeCandidates finds the neighbours of each candidate, and scales its error by that of the sensors near it.
func (p *placement) makeCandidates(ctx context.Context) error {
	first := len(p.sites)
	maes, deviations := make([]float64, first), make([]float64, first)
	for i, works := range p.working {
		if err := ctx.Err(); err != nil {
			return err
		} else if works {
			maes[i], deviations[i] = p.leaveOut(i, p.field)
		}
	}
	others := space.NewIndex(p.points, func(i int) bool { return i >= first })
	for point := first; point < len(p.points); point++ {
		c := candidate{point: point, near: p.index.Nearest(point, krigingInputs), around: []int{point - first}}
		for _, other := range others.Nearest(point, min(gainCandidates, (len(p.points)-first)/4)) {
			c.around = append(c.around, other-first)
		}
		var mae, deviation float64
		for rank, j := range c.near {
			mae, deviation = mae+maes[j]/float64(rankOffset+rank), deviation+deviations[j]/float64(rankOffset+rank)
		}
		if deviation > 0 {
			c.scale = mae / deviation
		}
		p.candidates = append(p.candidates, c)
	}
	return nil
}

// refresh kriges the candidates whose sensors have changed, and works out the gains that depend on them.
// A sensor at c lowers the variance at t by cov(t, c)²/var(c), all given the sensors near c.
func (p *placement) refresh() {
	for i := range p.candidates {
		c := &p.candidates[i]
		c.stale = c.weights == nil
		if c.stale {
			c.weights, c.variance = p.field.Krige(p.points[c.point], stats.Pick(p.points, c.near))
		}
	}
	for i := range p.candidates {
		c := &p.candidates[i]
		if c.taken || !slices.ContainsFunc(c.around, func(t int) bool { return p.candidates[t].stale }) {
			continue
		}
		c.gain = 0
		for _, t := range c.around {
			target := &p.candidates[t]
			at := p.points[target.point]
			shared := p.field.Covariance(at, p.points[c.point])
			for k, j := range c.near {
				shared -= c.weights[k] * p.field.Covariance(at, p.points[j])
			}
			left := max(target.variance-shared*shared/c.variance, p.field.Nugget)
			c.gain += target.expectedError() - target.scale*math.Sqrt(left)
		}
	}
}

// addSensor puts a sensor at a candidate's point.
func (p *placement) addSensor(point int) {
	for i := range p.candidates {
		c := &p.candidates[i]
		distance := func(j int) float64 { return p.points[c.point].Distance(p.points[j]) }
		place, _ := slices.BinarySearchFunc(c.near, distance(point), func(j int, d float64) int { return cmp.Compare(distance(j), d) })
		if place < krigingInputs {
			c.near, c.weights = slices.Insert(c.near, place, point)[:min(len(c.near)+1, krigingInputs)], nil
		}
		if c.point == point {
			c.taken, c.gain = true, 0
		}
	}
}
