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
func (p Point) Distance(q Point) float64 { return length(p[0]-q[0], p[1]-q[1], p[2]-q[2]) }

// length rounds each square, so that no compiler fuses them and equal distances are equal everywhere.
func length(x, y, z float64) float64 { return math.Sqrt(float64(x*x) + float64(y*y) + float64(z*z)) }

// An Index is a k-d tree. Of points equally far it prefers the one listed first, so that an answer
// never depends on how the tree was built. It is safe for concurrent use.
type Index struct {
	points []Point
	order  []int  // each node has a range of it, and each of its children a half of that
	nodes  []node // the root is 1, and the children of n are 2n and 2n+1
}

// A node is the box around its points. By the lowest index among them, a search can skip many points that share one position.
type node struct {
	low, high Point
	first     int
}

// leafSize is the most points in a leaf. So few are quicker to scan than to split again.
const leafSize = 8

// NewIndex indexes those of the points for which member is true, in time n·log²n.
func NewIndex(points []Point, member func(int) bool) *Index {
	x := &Index{points: points}
	for i := range points {
		if member(i) {
			x.order = append(x.order, i)
		}
	}
	leaves := 1
	for leaves*leafSize < len(x.order) {
		leaves *= 2
	}
	x.nodes = make([]node, 2*leaves)
	if len(x.order) > 0 {
		x.build(1, x.order)
	}
	return x
}

func (x *Index) build(n int, part []int) {
	box := node{x.points[part[0]], x.points[part[0]], slices.Min(part)}
	axis := 0
	for a := range len(Point{}) {
		for _, i := range part {
			box.low[a], box.high[a] = min(box.low[a], x.points[i][a]), max(box.high[a], x.points[i][a])
		}
		if box.high[a]-box.low[a] > box.high[axis]-box.low[axis] {
			axis = a
		}
	}
	x.nodes[n] = box
	if len(part) > leafSize {
		slices.SortFunc(part, func(i, j int) int { return cmp.Or(cmp.Compare(x.points[i][axis], x.points[j][axis]), i-j) })
		x.build(2*n, part[:len(part)/2])
		x.build(2*n+1, part[len(part)/2:])
	}
}

// Covers reports whether the index is of all these points and no others.
func (x *Index) Covers(points []Point) bool {
	return len(x.order) == len(points) && slices.Equal(x.points, points)
}

// Members returns them in an order in which those that follow each other are mostly near each other.
func (x *Index) Members() []int { return slices.Clone(x.order) }

// Nearest returns up to k members other than point i, the nearest to it first.
func (x *Index) Nearest(i, k int) []int { return (&Subset{index: x}).Nearest(i, k) }

// A Subset is some of an index's members. It costs next to nothing to make, and learns as it is searched
// which parts of the tree hold none of them. So it is not safe for concurrent use.
type Subset struct {
	index  *Index
	member func(int) bool // nil for all
	empty  []bool         // by node: whether it is known to hold no member
}

// Among returns the members for which member is true, which must not change.
func (x *Index) Among(member func(int) bool) *Subset {
	return &Subset{x, member, make([]bool, len(x.nodes))}
}

// Nearest returns up to k members other than point i, the nearest to it first.
func (s *Subset) Nearest(i, k int) []int {
	q := search{Subset: s, point: i, at: s.index.points[i], nearest: make([]neighbour, 0, k)}
	if k > 0 {
		q.visit(1, s.index.order)
	}
	nearest := make([]int, len(q.nearest))
	for n, h := range q.nearest {
		nearest[n] = h.point
	}
	return nearest
}

type neighbour struct {
	point    int
	distance float64
}

func (h neighbour) before(other neighbour) bool {
	return h.distance < other.distance || h.distance == other.distance && h.point < other.point
}

type search struct {
	*Subset
	point   int
	at      Point
	nearest []neighbour // the best so far, in order; its capacity is how many are wanted
}

func (q *search) wants(h neighbour) bool {
	return len(q.nearest) < cap(q.nearest) || h.before(q.nearest[len(q.nearest)-1])
}

// bound returns a lower bound: no point of the node comes before it.
func (q *search) bound(n int) neighbour {
	box := &q.index.nodes[n]
	gap := func(a int) float64 { return max(box.low[a]-q.at[a], q.at[a]-box.high[a], 0) }
	return neighbour{box.first, length(gap(0), gap(1), gap(2))}
}

func (q *search) visit(n int, part []int) {
	if q.member != nil && q.empty[n] {
		return
	}
	if len(part) <= leafSize {
		if found := q.scan(part); q.member != nil {
			q.empty[n] = !found
		}
		return
	}
	halves, bounds := [2][]int{part[:len(part)/2], part[len(part)/2:]}, [2]neighbour{q.bound(2 * n), q.bound(2*n + 1)}
	near := 0
	if bounds[1].before(bounds[0]) {
		near = 1
	}
	for _, side := range [2]int{near, 1 - near} {
		if q.wants(bounds[side]) {
			q.visit(2*n+side, halves[side])
		}
	}
	if q.member != nil {
		q.empty[n] = q.empty[2*n] && q.empty[2*n+1]
	}
}

// scan takes the nearest points of a leaf, and reports whether it has any member.
func (q *search) scan(leaf []int) (found bool) {
	for _, p := range leaf {
		if q.member != nil && !q.member(p) {
			continue
		}
		found = true
		if h := (neighbour{p, q.at.Distance(q.index.points[p])}); p != q.point && q.wants(h) {
			q.nearest = q.nearest[:min(len(q.nearest)+1, cap(q.nearest))]
			place := len(q.nearest) - 1
			for ; place > 0 && h.before(q.nearest[place-1]); place-- {
				q.nearest[place] = q.nearest[place-1]
			}
			q.nearest[place] = h
		}
	}
	return found
}
