package engine

import (
	"math"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// Limits on a network.
const (
	MaxLag         = 24
	MaxReviseSteps = 10_000
	MinStep        = time.Millisecond
	MaxStep        = 366 * 24 * time.Hour
)

// ClockChange is by how much a zone's clocks go forward or back for summer time. A local step must be longer.
const ClockChange = time.Hour

// Settings describe one network.
type Settings struct {
	Name      string
	Grid      window.Grid
	Lag       int           // L
	Lateness  time.Duration // how long a step waits for delayed readings
	Aggregate window.Aggregate
	Kind      imputer.Kind
	Valid     sensor.Range  // of readings, which whoever reads them checks with Rule; it also bounds estimates
	Hold      time.Duration // for how long a reading stands, if its sensor sends no other; 0 is only in its own step
	Uses      []Used        // the other quantities that are inputs, sorted by name

	HistorySteps int           // how many steps are kept to train on
	RetrainEvery time.Duration // of event time; 0 fits on the first history alone, if there is one
	FitsPerStep  int           // how many fits one step may request
	MaxModels    int           // how many may be in memory
	Parallel     bool          // for a file: one fit may take two processors, and estimates may be held back until Finish
	Level        float64       // the share of true values that an interval should hold
	Method       imputer.Method

	ReviseSteps  int           // for how many steps a point may be revised
	Rewrite      bool          // whether a point may be written more than once
	Min, Max     float64       // bounds on estimates
	MaxGap       time.Duration // after how long a dark sensor that has reported is no longer estimated; 0 is never
	Audit        bool          // whether to try the estimates on sensors that report, and correct the intervals
	DetectFaults bool          // whether to look for faulty sensors
	// ReplaceSuspect puts an estimate in the series for a suspect reading, and the reading beside it.
	ReplaceSuspect bool

	Exclusions sensor.Exclusions // nil without a file of them

	// Owns reports whether a sensor, even a retired one, belongs to this shard. The others are Foreign. It may be nil.
	Owns func(sensor.Sensor) bool
}

// MaxUses bounds Settings.Uses, since the cost of a fit grows with the square of its inputs.
const MaxUses = 8

// Used describes another network on the same grid, whose readings are inputs.
type Used struct {
	Name      string
	Kind      imputer.Kind
	Aggregate window.Aggregate
	Valid     sensor.Range

	Exclusions *sensor.Exclusions // nil without any; a pointer keeps Used comparable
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
		FitsPerStep:  min(max(int(2*step/time.Second), 1), 256), // two for each second of a step, within limits
		MaxModels:    2000,
		Level:        0.9,
		Method:       imputer.Method{Name: imputer.Methods()[0]},
		ReviseSteps:  168,
		Rewrite:      true,
		Min:          math.Inf(-1),
		Max:          math.Inf(1),
		DetectFaults: true,
		Audit:        true,
	}
}

// Bounds returns the least and the greatest value of an estimate.
func (s Settings) Bounds() (least, greatest float64) {
	if s.Kind == imputer.Direction { // an arc may cross north, so its ends cannot be clipped
		return s.Min, s.Max
	}
	least, greatest = s.Valid.Ends()
	if s.Kind == imputer.Counter { // a virtual meter counts from 0, wherever the real ones stand
		least = min(least, 0)
	}
	return max(least, s.Min), min(greatest, s.Max)
}

func (s *Settings) bound(v float64) float64 {
	least, greatest := s.Bounds()
	return min(max(v, least), greatest)
}

// boundLevels gives the probability of each level that lies wholly beyond the bounds to the next one in.
func (s *Settings) boundLevels(probabilities []float64) {
	least, greatest := s.Bounds()
	for k, bound := range s.Method.Levels {
		if bound < least {
			probabilities[k], probabilities[k+1] = 0, probabilities[k]+probabilities[k+1]
		}
	}
	for k, bound := range slices.Backward(s.Method.Levels) {
		if bound >= greatest {
			probabilities[k], probabilities[k+1] = probabilities[k]+probabilities[k+1], 0
		}
	}
}

// Network returns what the imputer must know of these settings and some sensors, but for their roads.
func (s Settings) Network(sensors []sensor.Sensor) imputer.Network {
	n := imputer.Network{
		Sites: sensor.Positions(sensors), Step: s.Grid.Step, Lag: s.Lag, Screen: s.DetectFaults, Method: s.Method, Parallel: s.Parallel, Kind: s.Kind,
		Held:       s.Hold > 0,
		Attributes: sensor.AttributeTable(sensors),
	}
	if s.Kind == imputer.Counter { // the imputer is given its gains
		n.Kind = imputer.Amount
	}
	for _, used := range s.Uses {
		n.Others = append(n.Others, used.Kind)
	}
	return n
}

// window keeps the steps that a revision, a held value or the longest lag can reach, with a margin of two.
func (s *Settings) window() window.Config {
	return window.Config{
		Grid: s.Grid, Lateness: s.Lateness, Aggregate: s.Aggregate, Horizon: max(s.ReviseSteps, MaxLag, s.holdSteps()) + 2, Hold: s.Hold, Dense: true,
	}
}
