// Package circular turns a history of directions into two ordinary ones, of their sines and their cosines,
// and a pair of estimates back into a direction.
package circular

import (
	"math"
	"slices"
	"sync"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/angle"
	"ekmcd/internal/stats"
)

// Parts returns the sine and the cosine of a direction, or NaN if it is not valid.
func Parts(degrees float64) [2]float64 {
	if !angle.Valid(degrees) {
		return [2]float64{math.NaN(), math.NaN()}
	}
	sin, cos := angle.Vector(degrees)
	return [2]float64{sin, cos}
}

// A Band is the estimate of one part.
type Band struct{ Value, Lower, Upper float64 }

// Join returns the direction of two parts, and the ends of the arc that holds the given share of true values.
// Only the error across the direction turns it, and the shorter the vector, the farther. A vector
// of no length says nothing, and its arc is that share of the whole circle.
func Join(sine, cosine Band, level float64) Band {
	direction := angle.Of(sine.Value, cosine.Value)
	sin, cos := angle.Vector(direction)
	across := math.Hypot(cos*(sine.Upper-sine.Lower), sin*(cosine.Upper-cosine.Lower)) / 2
	half := min(angle.FromRadians(across/(math.Hypot(sine.Value, cosine.Value)+1e-9)), level*angle.Circle/2)
	return Band{direction, angle.Normal(direction - half), angle.Normal(direction + half)}
}

// Pick returns the parts of only some sensors, which are then known by their place in that list.
func Pick(h series.History, speed Speed, sensors []int) (parts [2]series.History) {
	for p := range parts {
		parts[p] = series.History{Steps: h.Steps, Rows: make([][]float32, len(h.Rows))}
	}
	for t, row := range h.Rows {
		rows := speed.split(row, speed.row(h, h.Steps[t]), sensors)
		parts[0].Rows[t], parts[1].Rows[t] = rows[0], rows[1]
	}
	return parts
}

// A Splitter returns the parts of whole histories. Successive ones share most of their rows, so it
// converts only the rows that the last one did not have. It is safe for concurrent use.
type Splitter struct {
	Speed Speed

	mutex sync.Mutex
	last  map[int64]splitRow
}

type splitRow struct {
	directions, speeds []float32
	parts              [2][]float32
}

// Split returns the parts of a history, whose rows must never change afterwards.
func (s *Splitter) Split(h series.History) (parts [2]series.History) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	rows := make(map[int64]splitRow, len(h.Steps))
	for t, step := range h.Steps {
		r, speeds := s.last[step], s.Speed.row(h, step)
		if !same(r.directions, h.Rows[t]) || !same(r.speeds, speeds) {
			r = splitRow{h.Rows[t], speeds, s.Speed.split(h.Rows[t], speeds, stats.UpTo(len(h.Rows[t])))}
		}
		rows[step] = r
		for p := range parts {
			parts[p].Steps, parts[p].Rows = h.Steps, append(parts[p].Rows, r.parts[p])
		}
	}
	for step, r := range s.last { // so that a look at earlier steps does not cost the next caller the later ones
		if len(h.Steps) == 0 || step > h.Steps[len(h.Steps)-1] {
			rows[step] = r
		}
	}
	s.last = rows
	return parts
}

// same reports whether two rows are the same memory.
func same(a, b []float32) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// Without returns a history in which the distrusted readings are dark. It does not change h.
func Without(h series.History, distrusted []series.Spans) series.History {
	clean := series.History{Steps: h.Steps, Rows: slices.Clone(h.Rows)}
	for sensor, spans := range distrusted {
		for _, span := range spans {
			t, _ := slices.BinarySearch(h.Steps, span.First)
			for ; t < len(h.Steps) && h.Steps[t] <= span.Last; t++ {
				if !h.Has(t, sensor) {
					continue
				}
				if same(clean.Rows[t], h.Rows[t]) {
					clean.Rows[t] = slices.Clone(h.Rows[t])
				}
				clean.Rows[t][sensor] = float32(math.NaN())
			}
		}
	}
	return clean
}
