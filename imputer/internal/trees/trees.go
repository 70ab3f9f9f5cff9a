// Package trees is gradient boosting of small regression trees, under Huber's loss.
//
// A smooth kernel cannot follow a threshold, such as the speed at which a road jams. Trees err
// differently, so the two together err less.
package trees

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	count     = 80
	depth     = 4
	leaves    = 1 << depth
	bins      = 32
	splitRows = 1500 // at most so many choose a split
	rate      = 0.15
	damping   = 20 // the weight of the imaginary rows that hold a split back
)

// A Forest is a sum of trees.
type Forest []Tree

// A Tree is complete. Its root is node 1, and the children of node n are 2n and 2n+1.
type Tree struct {
	Features   [leaves]int32
	Thresholds [leaves]float32
	Values     [leaves]float32
}

// Predict returns the forest's value at x.
func (f Forest) Predict(x []float64) float64 {
	var sum float32
	for i := range f {
		tree, node := &f[i], 1
		for node < leaves {
			right := float32(x[tree.Features[node]]) > tree.Thresholds[node]
			if node *= 2; right {
				node++
			}
		}
		sum += tree.Values[node-leaves]
	}
	return float64(sum)
}

// A column is a feature cut at its quantiles.
type column struct {
	edges []float32
	bins  []uint8 // of each row: how many edges it is above
}

func newColumn(x *mat.Dense, j int, rng *rand.Rand) column {
	n, _ := x.Dims()
	sample := make([]float32, 8*bins)
	for i := range sample {
		sample[i] = float32(x.At(rng.IntN(n), j))
	}
	slices.Sort(sample)
	c := column{bins: make([]uint8, n)}
	for b := 1; b < bins; b++ {
		c.edges = append(c.edges, sample[b*len(sample)/bins])
	}
	for i := range n {
		v, b := float32(x.RawRowView(i)[j]), 0
		for half := bins / 2; half > 0; half /= 2 { // without branches, which would be mispredicted
			b += half * int(math.Float32bits(c.edges[b+half-1]-v)>>31)
		}
		c.bins[i] = uint8(b)
	}
	return c
}

// A tally sums the pull of some rows on the estimate, and their weight.
type tally struct{ pull, weight float32 }

func (t *tally) add(u tally) { t.pull, t.weight = t.pull+u.pull, t.weight+u.weight }

func (t *tally) gain() float32 { return t.pull * t.pull / (t.weight + damping) }

type grower struct {
	columns []column
	chances []float64
	rng     *rand.Rand
	pulls   []tally // by row
	nodes   []uint8 // where each row is in the tree
}

// Fit returns a forest that estimates y from the rows of x. Each row's error counts by its weight,
// which is 1 on average. At each level of a tree, each feature is tried with its given chance.
func Fit(x *mat.Dense, y, weights, chances []float64) Forest {
	n, d := x.Dims()
	g := grower{make([]column, d), chances, rand.New(rand.NewPCG(1, 1)), make([]tally, n), make([]uint8, n)}
	for j := range g.columns {
		g.columns[j] = newColumn(x, j, g.rng)
	}
	forest, left := make(Forest, count), slices.Clone(y)
	sizes, stiffness := make([]float64, 200), make([]float32, n)
	for t := range forest {
		for i := range sizes {
			sizes[i] = math.Abs(left[g.rng.IntN(n)])
		}
		slices.Sort(sizes)
		usual := sizes[len(sizes)/2] + 1e-9
		for i, r := range left { // beyond the median, a residual pulls no harder
			stiffness[i] = float32(weights[i] / max(math.Abs(r)/usual, 1))
			g.pulls[i], g.nodes[i] = tally{stiffness[i] * float32(r), float32(weights[i])}, 1
		}

		tree := &forest[t]
		for level := range depth {
			g.split(tree, level)
		}
		var sums [leaves]tally
		for i, node := range g.nodes {
			sums[node-leaves].add(tally{g.pulls[i].pull, stiffness[i]})
		}
		for leaf, s := range sums {
			tree.Values[leaf] = rate * s.pull / (s.weight + damping/4)
		}
		for i, node := range g.nodes {
			left[i] -= float64(tree.Values[node-leaves])
		}
	}
	return forest
}

// split chooses the cuts of one level, and moves the rows down.
func (g *grower) split(tree *Tree, level int) {
	var gains [leaves]float32
	var cuts [leaves]uint8
	var tallies [leaves][bins]tally
	first, end := 1<<level, 2<<level
	stride := 1 + len(g.nodes)/splitRows
	offset := g.rng.IntN(stride)
	for j, c := range g.columns {
		if g.rng.Float64() > g.chances[j] {
			continue
		}
		clear(tallies[first:end])
		nodes, pulls := g.nodes[:len(c.bins)], g.pulls[:len(c.bins)]
		for i := offset; i < len(c.bins); i += stride {
			tallies[nodes[i]%leaves][c.bins[i]%bins].add(pulls[i])
		}
		for node := first; node < end; node++ {
			if gain, cut := bestCut(&tallies[node]); gain > gains[node] {
				gains[node], cuts[node], tree.Features[node] = gain, cut, int32(j)
			}
		}
	}
	for node := first; node < end; node++ {
		tree.Thresholds[node] = g.columns[tree.Features[node]].edges[cuts[node]]
	}
	for i, node := range g.nodes {
		if g.nodes[i] *= 2; g.columns[tree.Features[node]].bins[i] > cuts[node] {
			g.nodes[i]++
		}
	}
}

// bestCut returns the last bin that should go left.
func bestCut(tallies *[bins]tally) (best float32, cut uint8) {
	var all, below tally
	for _, t := range tallies {
		all.add(t)
	}
	for b, t := range tallies[:bins-1] {
		below.add(t)
		above := tally{all.pull - below.pull, all.weight - below.weight}
		if gain := below.gain() + above.gain(); gain > best {
			best, cut = gain, uint8(b)
		}
	}
	return best, cut
}
