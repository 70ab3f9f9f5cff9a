package ekmc

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
	"ekmcd/imputer/internal/kmc"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/series"
	"ekmcd/imputer/internal/spatial"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

// These keep an explanation to a few seconds.
const (
	maxShuffledSteps = 400
	shuffles         = 3
	leadingInputs    = 6 // that are looked at by lag and by pair

	latentSteps, latentFactors, latentSweeps = 300, 4, 40
	latentMu                                 = 0.05 // small, so that weak factors show too
)

// An Explanation is like the public imputer.Explanation, which documents it.
type Explanation struct {
	Method           string
	Inputs           []int
	Fitted, Measured int
	Error            float64
	ByInput, ByLag   []float64
	ByClock          float64
	ByCell           [][]float64
	Main             []float64
	Interaction      [][]float64
	FactorSteps      []int64
	Factors          [][]float64
	Shares           []float64
	ErrorWithOthers  float64
	ByQuantity       []float64
}

// Explain measures the model on the labelled steps from the index first on, and finds latent factors in the latest.
func (m *Model) Explain(ctx context.Context, n spatial.Network, from series.Source, labelled []int64, first int) (*Explanation, error) {
	s := m.newShuffler(ctx, from, labelled[first:])
	e := &Explanation{Method: m.Method, Fitted: m.Steps, Measured: len(s.truth), Error: s.meanError(s.plain)}
	s.interactions(e, s.importance(e))
	if m.WithOthers != nil {
		m.WithOthers.newShuffler(ctx, from, labelled[first:]).quantities(e, len(n.Others))
	}
	return e, errors.Join(ctx.Err(), m.factorise(e, n, from, labelled))
}

// A shuffler runs a model on a design in which some columns are shuffled.
type shuffler struct {
	*Model
	stopped func() error
	x       *mat.Dense
	truth   []float64
	orders  [][]int   // the shuffles, which every set of columns shares
	plain   []float64 // the estimates with nothing shuffled
}

func (m *Model) newShuffler(ctx context.Context, from series.Source, steps []int64) *shuffler {
	s, rng := &shuffler{Model: m, stopped: ctx.Err}, rand.New(rand.NewPCG(1, 1))
	s.x, s.truth = m.examples(from, stats.Spaced(steps, maxShuffledSteps))
	for range shuffles {
		s.orders = append(s.orders, rng.Perm(len(s.truth)))
	}
	s.plain = s.shuffled(nil)
	return s
}

// shuffled returns z at every step, for one shuffle of the columns after another.
// Once it is stopped it returns zeros, so that what remains takes no time.
func (s *shuffler) shuffled(columns []int) []float64 {
	n, d := s.x.Dims()
	z := make([]float64, shuffles*n)
	if s.stopped() != nil {
		return z
	}
	x := mat.DenseCopyOf(s.x)
	for o, order := range s.orders {
		for i, other := range order {
			row := x.RawRowView(i)
			for _, j := range columns {
				row[j] = s.x.At(other, j)
			}
			row[d-1] = linalg.Dot(s.Core.Trend, row)
		}
		for k, estimates := range s.Core.estimates(x) {
			floats.AddScaled(z[o*n:][:n], s.Weights[k], estimates)
		}
	}
	return z
}

// meanError returns the mean absolute error of what shuffled returned.
func (s *shuffler) meanError(z []float64) float64 {
	return stats.MeanOfKnown(stats.AbsoluteErrors(s.values(z), slices.Repeat(s.truth, shuffles))).Value()
}

func (s *shuffler) values(z []float64) []float64 {
	values := make([]float64, len(z))
	for i := range z {
		values[i] = s.Core.Scales[0].From(z[i])
	}
	return values
}

// importance sets the inputs and the rises in error, and returns the columns of each leading input.
func (s *shuffler) importance(e *Explanation) (leading [][]int) {
	rise := func(columns ...int) float64 { return s.meanError(s.shuffled(columns)) - e.Error }
	inputs, lags := len(s.Sensors)-1, 2*s.Core.Lag+1
	ofInput, ofLag := make([][]int, inputs), make([][]int, lags)
	window := inputs * lags
	for j := range window {
		ofInput[j%inputs], ofLag[j/inputs] = append(ofInput[j%inputs], j), append(ofLag[j/inputs], j)
	}
	for _, columns := range ofInput {
		e.ByInput = append(e.ByInput, rise(columns...))
	}
	for _, columns := range ofLag {
		e.ByLag = append(e.ByLag, rise(columns...))
	}
	e.ByClock = rise(window+member.Cos, window+member.Sin, window+member.Usual)

	order := stats.Descending(e.ByInput)
	e.Inputs, e.ByInput = stats.Pick(s.Sensors[1:], order), stats.Pick(e.ByInput, order)
	leading = stats.Pick(ofInput, order[:min(inputs, leadingInputs)])
	for _, columns := range leading {
		cells := make([]float64, lags)
		for lag, j := range columns {
			cells[lag] = rise(j)
		}
		e.ByCell = append(e.ByCell, cells)
	}
	return leading
}

// quantities sets the error of a second form, and its rise when a quantity is shuffled at the site and nearby together.
func (s *shuffler) quantities(e *Explanation, count int) {
	inputs, columns := s.Sensors[1:], make([][]int, count)
	for j := range len(inputs) * (2*s.Core.Lag + 1) {
		if o, ok := series.AsOther(inputs[j%len(inputs)]); ok {
			columns[o.Quantity] = append(columns[o.Quantity], j)
		}
	}
	e.ErrorWithOthers = s.meanError(s.plain)
	for _, quantity := range columns {
		e.ByQuantity = append(e.ByQuantity, s.meanError(s.shuffled(quantity))-e.ErrorWithOthers)
	}
}

// interactions sets the main effect of each group of columns, and the interaction of each pair.
//
// Effects that add up in z do not in the sensor's units if its scale takes roots, nor the other way
// round. So a pair is measured on both scales, and counts for the smaller share of its main effects.
func (s *shuffler) interactions(e *Explanation, groups [][]int) {
	var alone [][]float64
	for i, columns := range groups {
		alone = append(alone, s.shuffled(columns))
		e.Main = append(e.Main, floats.Distance(s.values(s.plain), s.values(alone[i]), 1)/float64(len(s.plain)))
		pairs := make([]float64, i)
		for j := range pairs {
			both := s.shuffled(slices.Concat(columns, groups[j]))
			pairs[j] = (e.Main[i] + e.Main[j]) * min(
				interactionShare(s.plain, alone[i], alone[j], both),
				interactionShare(s.values(s.plain), s.values(alone[i]), s.values(alone[j]), s.values(both)))
		}
		e.Interaction = append(e.Interaction, pairs)
	}
}

// interactionShare returns Σ|f − fᵢ − fⱼ + fᵢⱼ| over Σ|f − fᵢ| + Σ|f − fⱼ|, or 0 if neither input has an effect.
func interactionShare(f, fi, fj, fij []float64) float64 {
	var share stats.Mean
	for t := range f {
		share.Sum += math.Abs(f[t] - fi[t] - fj[t] + fij[t])
		share.Weight += math.Abs(f[t]-fi[t]) + math.Abs(f[t]-fj[t])
	}
	return share.Value()
}

// factorise sets the latent factors: V of Z = [w·Y; Φ(X)] at the latest labelled steps, with the
// geo-weighted RBF kernel. A model keeps no V, only what follows from it, so this is a completion of
// its own, on the model's inputs. Z's rows are centred, or the first factor would be just their mean.
func (m *Model) factorise(e *Explanation, n spatial.Network, from series.Source, labelled []int64) error {
	e.FactorSteps = labelled[max(len(labelled)-latentSteps, 0):]
	x, y := m.examples(from, e.FactorSteps)
	for i, v := range y {
		y[i] = member.YWeight * m.Core.Scales[0].To(v)
	}
	floats.AddConst(-floats.Sum(y)/float64(len(y)), y)

	a := geoWeights(n, m.Sensors[:1], e.Inputs)
	windows, k := mat.DenseCopyOf(linalg.View(x, 0, len(y), 0, len(a))), mat.NewDense(len(y), len(y), nil)
	kernel.NewNystrom(kernel.RBF, a, member.Width, kernel.Round(windows)).Compare(k, windows)
	centreGram(k)

	// Spare factors make the wanted ones converge sooner.
	descent := kmc.NewDescent(mat.NewDense(1, len(y), y), k, 2*latentFactors, latentMu)
	for range latentSweeps {
		if err := descent.Sweep(); err != nil {
			return err
		}
	}
	factors, shares := descent.Factors()
	kept := min(len(factors), latentFactors)
	e.Factors, e.Shares = factors[:kept], shares[:kept]
	for _, v := range e.Factors {
		if linalg.Dot(v, y) < 0 {
			floats.Scale(-1, v)
		}
	}
	return nil
}

// centreGram turns the Gram matrix of some vectors into that of the vectors less their mean.
func centreGram(k *mat.Dense) {
	n, _ := k.Dims()
	means := make([]float64, n)
	for i := range means {
		means[i] = floats.Sum(k.RawRowView(i)) / float64(n)
	}
	overall := floats.Sum(means) / float64(n)
	k.Apply(func(i, j int, v float64) float64 { return v - means[i] - means[j] + overall }, k)
}
