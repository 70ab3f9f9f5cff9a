package imputer

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
)

// A variogram is the covariance exp(−distance/Range), plus Nugget for a site with itself.
// The zero variogram stands for inverse-distance weighting.
type variogram struct{ Range, Nugget float64 }

// weights returns those of ordinary kriging, which sum to 1.
func (v variogram) weights(at Position, sites []Position) []float64 {
	return weightsOf([]variogram{v}, at, sites)[0]
}

// weightsOf returns the weights of each variogram. Equal ones share theirs, and those of one range their covariances.
func weightsOf(variograms []variogram, at Position, sites []Position) [][]float64 {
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
			all[r] = make([]float64, n)
			for i, d := range distances[:n] {
				all[r][i] = 1 / max(d*d, 1)
			}
			sumToOne(all[r])
			continue
		}
		if l == nil {
			l = linalg.Lower(n, func(i, j int) float64 { return sites[i].Distance(sites[j]) })
			for _, row := range l {
				distances = append(distances, row...)
			}
		}
		first := slices.IndexFunc(variograms, func(u variogram) bool { return u.Range == v.Range })
		if first == r {
			covariances[r] = floats.ScaleTo(make([]float64, len(distances)), -1/v.Range, distances)
			linalg.Exp(covariances[r])
		}
		all[r] = krige(l, covariances[first], v.Nugget)
	}
	return all
}

// krige returns the weights for the covariances with the target and then among the sites. It works in l.
func krige(l linalg.Skyline, covariances []float64, nugget float64) []float64 {
	w, ones, among := slices.Clone(covariances[:len(l)]), slices.Repeat([]float64{1}, len(l)), covariances[len(l):]
	for _, row := range l {
		among = among[copy(row, among):]
	}
	l.Factor(nugget)
	l.Forward(w)
	l.Forward(ones)
	floats.AddScaled(w, (1-floats.Dot(ones, w))/floats.Dot(ones, ones), ones)
	l.Backward(w)
	return w
}
