package transfer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
	"ekmcd/imputer/internal/member"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

const landmarkCount = 48 // of the kernel: two for each hour of the day

// A group is one way in which a site can differ from its spatial estimate. Its factors share a prior variance.
type group int

const (
	offset     group = iota // a constant
	gain                    // the estimate, measured from zero
	swing                   // the estimate, measured from its mean
	contrast                // each input less the estimate
	delay                   // the estimate at each other step of the window, less that at its middle
	inputDelay              // the same for each input
	clock                   // the time of day or year
	likeness                // the kernel's factors
	groupCount
)

// factors make E for one site. They work on the roots of the values, standardised by the site's spatial estimate.
type factors struct {
	mean, deviation float64     // of the spatial estimate
	spatial         []float64   // the weights on x that give it
	linear          [][]float64 // and those that give each linear factor
	kernel          *kernel.Nystrom
	cholesky        linalg.Skyline // of its landmarks
	groups          []group        // of the linear factors, then the kernel's
}

func rootedMean(s series.Scale) float64 { return s.Mean + s.Origin }

func (p *Problem) newFactors(site Site) *factors {
	f, inputs, columns := &factors{}, len(site.Weights), p.X.RawMatrix().Cols
	var deviation stats.Mean
	for j, w := range site.Weights {
		f.mean += w * rootedMean(p.Scales[1+j])
		deviation.Add(p.Scales[1+j].Deviation, math.Abs(w))
	}
	f.deviation = deviation.Value()
	spatialAt := func(step int) []float64 {
		weights := make([]float64, columns)
		for j, w := range site.Weights {
			weights[step*inputs+j] = w * p.Scales[1+j].Deviation / f.deviation
		}
		return weights
	}
	column := func(i int) []float64 {
		weights := make([]float64, columns)
		weights[i] = 1
		return weights
	}
	f.spatial = spatialAt(p.Lag)

	extra, none := columns-member.ExtraColumns, make([]float64, columns)
	f.add(offset, 1, column(extra+member.One), none)
	f.add(swing, 1, f.spatial, none)
	if p.Scales[0].Roots > 0 || f.mean > f.deviation { // zero is then a natural origin
		f.add(gain, 1, floats.AddScaledTo(make([]float64, columns), f.spatial, f.mean/f.deviation, column(extra+member.One)), none)
	}
	f.add(clock, 1, column(extra+member.Cos), none)
	f.add(clock, 1, column(extra+member.Sin), none)
	for step := range 2*p.Lag + 1 {
		if step != p.Lag {
			f.add(delay, 1, spatialAt(step), f.spatial)
		}
		for j, closeness := range site.Closeness {
			switch middle := column(p.Lag*inputs + j); {
			case closeness == 0:
			case step == p.Lag:
				f.add(contrast, math.Sqrt(closeness), middle, f.spatial)
			default:
				f.add(inputDelay, math.Sqrt(closeness)/math.Abs(float64(step-p.Lag)), column(step*inputs+j), middle)
			}
		}
	}
	if p.Form == Gram {
		f.addKernel(slices.Repeat(site.Closeness, 2*p.Lag+1), p.Long)
	}
	return f
}

// add adds the linear factor whose weights are size·(a − b).
func (f *factors) add(g group, size float64, a, b []float64) {
	weights := floats.SubTo(make([]float64, len(a)), a, b)
	floats.Scale(size, weights)
	f.linear, f.groups = append(f.linear, weights), append(f.groups, g)
}

// addKernel adds the factors of a Laplacian kernel on the clock and the window, with landmarks from the long history.
func (f *factors) addKernel(a []float64, long *mat.Dense) {
	rows, columns := long.Dims()
	landmarks := mat.NewDense(min(landmarkCount, rows), columns, nil)
	for i := range landmarks.RawMatrix().Rows {
		_, at := math.Modf(float64(i) * math.Phi) // spread out, but not in step with a cycle
		landmarks.SetRow(i, long.RawRowView(int(at*float64(rows))))
		f.groups = append(f.groups, likeness)
	}
	stats.SumToOne(a)
	f.kernel = kernel.NewNystrom(kernel.Laplacian, member.Columns(a, member.Extras{member.Cos: 1, member.Sin: 1}), 1, kernel.Round(landmarks))
	f.cholesky = f.kernel.Factor(landmarks)
}

// at returns Eᵀ for some rows of the design.
func (f *factors) at(x *mat.Dense) *mat.Dense {
	rows, columns := x.Dims()
	e, linear := mat.NewDense(rows, len(f.groups), nil), len(f.linear)
	linalg.AddMul(linalg.View(e, 0, rows, 0, linear), x, linalg.Transpose(mat.NewDense(linear, columns, slices.Concat(f.linear...))))
	if f.kernel != nil {
		f.kernel.Compare(linalg.View(e, 0, rows, linear, len(f.groups)), x)
		for t := range rows {
			f.cholesky.Forward(e.RawRowView(t)[linear:])
		}
	}
	return e
}

// residuals returns y for the site's z, which is on the given scale, at some rows of the design.
func (f *factors) residuals(x *mat.Dense, scale series.Scale, z []float64) []float64 {
	y := times(x, f.spatial)
	for t, estimate := range y {
		y[t] = (z[t]*scale.Deviation+rootedMean(scale)-f.mean)/f.deviation - estimate
	}
	return y
}
