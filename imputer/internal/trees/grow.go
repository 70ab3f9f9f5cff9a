package trees

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A tally holds two sums over some rows: of the loss's gradients in its upper half, and of their weights
// in its lower. Both are in fixed point, so that one addition updates both.
type tally int64

func (t tally) gradient() float64 { return float64(t >> 32) }
func (t tally) weight() float64   { return float64(uint32(t)) }

// featuresPerPass is how many features are tallied in one pass over the rows.
const featuresPerPass = 4

// A histogram has the tallies of one feature, for each node of a level.
type histogram [leaves / 2 * bins]tally

type grower struct {
	columns          []column
	weights, chances []float64
	rng              *rand.Rand
	unit             float64 // a weight of 1 in a tally: all the rows come to 2³⁰
	tallies          []tally // by row
	nodes            []uint8 // where each row is in the tree
	tried            []int32
	histograms       [featuresPerPass]histogram
}

func newGrower(x *mat.Dense, weights, chances []float64) *grower {
	n, _ := x.Dims()
	rng := rand.New(rand.NewPCG(1, 1))
	return &grower{
		columns: newColumns(x, rng), weights: weights, chances: chances, rng: rng,
		unit: (1 << 30) / (floats.Sum(weights) + splitPenalty), tallies: make([]tally, n), nodes: make([]uint8, n),
	}
}

// start puts every row at the root, and sets its weight under Huber's loss, by which the gradient stops growing
// at the threshold. A tally has the gradient as a multiple of the threshold, so it is no larger than the weight.
func (g *grower) start(residuals []float64, threshold float64, huberWeights []float64) {
	n, unit := len(residuals), g.unit
	weights, tallies, nodes, huberWeights := g.weights[:n], g.tallies[:n], g.nodes[:n], huberWeights[:n]
	for i, r := range residuals {
		size := max(math.Float64bits(r)&^(1<<63), math.Float64bits(threshold)) // comparing bits is quicker than comparing floats
		share := weights[i] / math.Float64frombits(size)
		huberWeights[i], tallies[i], nodes[i] = share*threshold, tally(share*r*unit)<<32+tally(weights[i]*unit), 1
	}
}

// A cut sends a feature's bins up to the last to the left.
type cut struct {
	gain    float64
	feature int32
	last    uint8
}

// split chooses the cuts of one level, and moves the rows down.
func (g *grower) split(tree *Tree, level int) {
	first, stride := 1<<level, 1+len(g.nodes)/splitRows
	offset := g.rng.IntN(stride)
	g.tried = g.tried[:0]
	for j := range g.columns {
		if !(g.rng.Float64() > g.chances[j]) {
			g.tried = append(g.tried, int32(j))
		}
	}
	var cuts [leaves]cut
	for at := 0; at < len(g.tried); at += featuresPerPass {
		features := g.tried[at:min(at+featuresPerPass, len(g.tried))]
		var binned [featuresPerPass][]uint8
		for k := range binned {
			binned[k] = g.columns[features[k%len(features)]].bins
			clear(g.histograms[k][first%(leaves/2)*bins:][:first*bins])
		}
		addToHistograms(&g.histograms, &binned, g.nodes, g.tallies, uint(offset), uint(stride))
		for k, feature := range features {
			for node := first; node < 2*first; node++ {
				cuts[node].improve(feature, (*[bins]tally)(g.histograms[k][node%(leaves/2)*bins:]), splitPenalty*g.unit)
			}
		}
	}
	var binned [leaves][]uint8
	for node := first; node < 2*first; node++ {
		c := &g.columns[cuts[node].feature]
		tree.Features[node], tree.Thresholds[node], binned[node] = cuts[node].feature, c.edges[cuts[node].last], c.bins
	}
	nodes := g.nodes
	for i, node := range nodes {
		nodes[i] = 2*node + uint8(bit(binned[node%leaves][i] > cuts[node%leaves].last))
	}
}

// addToHistograms adds every stride-th row, from i on, to the histograms.
func addToHistograms(h *[featuresPerPass]histogram, binned *[featuresPerPass][]uint8, nodes []uint8, tallies []tally, i, stride uint) {
	n := len(nodes)
	a, b, c, d, tallies := binned[0][:n], binned[1][:n], binned[2][:n], binned[3][:n], tallies[:n]
	for ; i < uint(n); i += stride {
		t, at := tallies[i], nodes[i]*bins // which wraps, to the node's place in its level
		h[0][at+a[i]] += t
		h[1][at+b[i]] += t
		h[2][at+c[i]] += t
		h[3][at+d[i]] += t
	}
}

// improve moves c to the feature's best cut, if that gains more. Each side gains gradient²/(weight + penalty).
func (c *cut) improve(feature int32, tallies *[bins]tally, penalty float64) {
	var below, all tally
	for b := 0; b < bins; b += 4 {
		all += tallies[b] + tallies[b+1] + tallies[b+2] + tallies[b+3]
	}
	gradient, weight, best := all.gradient(), all.weight(), c.gain
	for b, t := range tallies[:bins-1] {
		below += t
		p, v, q, w := below.gradient(), below.weight()+penalty, gradient-below.gradient(), weight-below.weight()+penalty
		if scaled := p*p*w + q*q*v; scaled > best*(v*w) { // few cuts get as far as the division
			if gain := scaled / (v * w); gain > best {
				best, *c = gain, cut{gain, feature, uint8(b)}
			}
		}
	}
}
