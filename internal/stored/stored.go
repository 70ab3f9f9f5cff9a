// Package stored reads a network's points back, with all their fields, from InfluxDB or from files of line protocol.
// It holds one page of them at a time, so its memory does not grow with the range.
package stored

import (
	"context"
	"iter"
	"time"

	"ekmcd/storage"
)

// FileName is the name of the file of points in the state directory.
const FileName = "points.lp"

// pageSize is about how many points are in memory at once.
const pageSize = 50_000

// A Point is what is stored for one sensor at one step.
type Point struct {
	Sensor string
	Time   time.Time // the step's start, in UTC

	Value        float64
	Lower, Upper float64
	Imputed      bool
	Method       string
	Suspect      bool
	Excluded     bool
	Expected     float64
	Levels       []float64 // the probability of each level, if the network has any

	Count          int     // the readings in the step, or NoCount
	EstimatedShare float64 // from 0 to 1; of a point without that field, 1 if it is Imputed
}

// NoCount is the Count of a point that was stored without one.
const NoCount = -1

// ToWrite returns the point that, written to a measurement over any other, is read back as this one.
// Only a count that is missing becomes 0.
func (p Point) ToWrite(measurement string) storage.Point {
	if p.Count == 0 && p.EstimatedShare == 0 {
		p.Count = NoCount
	}
	return storage.Point{
		Measurement: measurement, Sensor: p.Sensor, Time: p.Time, Value: p.Value, Lower: p.Lower, Upper: p.Upper,
		Imputed: p.Imputed, Method: p.Method, Suspect: p.Suspect, Expected: p.Expected, Excluded: p.Excluded, Levels: p.Levels,
		Count: p.Count, EstimatedShare: p.EstimatedShare,
	}
}

// A Query selects points.
type Query struct {
	Measurement string
	Sensors     []string  // none is all
	From, To    time.Time // To is not included

	// These only set the size of a page.
	Step        time.Duration
	NetworkSize int // how many sensors the network has
}

// A Reader is a place where points are stored.
type Reader interface {
	// Points yields the points by time, and then by sensor. It ends at its first error.
	Points(ctx context.Context, q Query) iter.Seq2[Point, error]
}

// pageEnd returns the end of the page that starts at a time, if each step has the points of so many sensors.
func (q Query) pageEnd(from time.Time, sensors int) time.Time {
	steps := max(pageSize/max(sensors, 1), 1)
	if q.Step <= 0 || q.To.Sub(from)/time.Duration(steps) <= q.Step {
		return q.To
	}
	return from.Add(time.Duration(steps) * q.Step)
}

// wanted returns a function that reports whether the query selects a sensor.
func (q Query) wanted() func(id []byte) bool {
	ids := make(map[string]bool, len(q.Sensors))
	for _, id := range q.Sensors {
		ids[id] = true
	}
	return func(id []byte) bool { return len(ids) == 0 || ids[string(id)] }
}

// paged makes a sequence of a function that gives its pages, in order, to another, until that returns false.
func paged(read func(each func([]Point) bool) error) iter.Seq2[Point, error] {
	return func(yield func(Point, error) bool) {
		err := read(func(points []Point) bool {
			for _, p := range points {
				if !yield(p, nil) {
					return false
				}
			}
			return true
		})
		if err != nil {
			yield(Point{}, err)
		}
	}
}
