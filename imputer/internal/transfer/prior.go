package transfer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const (
	evidenceRounds = 3   // of updating the variances; more change little
	stepWorth      = 0.2 // of a step of the long history, as an independent one: its errors are correlated
	blockSteps     = 200 // errors in different blocks of so many steps count as independent, which bounds the cost

	// A history shows too little of its slowest errors, so these shares of the variance are added:
	// one that fades over slowSteps, and one without memory, which keeps the matrix definite.
	slowShare, slowSteps, whiteShare = 0.1, 100, 0.05

	outlierFactor = 2 // times the median error, beyond which a step has less weight
)

// variances are those of the entries of u in each group, and that of the errors.
type variances struct {
	groups [groupCount]float64
	errors float64
}

func sameVariances(groups, errors float64) variances {
	return variances{[groupCount]float64(slices.Repeat([]float64{groups}, int(groupCount))), errors}
}

// A belief is some variances, and how many observations each is worth.
type belief struct{ variances, worth variances }

// vague is the belief with which the stand-ins start.
var vague = belief{sameVariances(0.01, 0.1), sameVariances(0.1, 0.01)}

// borrowedWorth is that of the stand-ins' variances. It is less for a site's level, which may be far from all of theirs, as a river's is.
var borrowedWorth = variances{
	groups: [groupCount]float64{offset: 2, gain: 2, swing: 2, contrast: 10, delay: 10, inputDelay: 10, clock: 10, likeness: 10},
	errors: 4,
}

// regress takes the Gram matrix of [Eᵀ y] over so many independent steps. It returns the mean of u, and
// the variances that best explain y given the belief, by MacKay's updates.
func (b belief) regress(gram *mat.Dense, steps float64, groups []group) (u []float64, v variances) {
	n, v := len(groups), b.variances
	ey, precision := gram.RawRowView(n)[:n], mat.NewDense(n, n, nil)
	for round := 0; ; round++ {
		precision.Copy(gram)
		for i, g := range groups {
			precision.Set(i, i, gram.At(i, i)+v.errors/v.groups[g])
		}
		covariance, _ := linalg.Inverse(precision, 0)
		u = times(covariance, ey)
		if round == evidenceRounds {
			return u, v
		}
		var squares, determined [groupCount]float64 // determined counts the entries of u that y decides
		left := gram.At(n, n) - linalg.Dot(u, ey)
		for i, g := range groups {
			penalty := v.errors / v.groups[g]
			squares[g], determined[g] = squares[g]+u[i]*u[i], determined[g]+max(1-penalty*covariance.At(i, i), 0)
			left -= penalty * u[i] * u[i]
		}
		for g, worth := range b.worth.groups {
			v.groups[g] = (worth*b.variances.groups[g]+squares[g])/(worth+determined[g]) + 1e-9
		}
		v.errors = (b.worth.errors*b.variances.errors+max(left, 0))/(b.worth.errors+max(steps-floats.Sum(determined[:]), 0)) + 1e-9
	}
}

// A prior is what the stand-ins' long history says about a site.
type prior struct {
	belief
	correlation linalg.Skyline // the Cholesky factor of that of the errors in a block
}

// learnPrior returns the prior for a history of so many steps. It averages standard deviations, so that one odd input does not decide.
func learnPrior(standIns []standIn, steps int) *prior {
	p, autocorrelation := &prior{belief: vague}, make([]float64, min(steps, blockSteps))
	var sum variances
	for _, s := range standIns {
		gram := linalg.Gram(beside(s.e, s.y), nil)
		gram.Scale(stepWorth, gram)
		u, v := vague.regress(gram, stepWorth*float64(len(s.y)), s.groups)
		for g, variance := range v.groups {
			sum.groups[g] += math.Sqrt(variance)
		}
		sum.errors += math.Sqrt(v.errors)

		errors := floats.SubTo(make([]float64, len(s.y)), s.y, times(s.e, u))
		squares := linalg.Dot(errors, errors) + 1e-12
		for lag := range min(len(autocorrelation), len(errors)) {
			autocorrelation[lag] += linalg.Dot(errors[lag:], errors) / squares / float64(len(standIns))
		}
	}
	if n := float64(len(standIns)); n > 0 {
		for g, deviations := range sum.groups {
			p.variances.groups[g] = deviations * deviations / (n * n)
		}
		p.variances.errors, p.worth = sum.errors*sum.errors/(n*n), borrowedWorth
	}
	autocorrelation[0] = 1
	p.correlation = linalg.Lower(len(autocorrelation), func(i, j int) float64 {
		return autocorrelation[i-j] + slowShare*math.Exp(-float64(i-j)/slowSteps)
	})
	p.correlation.Factor(whiteShare)
	return p
}

// beyondRank returns all but the rank factors that the prior expects to matter most over the long history.
func (p *prior) beyondRank(rank int, f *factors, long *mat.Dense) []int {
	e, sizes := linalg.Transpose(f.at(long)), make([]float64, len(f.groups))
	for i, g := range f.groups {
		sizes[i] = p.variances.groups[g] * linalg.Dot(e.RawRowView(i), e.RawRowView(i))
	}
	return stats.Descending(sizes)[min(rank, len(sizes)):]
}

// fit returns u for a short history, whose steps it takes as consecutive. A second pass gives less weight to outliers.
func (p *prior) fit(groups []group, e *mat.Dense, y []float64) []float64 {
	columns := linalg.Transpose(beside(e, y))
	for i := range len(groups) + 1 { // so that the errors become independent
		for block := range slices.Chunk(columns.RawRowView(i), len(p.correlation)) {
			p.correlation[:len(block)].Forward(block)
		}
	}
	rows, steps := linalg.Transpose(columns), float64(len(y))
	u, _ := p.regress(linalg.Gram(rows, nil), steps, groups)

	weights := stats.AbsoluteErrors(times(linalg.View(rows, 0, len(y), 0, len(u)), u), columns.RawRowView(len(u)))
	limit := outlierFactor*stats.Median(weights) + 1e-9
	for t, size := range weights {
		weights[t] = 1 / max(size/limit, 1)
	}
	u, _ = p.regress(linalg.Gram(rows, weights), steps, groups)
	return u
}

// beside returns [e y].
func beside(e *mat.Dense, y []float64) *mat.Dense {
	rows, columns := e.Dims()
	both := mat.NewDense(rows, columns+1, nil)
	both.Copy(e)
	both.SetCol(columns, y)
	return both
}
