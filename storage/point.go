package storage

import (
	"slices"
	"time"
)

// A Point is one sensor's value at one step, measured or estimated.
type Point struct {
	Measurement string
	Sensor      string
	Time        time.Time // the step's start

	Value        float64
	Lower, Upper float64 // the interval; equal to Value when measured
	Imputed      bool
	Method       string // "measured", or how the estimate was made

	Suspect  bool    // measured, but in disagreement with the neighbours
	Expected float64 // what a suspect sensor should have read; otherwise equal to Value

	Levels []float64 // the probability of each of the network's levels, if it has any
}

// Level returns the most likely level and the expected one, counting from 1. The point must have levels.
func (p Point) Level() (likeliest int, expected float64) {
	for k, probability := range p.Levels {
		expected += float64(k+1) * probability
	}
	return 1 + slices.Index(p.Levels, slices.Max(p.Levels)), expected
}
