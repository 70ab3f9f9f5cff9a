// Package trees is gradient boosting of small regression trees, under Huber's loss.
//
// A smooth kernel cannot follow a threshold, such as the speed at which a road jams. Trees err
// differently, so the two together err less.
package trees

import (
	"math"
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
	for group := range slices.Chunk(f, count) {
		var nodes [count]uint8
		for i := range group {
			nodes[i] = group[i].child(1, x)
		}
		for range depth - 1 { // a level of every tree in turn, since they do not wait for each other
			for i := range group {
				nodes[i] = group[i].child(nodes[i], x)
			}
		}
		for i := range group {
			sum += group[i].Values[nodes[i]%leaves]
		}
	}
	return float64(sum)
}

func (t *Tree) child(node uint8, x []float64) uint8 {
	return 2*node + uint8(bit(float32(x[t.Features[node%leaves]]) > t.Thresholds[node%leaves]))
}

// bit compiles to no branch. Which way a row goes is too hard for a processor to predict.
func bit(b bool) uint {
	if b {
		return 1
	}
	return 0
}

// Fit returns a forest that estimates y from the rows of x. Each row's error counts by its weight,
// which is 1 on average. At each level of a tree, each feature is tried with its given chance.
func Fit(x *mat.Dense, y, weights, chances []float64) Forest {
	n, _ := x.Dims()
	g := newGrower(x, weights, chances)
	forest, left := make(Forest, count), slices.Clone(y)
	sizes, stiffness := make([]float32, 200), make([]float64, n)
	for t := range forest {
		for i := range sizes {
			sizes[i] = float32(math.Abs(left[g.rng.IntN(n)]))
		}
		sort(sizes)
		usual := float64(sizes[len(sizes)/2]) + 1e-9
		g.start(left, usual, stiffness)

		tree := &forest[t]
		for level := range depth {
			g.split(tree, level)
		}
		var sums [leaves]struct{ pull, stiffness float64 }
		for i, node := range g.nodes {
			s := &sums[node%leaves]
			s.pull, s.stiffness = s.pull+stiffness[i]*left[i], s.stiffness+stiffness[i]
		}
		for leaf, s := range sums {
			tree.Values[leaf] = float32(rate * s.pull / (s.stiffness + damping/4))
		}
		for i, node := range g.nodes {
			left[i] -= float64(tree.Values[node%leaves])
		}
	}
	return forest
}
