package imputer

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

const (
	maxProbed = 400 // steps on which inputs are shuffled
	shuffles  = 3
	leaders   = 6 // inputs that are looked at by cell and by pair
)

// An Explanation says what a target's model relies on when the target has long been dark.
// Errors and effects are in the target's units. Lags run from t−L to t+L.
type Explanation struct {
	Method           string  // of the model; EKMC borrows for a short history
	Inputs           []int   // the most important first
	Fitted, Measured int     // labelled steps
	Error            float64 // mean absolute, on the measured steps

	// The rise in Error when part of x is shuffled among the measured steps.
	ByInput []float64
	ByLag   []float64
	ByClock float64     // the time of day or year, and what the target usually reads then
	ByCell  [][]float64 // by leading input, then lag

	// With f the estimate and fᵢ that with input i shuffled, Main[i] is the mean of |f − fᵢ|, and
	// Interaction[i][j], for j < i, that of |f − fᵢ − fⱼ + fᵢⱼ|. They cover the leading inputs.
	Main        []float64
	Interaction [][]float64

	FactorSteps []int64
	Factors     [][]float64 // V's principal axes at those steps, each signed to rise with the target
	Shares      []float64   // of the variance of Z, descending
}

// Explain fits a model to the rows of h before cut, which leaves some on each side, and questions it
// on the rest. Readings that a survey distrusts count in neither part.
func Explain(ctx context.Context, n Network, h History, cut int, b Brief) (*Explanation, error) {
	if !n.Method.modelled() {
		return nil, fmt.Errorf("the method %s fits no model for a sensor, so there is none to explain", n.Method.Name)
	}
	early := History{h.Steps[:cut], h.Rows[:cut]}
	survey, err := NewSurvey(ctx, n, early, b.Absent)
	if err != nil {
		return nil, err
	}
	fitted := survey.Fit(early, b)
	if trusted := len(screened{early, survey}.labelled(b.Target)); fitted == nil && trusted < MinColumns {
		return nil, fmt.Errorf("too little history: it has %d trusted readings to fit on, and a model needs %d", trusted, MinColumns)
	}
	if fitted == nil || len(fitted.m.Sensors) < 2 {
		return nil, errors.New("no other sensor reports while it does, so its model has no neighbours")
	}
	m := &fitted.m
	if survey, err = NewSurvey(ctx, n, h, b.Absent); err != nil {
		return nil, err
	}
	from := screened{h, survey}
	labelled := from.labelled(b.Target)
	first, _ := slices.BinarySearch(labelled, h.Steps[cut])
	if later := len(labelled) - first; later < minHeldOut {
		return nil, fmt.Errorf("too little history: it has %d trusted readings to measure on, and needs %d", later, minHeldOut)
	}

	p := newProbe(ctx, m, from, spaced(labelled[first:], maxProbed))
	e := &Explanation{Method: m.Method, Fitted: m.Columns, Measured: len(p.truth), Error: p.miss(p.plain)}
	p.interactions(e, p.importance(e))
	if err := errors.Join(ctx.Err(), e.factorise(n, m, from, labelled)); err != nil {
		return nil, err
	}
	return e, nil
}

// examples returns x, made without the target's readings, and those readings, at some labelled steps.
func (m *model) examples(from source, steps []int64) (x *mat.Dense, values []float64) {
	p := from.panel(m.Sensors, around(steps, margin(m.Core.Lag)))
	var rows []int
	for _, step := range steps {
		t, _ := slices.BinarySearch(p.Steps, step)
		rows = append(rows, t)
	}
	return m.Core.design(m.Core.blind(p), rows), pick(p.column(0), rows)
}

// A probe runs a model on a design in which some columns are shuffled.
type probe struct {
	*model
	stopped func() error
	x       *mat.Dense
	truth   []float64
	orders  [][]int   // the shuffles, which every set of columns shares
	plain   []float64 // the estimates with nothing shuffled
}

func newProbe(ctx context.Context, m *model, from source, steps []int64) *probe {
	p, rng := &probe{model: m, stopped: ctx.Err}, rand.New(rand.NewPCG(1, 1))
	p.x, p.truth = m.examples(from, steps)
	for range shuffles {
		p.orders = append(p.orders, rng.Perm(len(steps)))
	}
	p.plain = p.shuffled(nil)
	return p
}

// shuffled returns z at every step, for one shuffle of the columns after another.
// Once the probe is stopped it returns zeros, so that what remains takes no time.
func (p *probe) shuffled(columns []int) []float64 {
	n, d := p.x.Dims()
	z := make([]float64, shuffles*n)
	if p.stopped() != nil {
		return z
	}
	x := mat.DenseCopyOf(p.x)
	for s, order := range p.orders {
		for i, other := range order {
			row := x.RawRowView(i)
			for _, j := range columns {
				row[j] = p.x.At(other, j)
			}
			row[d-extraCols+colTrend] = linalg.Dot(p.Core.Trend, row)
		}
		for k, estimates := range p.Core.estimates(x) {
			floats.AddScaled(z[s*n:][:n], p.Mix[k], estimates)
		}
	}
	return z
}

// miss returns the mean absolute error of what shuffled returned.
func (p *probe) miss(z []float64) float64 {
	var miss mean
	for i, v := range p.values(z) {
		miss.add(math.Abs(v-p.truth[i%len(p.truth)]), 1)
	}
	return miss.value()
}

func (p *probe) values(z []float64) []float64 {
	values := make([]float64, len(z))
	for i := range z {
		values[i] = p.Core.Scales[0].from(z[i])
	}
	return values
}

// importance sets the inputs and the rises in error, and returns the columns of each leading input.
func (p *probe) importance(e *Explanation) (leading [][]int) {
	rise := func(columns ...int) float64 { return p.miss(p.shuffled(columns)) - e.Error }
	inputs, lags := len(p.Sensors)-1, 2*p.Core.Lag+1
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
	e.ByClock = rise(window+colCos, window+colSin, window+colUsual)

	order := descending(e.ByInput)
	e.Inputs, e.ByInput = pick(p.Sensors[1:], order), pick(e.ByInput, order)
	leading = pick(ofInput, order[:min(inputs, leaders)])
	for _, columns := range leading {
		cells := make([]float64, lags)
		for lag, j := range columns {
			cells[lag] = rise(j)
		}
		e.ByCell = append(e.ByCell, cells)
	}
	return leading
}

// interactions sets the main effect of each group of columns, and the interaction of each pair.
//
// Effects that add up in z do not in the sensor's units if its scale takes roots, nor the other way
// round. So a pair is measured on both scales, and counts for the smaller share of its main effects.
func (p *probe) interactions(e *Explanation, groups [][]int) {
	var alone [][]float64
	for i, columns := range groups {
		alone = append(alone, p.shuffled(columns))
		e.Main = append(e.Main, floats.Distance(p.values(p.plain), p.values(alone[i]), 1)/float64(len(p.plain)))
		pairs := make([]float64, i)
		for j := range pairs {
			both := p.shuffled(slices.Concat(columns, groups[j]))
			pairs[j] = (e.Main[i] + e.Main[j]) * min(
				unadded(p.plain, alone[i], alone[j], both),
				unadded(p.values(p.plain), p.values(alone[i]), p.values(alone[j]), p.values(both)))
		}
		e.Interaction = append(e.Interaction, pairs)
	}
}

// unadded returns Σ|f − fᵢ − fⱼ + fᵢⱼ| over Σ|f − fᵢ| + Σ|f − fⱼ|, or 0 if neither input has an effect.
func unadded(f, fi, fj, fij []float64) float64 {
	var share mean
	for t := range f {
		share.sum += math.Abs(f[t] - fi[t] - fj[t] + fij[t])
		share.weight += math.Abs(f[t]-fi[t]) + math.Abs(f[t]-fj[t])
	}
	return share.value()
}
