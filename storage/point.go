// Package storage is where results and state go: points to InfluxDB or to a line-protocol file,
// and checkpoints to a state directory.
//
// A write makes one attempt, and its error's type says what to do next. After a [*RejectedError]
// everything that can be stored has been. After any other error, write the same points again.
package storage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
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

	Excluded bool // estimated, at a step that the network's exclusions cover

	Levels []float64 // the probability of each of the network's levels, if it has any

	// Count is how many readings Value was made from, and EstimatedShare is the part of the step that they
	// leave to an estimate, from 0 to 1. If both are 0 they are unknown, and neither is written.
	// A negative Count is unknown too, but is written as 0, so that the point replaces both fields of an estimate.
	Count          int
	EstimatedShare float64
}

// Level returns the most likely level and the expected one, counting from 1. The point must have levels.
func (p Point) Level() (likeliest int, expected float64) {
	for k, probability := range p.Levels {
		expected += float64(k+1) * probability
	}
	return 1 + slices.Index(p.Levels, slices.Max(p.Levels)), expected
}

// A RejectedError reports points that can never be stored. The others of the write were stored.
type RejectedError struct {
	Points int
	Cause  string // of the first
}

func (e *RejectedError) Error() string {
	return fmt.Sprintf("%d points rejected: %s", e.Points, e.Cause)
}

func (e *RejectedError) add(points int, cause string) {
	e.Points += points
	e.Cause = cmp.Or(e.Cause, cause)
}

func (e *RejectedError) orNil() error {
	if e.Points == 0 {
		return nil
	}
	return e
}

// encode returns the points as line protocol, less those that it cannot express.
// Every line has every field that is known, because InfluxDB merges fields when a point is overwritten.
func encode(points []Point, rejected *RejectedError) []byte {
	const typicalLine = 224 // bytes; it only sizes the buffer
	var e lineprotocol.Encoder
	e.SetBuffer(make([]byte, 0, len(points)*typicalLine))
	for _, p := range points {
		value, ok1 := lineprotocol.FloatValue(p.Value)
		lower, ok2 := lineprotocol.FloatValue(p.Lower)
		upper, ok3 := lineprotocol.FloatValue(p.Upper)
		expected, ok4 := lineprotocol.FloatValue(p.Expected)
		method, ok5 := lineprotocol.StringValue(p.Method)
		share, ok6 := lineprotocol.FloatValue(p.EstimatedShare)
		if !ok1 || !ok2 || !ok3 || !ok4 || !ok5 || !ok6 || slices.ContainsFunc(p.Levels, math.IsNaN) {
			rejected.add(1, fmt.Sprintf("sensor %q has a field that line protocol cannot hold", p.Sensor))
			continue
		}
		e.StartLine(p.Measurement)
		e.AddTag("sensor", p.Sensor)
		e.AddField("value", value)
		e.AddField("lower", lower)
		e.AddField("upper", upper)
		e.AddField("imputed", lineprotocol.BoolValue(p.Imputed))
		e.AddField("method", method)
		e.AddField("suspect", lineprotocol.BoolValue(p.Suspect))
		e.AddField("expected", expected)
		e.AddField("excluded", lineprotocol.BoolValue(p.Excluded))
		if p.Count != 0 || p.EstimatedShare != 0 {
			e.AddField("count", lineprotocol.IntValue(int64(max(p.Count, 0))))
			e.AddField("estimated_share", share)
		}
		addLevels(&e, p)
		e.EndLine(p.Time)
		if err := e.Err(); err != nil { // the encoder has dropped the line
			rejected.add(1, err.Error())
			e.ClearErr()
		}
	}
	return e.Bytes()
}

func addLevels(e *lineprotocol.Encoder, p Point) {
	if len(p.Levels) == 0 {
		return
	}
	rounded := func(v float64) lineprotocol.Value {
		value, _ := lineprotocol.FloatValue(math.Round(1e6*v) / 1e6) // six decimals keep the lines short
		return value
	}
	likeliest, expected := p.Level()
	e.AddField("level", lineprotocol.IntValue(int64(likeliest)))
	e.AddField("level_expected", rounded(expected))
	for k, probability := range p.Levels {
		e.AddField("level_p"+strconv.Itoa(k+1), rounded(probability))
	}
}
