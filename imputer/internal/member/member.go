// Package member has the members of a model's ensemble, one kind to a file. Each estimates the target's
// z from x, a row of the design matrix. A method lists the [Learner]s of its members.
package member

import (
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/trees"
)

// A row of the design is x: the inputs' ±L window, by step and then by sensor, followed by these columns.
const (
	Cos   = iota // the time of day or year as a point on a circle: unlike the wrapped
	Sin          // difference of times, this keeps a kernel positive semi-definite
	Usual        // what the target usually reads at this time
	One
	Trend // a linear estimate from all of the above
	ExtraColumns
)

// Extras has a number for each of the columns after the window.
type Extras = [ExtraColumns]float64

// A Member is one fitted estimator. It never changes.
type Member interface {
	// Predict returns its estimate of z for each row of x.
	Predict(x *mat.Dense) []float64
	// Ahead returns the member that estimates the step h after a row's, or nil if it cannot.
	Ahead(h int) Member
}

// presentOnly is embedded by the members that estimate no later step.
type presentOnly struct{}

func (presentOnly) Ahead(int) Member { return nil }

func eachRow(x *mat.Dense, predict func(row []float64) float64) []float64 {
	y := make([]float64, x.RawMatrix().Rows)
	for i := range y {
		y[i] = predict(x.RawRowView(i))
	}
	return y
}

// A Weighted member has its share of the ensemble, before validation changes that.
type Weighted struct {
	Member
	Share float64
}

// A Problem is what members are fitted to: a row of X and of Y for each labelled step.
type Problem struct {
	X, Y    *mat.Dense // Y has the target at t, …, t+H, and then any sensors that are completed with it
	Horizon int        // H
	Target  []float64  // Y's first column
	Theta   []float64  // θ, the weight of each step in a squared loss
	Cost    []float64  // the weight of each step in an absolute loss

	Trend     []float64  // the weights that make X's last column
	Landmarks *mat.Dense // some rows of X, for kernels to compare with
	Geo       []float64  // A by distance, for each column of the window; it sums to 1
	Sensors   []int      // the target, then its inputs
	Inputs    int        // how many sensors the window has
	Rank      int        // the most factors that a completion keeps; 0 leaves it to μ
	Forest    trees.Size
}

// A Learner does all of a fit that does not depend on what validation chooses.
type Learner func(*Problem) Draft

// A Draft becomes members once it has its settings. Each learner is run twice. The draft from
// the earlier steps chooses the settings, and the draft from all the steps is finished with them.
type Draft interface {
	// Tune returns the settings whose estimates for the rows of x have the least loss.
	Tune(x *mat.Dense, loss func(estimates []float64) float64) (settings []float64)
	Finish(settings []float64) []Weighted
}

// Ready is the draft of a member that has no settings.
type Ready struct{ Member }

// Tune has nothing to choose.
func (Ready) Tune(*mat.Dense, func([]float64) float64) []float64 { return nil }

// Finish returns the member.
func (r Ready) Finish([]float64) []Weighted { return []Weighted{{r.Member, 1}} }
