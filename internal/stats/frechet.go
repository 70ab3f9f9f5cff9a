package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"
)

// Frechet returns the discrete Fréchet distance between two curves, neither of them empty: the
// shortest lead with which two walkers can each visit their curve's points in order, never going back.
// It costs len(p)·len(q), by d(i,j) = max(|pᵢ − qⱼ|, min(d(i−1,j), d(i,j−1), d(i−1,j−1))).
func Frechet(p, q []r2.Vec) float64 {
	row := slices.Repeat([]float64{math.Inf(1)}, len(q)) // d² for the point of p before
	corner := 0.0
	for _, a := range p {
		left := math.Inf(1)
		for j, b := range q {
			left = max(r2.Norm2(r2.Sub(a, b)), min(row[j], left, corner))
			corner, row[j] = row[j], left
		}
		corner = math.Inf(1)
	}
	return math.Sqrt(row[len(q)-1])
}
