// Package transfer fits a target that has a short history, by borrowing from the long one of its inputs.
//
// The target's residual y from its spatial estimate is completed as y ≈ uᵀE. E has a row for each temporal
// factor, and is known at every step, since it is made from the inputs alone (factors.go). Only u is the target's own.
//
// Each input stands in for the target in turn, with the others as its inputs. Fitted on the long history, they
// show how large u tends to be and how long errors last, which is the prior of u (prior.go). Fitted on
// the target's few steps, they show how far such a fit can be trusted at other times (trial.go).
package transfer

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/linalg"
)

// A Form says what is borrowed.
type Form int

// The forms.
const (
	Gram Form = iota // also which steps are alike: a kernel's Gram matrix, whose factors join E
	Map              // a linear map of the inputs' windows
)

// A Site says how the target, or an input in its place, lies among the inputs. An input has zeros for itself.
type Site struct {
	Weights   []float64 // of its spatial estimate
	Closeness []float64 // which falls with distance, and sums to 1
}

// A Problem is a target to fit.
type Problem struct {
	Form      Form
	Rank, Lag int            // the most factors to keep, or 0 for all; and L
	Scales    []series.Scale // of the target, then each input; all take the same roots
	Sites     []Site         // likewise; the target's alone if it has a single input
	X, Long   *mat.Dense     // the design at the target's steps, and over the inputs' history, which ends with those
	Target    []float64      // z at the rows of X
}

// A Result estimates the target's z.
type Result struct {
	Member member.Linear
	Trend  []float64 // the weights of its linear part
	// Errors are such as it can be expected to make in z, at the first rows of Long: those before the
	// target's steps. They are nil if those rows are too few to tell.
	Errors []float64
}

// Fit takes time linear in the rows of X and of Long.
func (p *Problem) Fit() Result {
	var standIns []standIn
	for input := range p.Sites[1:] {
		standIns = append(standIns, p.newStandIn(input))
	}
	prior, target := learnPrior(standIns, len(p.Target)), p.newFactors(p.Sites[0])
	e, y := target.at(p.X), target.residuals(p.X, p.Scales[0], p.Target)
	if p.Rank > 0 {
		for _, factor := range prior.beyondRank(p.Rank, target, p.Long) {
			e.SetCol(factor, make([]float64, len(y)))
		}
	}
	u := prior.fit(target.groups, e, y)

	trials := p.try(prior, standIns)
	share := bestShare(trials)
	floats.Scale(share, u)
	r := target.result(u, p.Scales[0])
	r.Errors = borrowErrors(trials, share, meanError(y, times(e, u), 1))
	floats.Scale(target.deviation/p.Scales[0].Deviation, r.Errors)
	return r
}

// A standIn is an input in the target's place.
type standIn struct {
	*factors
	input int
	e     *mat.Dense // Eᵀ over the long history
	y     []float64  // and its residuals there
}

func (p *Problem) newStandIn(input int) standIn {
	s := standIn{factors: p.newFactors(p.Sites[1+input]), input: input}
	s.e, s.y = s.at(p.Long), p.residualsOf(s, p.Long)
	return s
}

func (p *Problem) residualsOf(s standIn, x *mat.Dense) []float64 {
	return s.residuals(x, p.Scales[1+s.input], mat.Col(nil, p.Lag*(len(p.Scales)-1)+s.input, x))
}

// result returns the spatial estimate plus uᵀE, as z on a scale.
func (f *factors) result(u []float64, scale series.Scale) Result {
	trend := slices.Clone(f.spatial)
	for i, weights := range f.linear {
		floats.AddScaled(trend, u[i], weights)
	}
	byLandmark := slices.Clone(u[len(f.linear):])
	f.cholesky.Backward(byLandmark)
	readout := slices.Concat(byLandmark, trend)
	floats.Scale(f.deviation/scale.Deviation, readout)
	readout[len(readout)-member.ExtraColumns+member.One] += (f.mean - rootedMean(scale)) / scale.Deviation
	return Result{Member: member.Linear{Kernel: f.kernel, Readouts: [][]float64{readout}}, Trend: slices.Clone(readout[len(byLandmark) : len(readout)-1])}
}

func times(m *mat.Dense, v []float64) []float64 {
	product := make([]float64, m.RawMatrix().Rows)
	linalg.MulVec(product, m, v)
	return product
}
