package imputer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ekmcd/internal/linalg"
)

// A check is a joint Gaussian of a sensor and a few neighbours at one step. It is cheap enough to
// run for every sensor at every step, and stands in for a model that is not there yet.
type check struct {
	Sensors   []int // the target first
	Scales    []scale
	Precision *mat.Dense
	Memory    float64 // the correlation of consecutive residuals
	Errors    errorSample
}

func (s *Survey) examine(h History, sensor int, absent []bool) dossier {
	from := screened{h, s}
	labelled := from.labelled(sensor)
	near := slices.DeleteFunc(s.index.Nearest(sensor, 40), func(j int) bool { return absent[j] })
	sample := from.panel(append([]int{sensor}, near...), spaced(labelled, 500))
	sensors := append([]int{sensor}, quota{nearest: 2, complementary: 5, total: 8}.choose(sample)...)
	p := from.panel(sensors, spaced(labelled, 2000))
	c := &check{Sensors: sensors, Scales: p.scales(0), Memory: 0.7}
	z := p.standardise(c.Scales)
	z.Apply(func(_, _ int, v float64) float64 {
		if !known(v) {
			return 0
		}
		return v
	}, z)
	g := linalg.Gram(z, nil)
	g.Scale(1/float64(len(p.Steps)), g)
	c.Precision, _ = linalg.Inverse(g, 1e-3)
	var errors []float64
	z = p.standardise(c.Scales)
	for t := range p.Steps {
		e, d := c.expect(z.RawRowView(t))
		errors = append(errors, (z.At(t, 0)-e)/d)
	}
	c.Errors = newErrorSample(errors)
	return dossier{Labelled: len(labelled), Check: c}
}

func (c *check) standardise(row []float32) []float64 {
	z := make([]float64, len(c.Sensors))
	for j, sensor := range c.Sensors {
		z[j] = c.Scales[j].to(cell(row, sensor))
	}
	return z
}

// expect returns the mean and deviation of the target's z, given the others that are known.
func (c *check) expect(z []float64) (centre, deviation float64) {
	var unknown []int
	given := slices.Clone(z)
	for j := len(z) - 1; j >= 0; j-- {
		if j == 0 || !known(z[j]) {
			unknown, given[j] = append(unknown, j), 0
		}
	}
	l := linalg.Lower(len(unknown), func(i, j int) float64 { return c.Precision.At(unknown[i], unknown[j]) })
	l.Factor(0)
	pull := make([]float64, len(unknown))
	for n, j := range unknown {
		pull[n] = -linalg.Dot(c.Precision.RawRowView(j), given)
	}
	l.Forward(pull)
	last := len(unknown) - 1
	return pull[last] / l[last][last], math.Max(1/l[last][last], 1e-9)
}
