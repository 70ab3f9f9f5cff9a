// Package imputer estimates what dark sensors would have read. It is mathematics only: no files,
// no clock, no goroutine that outlives a call, and the same arguments always give the same result.
//
// A [Survey] is what a network's history says about it as a whole. From it come a [Model] for each
// sensor that needs one; a [Field], which estimates the sensors that have none; and a [Monitor],
// which finds faulty readings. The work is done by the packages in internal.
//
// Sensors are known by their index in [Network.Sites]. In formulas, y is the target's value and x the
// ±L window of its inputs, z is a value after transforming and standardising, A is the diagonal of
// the kernel's weights, θ weighs the columns (steps) of the matrix, and μ is its regularisation.
// A bare number such as 1e-9 only keeps a division or a logarithm finite.
package imputer

import (
	"math"
	"time"

	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/space"
)

// A Position is a place on the Earth or on a plane.
type Position = space.Point

// LatLon returns the position at a latitude and longitude in degrees.
func LatLon(lat, lon float64) Position {
	const radius = 6_371_000
	sinLat, cosLat := math.Sincos(lat * math.Pi / 180)
	sinLon, cosLon := math.Sincos(lon * math.Pi / 180)
	return Position{radius * cosLat * cosLon, radius * cosLat * sinLon, radius * sinLat}
}

// Plane returns the position at x and y in metres.
func Plane(x, y float64) Position { return Position{x, y} }

// A Network is what the imputer must know besides the readings.
type Network struct {
	Sites    []Position
	Roads    []RoadPosition // of each site, for GASM; may be nil
	Step     time.Duration
	Lag      int  // L
	Screen   bool // whether to look for faults
	Method   Method
	Parallel bool // whether one fit may use two processors; it changes no result

	Held       bool // whether the history repeats a reading in the steps for which it stands; a repeat is then no fault
	Kind       Kind
	Attributes [][]float64 // of each site, such as its elevation; NaN where unknown. It may be nil
	Others     []Kind      // of the other quantities that the sites measure, as in [History.Others]
}

func (n Network) spatial() spatial.Network {
	s := spatial.Network{Sites: n.Sites, Step: n.Step, Lag: n.Lag, Kind: series.Kind(n.Kind), Attributes: n.Attributes}
	if n.Kind == Counter {
		s.Kind = series.Amount
	}
	for _, kind := range n.Others {
		s.Others = append(s.Others, series.Kind(kind))
	}
	if n.Method.NeedsRoads() {
		for _, p := range n.Roads {
			s.Roads = append(s.Roads, spatial.RoadPosition(p))
		}
	}
	return s
}

// A History has a row for each of its steps, which ascend and may leave holes.
// A row has a value for each sensor; a sensor is dark where that is NaN, or the row is too short.
// The rows of a [Direction], and of the quantities beside it, must not change once a survey has been given them.
type History struct {
	Steps []int64
	Rows  [][]float32
	// Others are the histories of the network's other quantities, with the same sensors. A counter's has what it gained in each step.
	Others []Table
}

// A Table has the steps and rows of one quantity, as a [History] does.
type Table = struct {
	Steps []int64
	Rows  [][]float32
}

// Reach is how many steps on either side of an estimate are of use to it.
const Reach = series.Reach

// An Estimate is a value with an interval, and the name of the method that gave it.
// The interval of a [Direction] is the arc that runs clockwise from Lower to Upper.
type Estimate struct {
	Value, Lower, Upper float64
	Method              string
	Levels              []float64 // the probability of each level, if the network has levels
}
