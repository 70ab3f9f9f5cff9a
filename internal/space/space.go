// Package space finds the nearest of a set of points.
package space

import (
	"cmp"
	"math"
	"slices"
)

// A Point is a place, in metres.
type Point [3]float64

// Distance returns the length of the straight line from p to q.
func (p Point) Distance(q Point) float64 {
	x, y, z := p[0]-q[0], p[1]-q[1], p[2]-q[2]
	return math.Sqrt(x*x + y*y + z*z)
}

// An Index is a k-d tree. Of points equally far it prefers the one listed first, so that an answer
// never depends on how the tree was built.
type Index struct {
	points []Point
	order  []int // each range has its median at its middle
	axes   []int // along which that median splits it
}

// NewIndex indexes those of the points for which member is true, in time n·log²n.
func NewIndex(points []Point, member func(int) bool) *Index {
	x := &Index{points: points}
	for i := range points {
		if member(i) {
			x.order = append(x.order, i)
		}
	}
	x.axes = make([]int, len(x.order))
	x.build(0, len(x.order))
	return x
}

func (x *Index) build(from, to int) {
	if to-from < 2 {
		return
	}
	part, axis, widest := x.order[from:to], 0, -1.0
	for a := range len(Point{}) {
		low, high := math.Inf(1), math.Inf(-1)
		for _, i := range part {
			low, high = min(low, x.points[i][a]), max(high, x.points[i][a])
		}
		if high-low > widest {
			axis, widest = a, high-low
		}
	}
	slices.SortFunc(part, func(i, j int) int { return cmp.Compare(x.points[i][axis], x.points[j][axis]) })
	middle := (from + to) / 2
	x.axes[middle] = axis
	x.build(from, middle)
	x.build(middle+1, to)
}

type hit struct {
	point    int
	distance float64
}

func byDistance(a, b hit) int {
	return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.point, b.point))
}

// Nearest returns up to k members other than point i, the nearest to it first.
func (x *Index) Nearest(i, k int) []int {
	at, hits := x.points[i], make([]hit, 0, k+1)
	var search func(from, to int)
	search = func(from, to int) {
		if from >= to {
			return
		}
		middle := (from + to) / 2
		p := x.order[middle]
		if h := (hit{p, at.Distance(x.points[p])}); p != i && (len(hits) < k || byDistance(h, hits[k-1]) < 0) {
			place, _ := slices.BinarySearchFunc(hits, h, byDistance)
			hits = slices.Insert(hits, place, h)[:min(len(hits)+1, k)]
		}
		near, far := [2]int{from, middle}, [2]int{middle + 1, to}
		beyond := at[x.axes[middle]] - x.points[p][x.axes[middle]]
		if beyond > 0 {
			near, far = far, near
		}
		search(near[0], near[1])
		if len(hits) < k || math.Abs(beyond) <= hits[k-1].distance {
			search(far[0], far[1])
		}
	}
	search(0, len(x.order))
	nearest := make([]int, len(hits))
	for n, h := range hits {
		nearest[n] = h.point
	}
	return nearest
}
