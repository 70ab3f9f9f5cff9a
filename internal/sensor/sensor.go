// Package sensor has the one type for a sensor and its site, and the one for what it sends.
package sensor

import (
	"time"

	"ekmcd/imputer"
)

// MaxCount is how many sensors a network may have.
const MaxCount = 100_000

// A Sensor is a site of the network.
type Sensor struct {
	ID string
	// X and Y are longitude and latitude in degrees if Geographic, and otherwise metres on a plane.
	X, Y       float64
	Geographic bool
	// Hidden says that the sensor is always estimated and never an input.
	// Whatever it does report is stored beside the series, and trains its model.
	Hidden bool
	// Foreign says that the sensor is only an input: it is neither estimated nor written.
	Foreign bool
	// Road names the carriageway that the sensor is on, and Along is its place there in metres, if HasAlong.
	Road     string
	Along    float64
	HasAlong bool

	Attributes Attributes
	Life       Life
}

// Position returns where the sensor is.
func (s Sensor) Position() imputer.Position {
	if s.Geographic {
		return imputer.LatLon(s.Y, s.X)
	}
	return imputer.Plane(s.X, s.Y)
}

// Positions returns where each of some sensors is.
func Positions(sensors []Sensor) []imputer.Position {
	positions := make([]imputer.Position, len(sensors))
	for i, s := range sensors {
		positions[i] = s.Position()
	}
	return positions
}

// A Reading is what a sensor sent.
type Reading struct {
	Sensor string
	Time   time.Time
	Value  float64
	// Quantity names the used network that the reading is of. It is empty for the network's own.
	Quantity string
	// Whole says that the value is that of a whole step, as storage has it, whatever the sensor's cadence.
	Whole bool
}
