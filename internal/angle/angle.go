// Package angle does arithmetic on directions, in degrees clockwise from north.
package angle

import "math"

// Circle is a whole turn.
const Circle = 360

// Valid reports whether a value can be a direction. One beyond a whole turn, such as 999, is an error code.
func Valid(degrees float64) bool { return math.Abs(degrees) <= Circle }

// Normal returns the same direction in [0, 360).
func Normal(degrees float64) float64 {
	degrees = math.Mod(degrees, Circle)
	if degrees <= 0 { // also −0, and what is so near to 0 that the sum is 360
		return math.Mod(degrees+Circle, Circle)
	}
	return degrees
}

// Turn returns the shorter turn from one direction to another, from −180 to 180. Clockwise is positive.
func Turn(from, to float64) float64 { return math.Remainder(to-from, Circle) }

// Vector returns the sine and cosine of a direction.
func Vector(degrees float64) (sin, cos float64) { return math.Sincos(Normal(degrees) * math.Pi / 180) }

// Of returns the direction of a vector. It is rounded to a billionth of a degree, so that north is 0 and not 359.99….
func Of(sin, cos float64) float64 {
	const perDegree = 1e9
	return Normal(math.Round(Normal(FromRadians(math.Atan2(sin, cos)))*perDegree) / perDegree)
}

// Within reports whether a direction lies on the arc that runs clockwise from lower to upper. From 0 to 360 is the whole circle.
func Within(degrees, lower, upper float64) bool {
	return upper-lower >= Circle || Normal(degrees-lower) <= Normal(upper-lower)
}

// FromRadians returns an angle in degrees.
func FromRadians(radians float64) float64 { return radians * 180 / math.Pi }
