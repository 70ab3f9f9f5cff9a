package member

import (
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/series"
)

// Spatial is kriging of the inputs, and learns nothing from the target. Every ensemble ends with it.
// It starts with no weight, and takes over if the target's history misleads.
type Spatial struct {
	presentOnly
	Lag     int
	Scales  []series.Scale // of the target, then each input
	Weights []float64      // of each input
}

// Predict implements [Member].
func (m Spatial) Predict(x *mat.Dense) []float64 {
	return eachRow(x, func(row []float64) float64 {
		var v float64
		for j, z := range row[m.Lag*len(m.Weights):][:len(m.Weights)] {
			v += m.Weights[j] * m.Scales[1+j].From(z)
		}
		return m.Scales[0].Bounded(v)
	})
}
