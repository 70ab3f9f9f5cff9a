package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// A quota says how many neighbours to choose in each way. Distance alone misleads: opposite
// carriageways are metres apart. Correlation alone picks many that say the same thing.
type quota struct {
	nearest       int
	complementary int // up to this total, each the one that best explains what those before it leave
	total         int // the rest by correlation
}

// choose returns sensors of p, whose candidates are listed nearest first, to explain its target by.
func (q quota) choose(p panel) []int {
	z, _, _ := standardised(p)
	shares, each := make([]float64, len(p.Sensors)), 1/float64(len(p.Steps))
	for t := range p.Steps {
		row := z.RawRowView(t)
		for j, v := range row {
			if !known(v) {
				row[j] = 0
			} else if shares[j] += each; math.Abs(v) > 3 {
				row[j] = math.Copysign(3, v)
			}
		}
	}
	g := linalg.Gram(z, nil)
	left := mat.DenseCopyOf(g) // what the chosen leave unexplained

	chosen := []int{0}
	for len(chosen) <= q.total {
		best, bestScore := 0, math.Inf(-1)
		for j := range p.Sensors {
			if shares[j] < 0.2 || slices.Contains(chosen, j) {
				continue
			}
			score := -float64(j)
			if len(chosen) > q.complementary {
				score = g.At(0, j) * g.At(0, j) / (g.At(j, j) + 1e-9)
			} else if len(chosen) > q.nearest {
				score = left.At(0, j) * left.At(0, j) / (left.At(j, j) + 0.1*g.At(j, j) + 1e-9)
			}
			if score > bestScore {
				best, bestScore = j, score
			}
		}
		if best == 0 {
			break
		}
		if chosen = append(chosen, best); len(chosen) <= q.complementary {
			v := mat.VecDenseCopyOf(left.RowView(best))
			left.RankOne(left, -1/(left.At(best, best)+0.02*g.At(best, best)+1e-9), v, v)
		}
	}
	return pick(p.Sensors, chosen[1:])
}
