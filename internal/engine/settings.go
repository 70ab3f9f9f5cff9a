package engine

import (
	"math"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/window"
)

// Limits on a network.
const (
	MaxLag     = 24
	MaxSensors = 100_000
	MinStep    = time.Millisecond
	MaxStep    = 366 * 24 * time.Hour
)

// Settings describe one network.
type Settings struct {
	Name      string
	Grid      window.Grid
	Lag       int           // L
	Lateness  time.Duration // how long a step waits for stragglers
	Aggregate window.Aggregate

	HistorySteps int           // how many steps are kept to train on
	RetrainEvery time.Duration // of event time; 0 fits on the first history alone, if there is one
	FitsPerStep  int           // how many fits one step may request
	MaxModels    int           // how many may be in memory
	Parallel     bool          // for a file: one fit may take two processors, and estimates may be held back until Finish
	Level        float64       // the share of true values that an interval should hold
	Method       imputer.Method

	Horizon  int           // for how many steps a point may be revised
	Rewrite  bool          // whether a point may be written more than once
	Min, Max float64       // bounds on estimates
	MaxGap   time.Duration // after how long a dark sensor that has reported is no longer estimated; 0 is never
	Screen   bool          // whether to look for faulty sensors

	// Owns says of any sensor, retired ones too, whether it is not Foreign. It may be nil.
	Owns func(Sensor) bool
}

// Defaults returns the settings of a network that sets only its name and step.
func Defaults(name string, step time.Duration) Settings {
	return Settings{
		Name:         name,
		Grid:         window.Grid{Step: step},
		Lag:          2,
		Lateness:     step,
		Aggregate:    window.Mean,
		HistorySteps: 10_000,
		RetrainEvery: 24 * time.Hour,
		FitsPerStep:  min(max(int(2*step/time.Second), 1), 256),
		MaxModels:    2000,
		Level:        0.9,
		Method:       imputer.Method{Name: imputer.Methods()[0]},
		Horizon:      168,
		Rewrite:      true,
		Min:          math.Inf(-1),
		Max:          math.Inf(1),
		Screen:       true,
	}
}

func (s *Settings) bound(v float64) float64 { return min(max(v, s.Min), s.Max) }

// boundLevels gives the probability of each level that lies wholly beyond Min or Max to the next one in.
func (s *Settings) boundLevels(chances []float64) {
	for k, bound := range s.Method.Levels {
		if bound < s.Min {
			chances[k], chances[k+1] = 0, chances[k]+chances[k+1]
		}
	}
	for k, bound := range slices.Backward(s.Method.Levels) {
		if bound >= s.Max {
			chances[k], chances[k+1] = chances[k]+chances[k+1], 0
		}
	}
}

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
}

// Position returns where the sensor is.
func (s Sensor) Position() imputer.Position {
	if s.Geographic {
		return imputer.LatLon(s.Y, s.X)
	}
	return imputer.Plane(s.X, s.Y)
}

// A Reading is what a sensor sent.
type Reading struct {
	Sensor string
	Time   time.Time
	Value  float64
}
