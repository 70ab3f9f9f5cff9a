package member

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
	"ekmcd/internal/linalg"
)

const preimageValues = 48 // enough, since a parabola refines the nearest

// A Preimage solves ‖Φ(Y) − Φ(W)X‖², with a kernel on Y. As it stands that is ill-posed, since Φ(W) need
// not be the image of any W. With Φ(W) free it is a ridge regression in feature space, and the estimate is
// the value y whose image is nearest to Φ(W)x: the one with the least k(y, y) − 2⟨Φ(y), Φ(W)x⟩.
type Preimage struct {
	presentOnly
	Values   []float64   // that are tried, evenly spaced
	Norms    []float64   // k(y, y) of each
	Readouts [][]float64 // ⟨Φ(y), Φ(W)x⟩ = Readoutᵀx
}

// FitPreimage takes the kernel on Y.
func (p *Problem) FitPreimage(shape kernel.Shape) Draft {
	m := Preimage{Values: floats.Span(make([]float64, preimageValues), slices.Min(p.Target), slices.Max(p.Target))}
	withOne := func(values []float64) *mat.Dense { // without a second coordinate, a cosine would be a sign
		x := mat.NewDense(len(values), 2, slices.Repeat([]float64{1}, 2*len(values)))
		x.SetCol(0, values)
		return kernel.Round(x)
	}
	k := kernel.NewNystrom(shape, []float64{1, 1}, 1, withOne(m.Values))
	gram, images := mat.NewDense(preimageValues, preimageValues, nil), mat.NewDense(len(p.Target), preimageValues, nil)
	k.Compare(gram, withOne(m.Values))
	k.Compare(images, withOne(p.Target))
	for i := range preimageValues {
		m.Norms = append(m.Norms, gram.At(i, i))
	}
	m.Readouts = p.regress(images)
	return Ready{m}
}

// Predict refines the nearest of the values by a parabola through its neighbours.
func (m Preimage) Predict(x *mat.Dense) []float64 {
	distances := make([]float64, len(m.Values))
	return eachRow(x, func(row []float64) float64 {
		for i, readout := range m.Readouts {
			distances[i] = m.Norms[i] - 2*linalg.Dot(readout, row)
		}
		i := floats.MinIdx(distances)
		if i == 0 || i == len(distances)-1 {
			return m.Values[i]
		}
		before, after := distances[i-1]-distances[i], distances[i+1]-distances[i]
		return m.Values[i] + (m.Values[1]-m.Values[0])*(before-after)/(2*math.Max(before+after, 1e-300))
	})
}
