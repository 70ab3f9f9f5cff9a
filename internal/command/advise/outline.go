package advise

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"ekmcd/imputer"
	"ekmcd/internal/space"
)

// A projection maps a network to a plane whose x runs along the network's length.
// On the globe it keeps distances
// and directions from the network's middle, so it also works at a pole and across the 180th meridian.
type projection struct {
	origin, x, y r3.Vec  // x and y are of length 1
	radius       float64 // of the globe; 0 on a plane
}

func vector(p space.Point) r3.Vec { return r3.Vec{X: p[0], Y: p[1], Z: p[2]} }

// newProjection returns false if the sites are all within a metre of each other.
func newProjection(sites []space.Point, geographic bool) (c projection, ok bool) {
	for _, site := range sites {
		c.origin = r3.Add(c.origin, r3.Scale(1/float64(len(sites)), vector(site)))
	}
	up := r3.Vec{Z: 1}
	if geographic {
		c.radius = r3.Norm(vector(sites[0]))
		if r3.Norm(c.origin) < 1 {
			c.origin = vector(sites[0])
		}
		up = r3.Unit(c.origin)
		c.origin = r3.Scale(c.radius, up)
	}
	for _, site := range sites {
		off := r3.Sub(vector(site), c.origin)
		off = r3.Sub(off, r3.Scale(r3.Dot(off, up), up))
		if r3.Norm(off) > r3.Norm(c.x) {
			c.x = off
		}
	}
	if r3.Norm(c.x) < 0.5 {
		return c, false
	}
	c.x = r3.Unit(c.x)
	c.y = r3.Cross(up, c.x)
	return c, true
}

func (c projection) project(site space.Point) space.Point {
	off := r3.Sub(vector(site), c.origin)
	x, y := r3.Dot(off, c.x), r3.Dot(off, c.y)
	if across := math.Hypot(x, y); c.radius > 0 && across > 0 {
		stretch := c.radius * math.Atan2(across, r3.Dot(vector(site), c.origin)/c.radius) / across
		x, y = stretch*x, stretch*y
	}
	return space.Point{x, y}
}

// site returns a point of the plane in the list's coordinates, to about a tenth of a metre, and its position.
func (c projection) site(p space.Point) (Site, space.Point) {
	off := r3.Add(r3.Scale(p[0], c.x), r3.Scale(p[1], c.y))
	if c.radius == 0 {
		x, y := math.Round(10*(c.origin.X+off.X))/10, math.Round(10*(c.origin.Y+off.Y))/10
		return Site{X: &x, Y: &y}, imputer.Plane(x, y)
	}
	angle := max(r3.Norm(off)/c.radius, 1e-15)
	v := r3.Add(r3.Scale(math.Cos(angle), c.origin), r3.Scale(math.Sin(angle)/angle, off))
	degrees := func(y, x float64) float64 { return math.Round(1e6*math.Atan2(y, x)*180/math.Pi) / 1e6 }
	lat, lon := degrees(v.Z, math.Hypot(v.X, v.Y)), degrees(v.Y, v.X)
	return Site{Lat: &lat, Lon: &lon}, imputer.LatLon(lat, lon)
}

// gridInHull returns about so many points spread evenly over the convex hull of the given
// points, which must not all have the same x.
// If the hull is a line, they are on it.
func gridInHull(points []space.Point, count int) (inside []space.Point) {
	sorted := slices.SortedFunc(slices.Values(points), func(a, b space.Point) int { return cmp.Compare(a[0], b[0]) })
	lower, upper := hullSide(sorted, 1), hullSide(sorted, -1)
	left, length := sorted[0][0], sorted[len(sorted)-1][0]-sorted[0][0]
	const strips = 64 // to measure the area, which only sets the spacing and need not be exact
	area := 0.0
	for s := range strips {
		x := left + length*(float64(s)+0.5)/strips
		area += max(upper.at(x)-lower.at(x), 0) * length / strips
	}
	gap := max(math.Sqrt(area/float64(count)), length/float64(count))
	columns := max(math.Round(length/gap), 1)
	for column := range int(columns) {
		x := left + length*(float64(column)+0.5)/columns
		low, height := lower.at(x), upper.at(x)-lower.at(x)
		rows := max(math.Round(height/gap), 1)
		for row := range int(rows) {
			inside = append(inside, space.Point{x, low + height*(float64(row)+0.5)/rows})
		}
	}
	return inside
}

// A side is the lower or upper edge of a convex hull, from left to right.
type side []space.Point

// hullSide returns the side that turns left if turn is 1, and right if it is −1. The points ascend in x.
func hullSide(points []space.Point, turn float64) (s side) {
	for _, p := range points {
		if last := len(s) - 1; last >= 0 && s[last][0] == p[0] {
			if turn*p[1] >= turn*s[last][1] {
				continue
			}
			s = s[:last]
		}
		for len(s) >= 2 {
			a, b := s[len(s)-2], s[len(s)-1]
			if turn*((b[0]-a[0])*(p[1]-a[1])-(b[1]-a[1])*(p[0]-a[0])) > 0 {
				break
			}
			s = s[:len(s)-1]
		}
		s = append(s, p)
	}
	return s
}

// at returns the side's y at an x within it.
func (s side) at(x float64) float64 {
	i, _ := slices.BinarySearchFunc(s, x, func(p space.Point, x float64) int { return cmp.Compare(p[0], x) })
	i = min(max(i, 1), len(s)-1)
	a, b := s[i-1], s[i]
	return a[1] + (b[1]-a[1])*(x-a[0])/(b[0]-a[0])
}
