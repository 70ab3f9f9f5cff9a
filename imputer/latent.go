package imputer

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ekmcd/imputer/internal/kernel"
	"ekmcd/imputer/internal/kmc"
	"ekmcd/internal/linalg"
)

const (
	latentColumns = 300
	latentFactors = 4
	latentSweeps  = 40
	latentMu      = 0.05
)

// factorise sets the latent factors: V of Z = [w·Y; Φ(X)] at the latest labelled steps, with the
// geo-weighted RBF kernel. A model keeps no V, only what follows from it, so this is a completion of
// its own, on the model's inputs. Z's rows are centred, or the first factor would be just their mean.
func (e *Explanation) factorise(n Network, m *model, from source, labelled []int64) error {
	c := m.Core
	e.FactorSteps = labelled[max(len(labelled)-latentColumns, 0):]
	x, values := m.examples(from, e.FactorSteps)
	columns := len(values)
	y := make([]float64, columns)
	for i, v := range values {
		y[i] = yWeight * c.Scales[0].to(v)
	}
	floats.AddConst(-floats.Sum(y)/float64(columns), y)

	var distances []float64
	for _, input := range e.Inputs {
		distances = append(distances, n.Sites[m.Sensors[0]].Distance(n.Sites[input]))
	}
	a := kernel.GeoWeights(distances, c.Lag, median(distances)+1e-3)
	windows, k := mat.DenseCopyOf(linalg.View(x, 0, columns, 0, len(a))), mat.NewDense(columns, columns, nil)
	kernel.NewNystrom(kernel.RBF, a, 4, kernel.Round(windows)).Compare(k, windows)
	centreGram(k)

	// Spare factors make the wanted ones settle sooner.
	descent := kmc.NewDescent(mat.NewDense(1, columns, y), k, 2*latentFactors, latentMu)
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
