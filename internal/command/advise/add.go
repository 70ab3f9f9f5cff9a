package advise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"ekmcd/internal/linalg"
	"ekmcd/internal/space"
)

const (
	krigingInputs = 12
	surroundings  = 80 // how many candidates around a site count towards its gain: the ground of about five sensors
)

// A covariance is exp(−distance/reach), plus the nugget for a place with itself. It also has a large
// constant, which stands for the unknown mean of ordinary kriging.
type covariance struct{ reach, nugget float64 }

func (c covariance) between(p, q space.Point) float64 { return 100 + math.Exp(-p.Distance(q)/c.reach) }

// krige returns the weights of some points for a place, and the variance of the error there.
func (c covariance) krige(at space.Point, points []space.Point, near []int) (weights []float64, variance float64) {
	l := linalg.Lower(len(near), func(i, j int) float64 { return c.between(points[near[i]], points[near[j]]) })
	l.Factor(c.nugget)
	k := make([]float64, len(near))
	for i, j := range near {
		k[i] = c.between(at, points[j])
	}
	weights = slices.Clone(k)
	l.Solve(weights)
	return weights, c.nugget + max(c.between(at, at)-linalg.Dot(weights, k), 0)
}

// A ground is the chart of a network: its listed sensors, then the candidates for new ones.
type ground struct {
	network
	points     []space.Point
	index      *space.Index // of the working sensors
	covariance covariance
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
	chart, ok := newChart(n.sites, n.Sensors[0].Geographic)
	if !ok {
		return nil, nil
	}
	g := &ground{network: n}
	for _, site := range n.sites {
		g.points = append(g.points, chart.flatten(site))
	}
	g.points = append(g.points, within(g.points, min(max(16*len(n.sites), 200), 50_000))...)
	g.index = space.NewIndex(g.points, func(i int) bool { return i < len(n.sites) && n.working[i] })
	g.covariance = g.chooseCovariance()
	if err := g.layOut(ctx); err != nil {
		return nil, err
	}

	for len(sites) < count {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		g.refresh()
		best := slices.MaxFunc(g.candidates, func(a, b candidate) int { return cmp.Compare(a.gain, b.gain) })
		if !(best.gain > 0) {
			break
		}
		at, total := g.points[best.point], 0.0
		for _, t := range best.around {
			total += g.candidates[t].expectedError()
		}
		site, position := chart.site(at)
		site.Nearest, site.Error, site.Fall = n.nearest(position, g.index.Nearest(best.point, 1)[0]), best.expectedError(), best.gain/total
		site.Radius = math.Round(at.Distance(g.points[g.candidates[best.around[len(best.around)-1]].point]))
		sites = append(sites, site)
		g.build(best.point)
	}
	return sites, nil
}

// leaveOut kriges a sensor from its neighbours at some of its steps. It returns the MAE, and the mean
// kriging deviation, which is 0 if none of them reported with it.
func (g *ground) leaveOut(sensor int, c covariance) (mae, deviation float64) {
	var before []int
	var weights []float64
	var variance, count float64
	all := g.index.Nearest(sensor, krigingInputs)
	for _, t := range g.rows(sensor, 0, len(g.Rows), 100) {
		row := g.Rows[t]
		near := slices.DeleteFunc(slices.Clone(all), func(j int) bool { return math.IsNaN(row[j]) })
		if len(near) == 0 {
			continue
		}
		if !slices.Equal(near, before) {
			weights, variance = c.krige(g.points[sensor], g.points, near)
			before = near
		}
		miss := 0.0
		for k, j := range near {
			miss += weights[k] * (row[j] - row[sensor])
		}
		mae, deviation, count = mae+math.Abs(miss), deviation+math.Sqrt(variance), count+1
	}
	return mae / max(count, 1), deviation / max(count, 1)
}

// chooseCovariance returns the one that errs least on a sample of sensors left out.
func (g *ground) chooseCovariance() (best covariance) {
	var sample []int
	var reaches []float64
	for i, works := range g.working {
		if works {
			sample = append(sample, i)
		}
	}
	for k := range min(len(sample), 100) {
		sample[k] = sample[k*max(len(sample), 100)/100]
		near := g.index.Nearest(sample[k], krigingInputs)
		reaches = append(reaches, g.points[sample[k]].Distance(g.points[near[len(near)-1]]))
	}
	least := math.Inf(1)
	for _, reach := range []float64{1, 0.3, 3} {
		for _, nugget := range []float64{0.1, 0.01, 0.5} {
			c, loss := covariance{reach * max(stat.Mean(reaches, nil), 1), nugget}, 0.0
			for _, sensor := range sample[:len(reaches)] {
				mae, _ := g.leaveOut(sensor, c)
				loss += mae
			}
			if loss < 0.99*least {
				best, least = c, loss
			}
		}
	}
	return best
}

// layOut makes the candidates. Each scales its error by that of the sensors near it.
func (g *ground) layOut(ctx context.Context) error {
	first := len(g.sites)
	maes, deviations := make([]float64, first), make([]float64, first)
	for i, works := range g.working {
		if err := ctx.Err(); err != nil {
			return err
		} else if works {
			maes[i], deviations[i] = g.leaveOut(i, g.covariance)
		}
	}
	others := space.NewIndex(g.points, func(i int) bool { return i >= first })
	for point := first; point < len(g.points); point++ {
		c := candidate{point: point, near: g.index.Nearest(point, krigingInputs), around: []int{point - first}}
		for _, other := range others.Nearest(point, min(surroundings, (len(g.points)-first)/4)) {
			c.around = append(c.around, other-first)
		}
		var mae, deviation float64
		for rank, j := range c.near {
			mae, deviation = mae+maes[j]/float64(3+rank), deviation+deviations[j]/float64(3+rank)
		}
		if deviation > 0 {
			c.scale = mae / deviation
		}
		g.candidates = append(g.candidates, c)
	}
	return nil
}

// refresh kriges the candidates whose sensors have changed, and works out the gains that depend on them.
// A sensor at c lowers the variance at t by cov(t, c)²/var(c), all given the sensors near c.
func (g *ground) refresh() {
	for i := range g.candidates {
		c := &g.candidates[i]
		if c.stale = c.weights == nil; c.stale {
			c.weights, c.variance = g.covariance.krige(g.points[c.point], g.points, c.near)
		}
	}
	for i := range g.candidates {
		c := &g.candidates[i]
		if c.taken || !slices.ContainsFunc(c.around, func(t int) bool { return g.candidates[t].stale }) {
			continue
		}
		c.gain = 0
		for _, t := range c.around {
			target := &g.candidates[t]
			at := g.points[target.point]
			shared := g.covariance.between(at, g.points[c.point])
			for k, j := range c.near {
				shared -= c.weights[k] * g.covariance.between(at, g.points[j])
			}
			left := max(target.variance-shared*shared/c.variance, g.covariance.nugget)
			c.gain += target.expectedError() - target.scale*math.Sqrt(left)
		}
	}
}

// build puts a sensor at a candidate's point.
func (g *ground) build(point int) {
	for i := range g.candidates {
		c := &g.candidates[i]
		distance := func(j int) float64 { return g.points[c.point].Distance(g.points[j]) }
		place, _ := slices.BinarySearchFunc(c.near, distance(point), func(j int, d float64) int { return cmp.Compare(distance(j), d) })
		if place < krigingInputs {
			c.near, c.weights = slices.Insert(c.near, place, point)[:min(len(c.near)+1, krigingInputs)], nil
		}
		if c.point == point {
			c.taken, c.gain = true, 0
		}
	}
}
