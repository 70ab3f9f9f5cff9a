// Package trees is gradient boosting of small regression trees, under Huber's loss.
//
// A smooth kernel cannot follow a threshold, such as the speed at which a road jams. Trees make
// different errors, so the two together are more accurate than either.
package trees

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	depth  = 4 // with bins, as much as lets a byte name both a node of a level and a bin
	leaves = 1 << depth
	bins   = 32

	groupSize      = 80   // trees that are descended side by side
	splitRows      = 1500 // about so many rows choose a split, which bounds its cost on a long history
	residualSample = 200  // residuals whose median is Huber's threshold; at most sampleSize
	splitPenalty   = 20   // is added to the weight of each side of a split, so that a few rows cannot win one
	leafPenalty    = 5    // is added to a leaf's weight, which shrinks the value of a leaf with few rows
)

// A Size says how a forest is grown.
type Size struct {
	Trees int     // a fixed number bounds the cost of a fit and of an estimate
	Rate  float64 // the share of the residual that one tree takes away, so that no single tree decides much
}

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
	for group := range slices.Chunk(f, groupSize) {
		var nodes [groupSize]uint8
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
func Fit(x *mat.Dense, y, weights, chances []float64, size Size) Forest {
	n, _ := x.Dims()
	g := newGrower(x, weights, chances)
	forest, residuals := make(Forest, size.Trees), slices.Clone(y)
	sizes, huberWeights := make([]float32, residualSample), make([]float64, n)
	for t := range forest {
		for i := range sizes {
			sizes[i] = float32(math.Abs(residuals[g.rng.IntN(n)]))
		}
		sort(sizes)
		threshold := float64(sizes[len(sizes)/2]) + 1e-9
		g.start(residuals, threshold, huberWeights)

		tree := &forest[t]
		for level := range depth {
			g.split(tree, level)
		}
		var sums [leaves]struct{ gradient, weight float64 }
		for i, node := range g.nodes {
			s := &sums[node%leaves]
			s.gradient, s.weight = s.gradient+huberWeights[i]*residuals[i], s.weight+huberWeights[i]
		}
		for leaf, s := range sums {
			tree.Values[leaf] = float32(size.Rate * s.gradient / (s.weight + leafPenalty))
		}
		for i, node := range g.nodes {
			residuals[i] -= float64(tree.Values[node%leaves])
		}
	}
	return forest
}
