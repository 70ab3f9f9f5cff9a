// Package kriging weighs the readings at some sites so as to estimate the value at another place.
package kriging

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
	"ekmcd/internal/space"
	"ekmcd/internal/stats"
)

// A Variogram is the covariance exp(−distance/Range), plus Nugget for a site with itself.
// The zero Variogram stands for inverse-distance weighting.
type Variogram struct{ Range, Nugget float64 }

// Weights returns the weights of ordinary kriging, one for each site. They sum to 1.
func (v Variogram) Weights(at space.Point, sites []space.Point) []float64 {
	return WeightsOf([]Variogram{v}, at, sites)[0]
}

// WeightsOf returns the weights of each variogram. It is quicker than a call of [Variogram.Weights] for each,
// because variograms of one range share their covariances. Equal variograms share one slice of weights.
func WeightsOf(variograms []Variogram, at space.Point, sites []space.Point) [][]float64 {
	n := len(sites)
	distances := make([]float64, 0, n*(n+3)/2) // from at, and then the lower triangle of those between the sites
	for _, site := range sites {
		distances = append(distances, at.Distance(site))
	}
	all, covariances := make([][]float64, len(variograms)), make([][]float64, len(variograms))
	var l linalg.Skyline
	for r, v := range variograms {
		if same := slices.Index(variograms, v); same < r {
			all[r] = all[same]
			continue
		}
		if v.Range == 0 {
			all[r] = inverseDistanceWeights(distances[:n])
			continue
		}
		if l == nil {
			l = linalg.Lower(n, func(i, j int) float64 { return sites[i].Distance(sites[j]) })
			for _, row := range l {
				distances = append(distances, row...)
			}
		}
		first := slices.IndexFunc(variograms, func(u Variogram) bool { return u.Range == v.Range })
		if first == r {
			covariances[r] = floats.ScaleTo(make([]float64, len(distances)), -1/v.Range, distances)
			linalg.Exp(covariances[r])
		}
		among := covariances[first][n:]
		for _, row := range l {
			among = among[copy(row, among):]
		}
		all[r] = solve(l, covariances[first][:n], v.Nugget, math.Inf(1))
	}
	return all
}

// inverseDistanceWeights goes by the square of the distance. A site within a metre counts as a metre away.
func inverseDistanceWeights(distances []float64) []float64 {
	w := make([]float64, len(distances))
	for i, d := range distances {
		w[i] = 1 / max(d*d, 1)
	}
	stats.SumToOne(w)
	return w
}

// solve returns the weights, given the covariances among the sites and those with the target. It overwrites among.
// If the variance of the mean is infinite, this is ordinary kriging.
func solve(among linalg.Skyline, withTarget []float64, nugget, meanVariance float64) []float64 {
	w, ones := slices.Clone(withTarget), slices.Repeat([]float64{1}, len(among))
	among.Factor(nugget)
	among.Forward(w)
	among.Forward(ones)
	floats.AddScaled(w, (1-floats.Dot(ones, w))/(floats.Dot(ones, ones)+1/meanVariance), ones)
	among.Backward(w)
	return w
}

// A Field is a random field whose mean is unknown, with a finite variance. Unlike ordinary kriging, which is
// its limit as that variance grows, it gives any two places a covariance. Its Range must be positive.
type Field struct {
	Variogram
	MeanVariance float64
}

// Covariance returns that of the values at two places, without the nugget.
func (f Field) Covariance(p, q space.Point) float64 { return f.MeanVariance + f.correlation(p, q) }

func (f Field) correlation(p, q space.Point) float64 { return math.Exp(-p.Distance(q) / f.Range) }

// Krige returns the weights of the sites for a place, and the variance of the error there.
func (f Field) Krige(at space.Point, sites []space.Point) (weights []float64, variance float64) {
	withTarget := make([]float64, len(sites))
	for i, site := range sites {
		withTarget[i] = f.correlation(at, site)
	}
	among := linalg.Lower(len(sites), func(i, j int) float64 { return f.correlation(sites[i], sites[j]) })
	weights = solve(among, withTarget, f.Nugget, f.MeanVariance)
	unexplained := 1 - floats.Dot(weights, withTarget) + f.MeanVariance*(1-floats.Sum(weights))
	return weights, f.Nugget + max(unexplained, 0)
}
