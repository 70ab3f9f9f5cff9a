package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
	"ekmcd/internal/linalg"
)

// regress returns the rows of W in Y = WX, by ridge, for each column of y.
func (p problem) regress(y *mat.Dense) [][]float64 {
	steps, d := p.x.Dims()
	_, penalty := crossRidge(linalg.View(p.x, 0, steps, 0, d-1), mat.Col(nil, 0, p.y), p.theta)
	g := linalg.Gram(linalg.View(p.x, 0, steps, 0, d-1), p.theta)
	l := linalg.Lower(d-1, g.At)
	l.Factor(penalty)
	weighted := mat.DenseCopyOf(y.T())
	for i := range weighted.RawMatrix().Rows {
		floats.Mul(weighted.RawRowView(i), p.theta)
	}
	w := linalg.Mul(weighted, p.x)
	rows := make([][]float64, w.RawMatrix().Rows)
	for i := range rows {
		rows[i] = w.RawRowView(i)
		l.Solve(rows[i])
		rows[i][d-1] = 0 // the trend is not regressed on
	}
	return rows
}

// A preimage solves ‖Φ(Y) − Φ(W)X‖², with a kernel on Y. As it stands that is ill-posed, since Φ(W) need
// not be the image of any W. With Φ(W) free it is a ridge regression in feature space, and the estimate is
// the value y whose image is nearest to Φ(W)x: the one with the least k(y, y) − 2⟨Φ(y), Φ(W)x⟩.
type preimage struct {
	Values   []float64   // that are tried, evenly spaced
	Selves   []float64   // k(y, y) of each
	Readouts [][]float64 // ⟨Φ(y), Φ(W)x⟩ = Readoutᵀx
}

func (p problem) fitPreimage(shape kernel.Shape) *preimage {
	const tried = 48
	y := mat.Col(nil, 0, p.y)
	m := &preimage{Values: floats.Span(make([]float64, tried), slices.Min(y), slices.Max(y))}
	withOne := func(values []float64) *mat.Dense { // without a second coordinate, a cosine would be a sign
		x := mat.NewDense(len(values), 2, slices.Repeat([]float64{1}, 2*len(values)))
		x.SetCol(0, values)
		return kernel.Round(x)
	}
	k := kernel.NewNystrom(shape, []float64{1, 1}, 1, withOne(m.Values))
	selves, images := mat.NewDense(tried, tried, nil), mat.NewDense(len(y), tried, nil)
	k.Compare(selves, withOne(m.Values))
	k.Compare(images, withOne(y))
	for i := range tried {
		m.Selves = append(m.Selves, selves.At(i, i))
	}
	m.Readouts = p.regress(images)
	return m
}

// predict refines the nearest of the values by a parabola through its neighbours.
func (m *preimage) predict(x []float64) float64 {
	distances := make([]float64, len(m.Values))
	for i, readout := range m.Readouts {
		distances[i] = m.Selves[i] - 2*linalg.Dot(readout, x)
	}
	i := floats.MinIdx(distances)
	if i == 0 || i == len(distances)-1 {
		return m.Values[i]
	}
	before, after := distances[i-1]-distances[i], distances[i+1]-distances[i]
	return m.Values[i] + (m.Values[1]-m.Values[0])*(before-after)/(2*math.Max(before+after, 1e-300))
}
