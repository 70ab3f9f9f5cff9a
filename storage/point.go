package storage

import "time"

// A Point is one sensor's value at one step, measured or estimated.
type Point struct {
	Measurement string
	Sensor      string
	Time        time.Time // the step's start

	Value        float64
	Lower, Upper float64 // the interval; equal to Value when measured
	Imputed      bool
	Method       string // "measured", or how the estimate was made

	Suspect  bool    // measured, but at odds with the neighbours
	Expected float64 // what a suspect sensor should have read; otherwise equal to Value
}
