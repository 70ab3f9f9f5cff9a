package member

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
	"ekmcd/imputer/internal/regress"
	"ekmcd/internal/linalg"
)

// A Linear member is linear in its features: its kernel's, if it has one, followed by x.
type Linear struct {
	Kernel   *kernel.Nystrom // may be nil
	Readouts [][]float64     // ŷ(t+h) = Readouts[h]ᵀ[k(x); x]
}

// Regression learns Y = WX by ridge.
func Regression(p *Problem) Draft { return Ready{Linear{Readouts: p.regress(p.Y)}} }

// TrendAlone takes the trend as it is.
func TrendAlone(p *Problem) Draft {
	return Ready{Linear{Readouts: [][]float64{append(slices.Clone(p.Trend), 0)}}}
}

// Predict implements [Member].
func (m Linear) Predict(x *mat.Dense) []float64 {
	if m.Kernel == nil {
		return m.readOut(x)
	}
	n, d := x.Dims()
	y := make([]float64, n)
	linalg.InSlabs(n, len(m.Kernel.Norms)+d, func(from int, f *mat.Dense) {
		to := from + f.RawMatrix().Rows
		setFeatures(f, m.Kernel, linalg.View(x, from, to, 0, d))
		linalg.MulVec(y[from:to], f, m.Readouts[0])
	})
	return y
}

func (m Linear) readOut(features *mat.Dense) []float64 {
	y := make([]float64, features.RawMatrix().Rows)
	linalg.MulVec(y, features, m.Readouts[0])
	return y
}

// Ahead implements [Member].
func (m Linear) Ahead(h int) Member {
	if h >= len(m.Readouts) {
		return nil
	}
	return Linear{m.Kernel, m.Readouts[h:]}
}

// features returns [k(x); x] for each row of x.
func features(k *kernel.Nystrom, x *mat.Dense) *mat.Dense {
	n, d := x.Dims()
	f := mat.NewDense(n, len(k.Norms)+d, nil)
	setFeatures(f, k, x)
	return f
}

func setFeatures(dst *mat.Dense, k *kernel.Nystrom, x *mat.Dense) {
	n, d := x.Dims()
	k.Compare(linalg.View(dst, 0, n, 0, len(k.Norms)), x)
	linalg.View(dst, 0, n, len(k.Norms), len(k.Norms)+d).Copy(x)
}

// ShareLandmarks has the members' kernels keep one copy of the landmarks, which are the same for all.
func ShareLandmarks(members []Weighted) {
	var first *kernel.Nystrom
	for _, w := range members {
		if m, ok := w.Member.(Linear); ok && m.Kernel != nil && m.Kernel.Positive == nil {
			first = cmp.Or(first, m.Kernel)
			m.Kernel.Landmarks = first.Landmarks
		}
	}
}

// InFloat32 has the members' kernels compare in float32, which is quicker. It is for members that
// are only validated, since they would lose it in being saved.
func InFloat32(members []Weighted) {
	for k, w := range members {
		if m, ok := w.Member.(Linear); ok && m.Kernel != nil {
			members[k].Member = Linear{m.Kernel.InFloat32(), m.Readouts}
		}
	}
}

// regress returns the rows of W in y = WX, by ridge, for each column of y. The trend gets no weight.
func (p *Problem) regress(y *mat.Dense) [][]float64 {
	steps, d := p.X.Dims()
	x := linalg.View(p.X, 0, steps, 0, d-1)
	_, penalty := regress.CrossValidated(x, p.Target, p.Theta, nil)
	l := linalg.LowerOf(linalg.Gram(x, p.Theta))
	l.Factor(penalty)
	weighted := mat.DenseCopyOf(y.T())
	for i := range weighted.RawMatrix().Rows {
		floats.Mul(weighted.RawRowView(i), p.Theta)
	}
	w := linalg.Mul(weighted, p.X)
	rows := make([][]float64, w.RawMatrix().Rows)
	for i := range rows {
		rows[i] = w.RawRowView(i)
		l.Solve(rows[i])
		rows[i][d-1] = 0
	}
	return rows
}
