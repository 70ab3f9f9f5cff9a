package fault

import (
	"math"

	"ekmcd/internal/stats"
)

// ordinaryZ is how unusual the neighbours may be before a residual is discounted. About 1 is usual.
const ordinaryZ = 1.5

// A prediction is what the neighbours say about the target at one step.
type prediction struct {
	z                   float64 // what it read
	expected, deviation float64
	reporting           int // how many neighbours reported

	// The target's departure from what is expected, in deviations. It is discounted when the
	// neighbours disagree or are far from their means, as in an event that they share.
	residual float64
}

// Expect returns the target's z and its deviation, given the neighbours in a row of the network.
func (c *Check) Expect(row []float32) (z, deviation float64) {
	var v prediction
	values := c.values(row)
	c.predict(&v, values[:])
	return v.expected, v.deviation
}

// predict sets v from the values of the check's sensors, in their order.
func (c *Check) predict(v *prediction, values []float32) {
	var z [CheckSize]float64
	var dark [CheckSize]int
	missing := 0
	for j := 1; j < c.Size; j++ {
		if value := float64(values[j]); stats.Known(value) {
			z[j] = (value - c.Means[j]) / c.Deviations[j]
		} else {
			dark[missing] = j
			missing++
		}
	}
	own := c.Precision[0]
	linear, quadratic := c.Precision.forms(&z)
	if missing > 0 {
		a, b, c := c.Precision.marginalise(dark[:missing], &z)
		own, linear, quadratic = own-a, linear-b, quadratic-c
	}
	variance := 1 / own
	v.z, v.reporting = (float64(values[0])-c.Means[0])/c.Deviations[0], c.Size-1-missing
	v.expected, v.deviation = -linear*variance, math.Sqrt(variance)

	// distance is the neighbours' squared Mahalanobis distance from their means.
	tolerance, distance := v.deviation, quadratic+linear*v.expected
	if count := float64(max(v.reporting, 1)); distance > ordinaryZ*ordinaryZ*count || math.Abs(v.expected) > ordinaryZ {
		tolerance *= max(math.Sqrt(max(distance, 0)/count), math.Abs(v.expected)) / ordinaryZ
	}
	v.residual = (v.z - v.expected) / tolerance
}

// A Precision is the lower triangle of a check's inverse covariance P, row by row.
type Precision [CheckSize * (CheckSize + 1) / 2]float64

// At returns an entry of P.
func (p *Precision) At(a, b int) float64 {
	a, b = max(a, b), min(a, b)
	return p[a*(a+1)/2+b]
}

// forms returns (Pz)₀ and zᵀPz, for z₀ = 0. It is written out since it runs for every reading.
func (p *Precision) forms(z *[CheckSize]float64) (linear, quadratic float64) {
	linear = p[1]*z[1] + p[3]*z[2] + p[6]*z[3] + p[10]*z[4] + (p[15]*z[5] + p[21]*z[6] + p[28]*z[7] + p[36]*z[8])
	diagonal := p[2]*z[1]*z[1] + p[5]*z[2]*z[2] + p[9]*z[3]*z[3] + p[14]*z[4]*z[4] +
		(p[20]*z[5]*z[5] + p[27]*z[6]*z[6] + p[35]*z[7]*z[7] + p[44]*z[8]*z[8])
	below := z[2]*p[4]*z[1] +
		z[3]*(p[7]*z[1]+p[8]*z[2]) +
		z[4]*(p[11]*z[1]+p[12]*z[2]+p[13]*z[3]) +
		z[5]*(p[16]*z[1]+p[17]*z[2]+p[18]*z[3]+p[19]*z[4]) +
		z[6]*(p[22]*z[1]+p[23]*z[2]+p[24]*z[3]+p[25]*z[4]+p[26]*z[5]) +
		z[7]*(p[29]*z[1]+p[30]*z[2]+p[31]*z[3]+p[32]*z[4]+p[33]*z[5]+p[34]*z[6]) +
		z[8]*(p[37]*z[1]+p[38]*z[2]+p[39]*z[3]+p[40]*z[4]+p[41]*z[5]+p[42]*z[6]+p[43]*z[7])
	return linear, diagonal + 2*below
}

// times returns (Pz)ₐ, for z₀ = 0.
func (p *Precision) times(a int, z *[CheckSize]float64) (sum float64) {
	for b := 1; b < CheckSize; b++ {
		sum += p.At(a, b) * z[b]
	}
	return sum
}

// marginalise returns what leaving out the dark neighbours D, whose z are 0, takes from P₀₀, (Pz)₀ and
// zᵀPz: with a = P_D0 and q = (Pz)_D, these are aᵀP_DD⁻¹a, aᵀP_DD⁻¹q and qᵀP_DD⁻¹q. It costs |D|³ + 8|D|.
func (p *Precision) marginalise(dark []int, z *[CheckSize]float64) (own, linear, quadratic float64) {
	if len(dark) == 1 {
		a, q, inverse := p.At(dark[0], 0), p.times(dark[0], z), 1/p.At(dark[0], dark[0])
		return a * a * inverse, a * q * inverse, q * q * inverse
	}
	// P_DD = L·diag(d)·Lᵀ, and a and q are taken through L⁻¹ on the way.
	var l Precision
	var a, q, inverse, scaled [CheckSize]float64
	for i, sensor := range dark {
		ai, qi, d, row := p.At(sensor, 0), p.times(sensor, z), p.At(sensor, sensor), l[i*(i+1)/2:]
		for j := range i {
			sum := p.At(sensor, dark[j])
			for k, v := range l[j*(j+1)/2:][:j] {
				sum -= scaled[k] * v
			}
			scaled[j], row[j] = sum, sum*inverse[j]
			ai, qi, d = ai-row[j]*a[j], qi-row[j]*q[j], d-row[j]*sum
		}
		a[i], q[i], inverse[i] = ai, qi, 1/d
		own, linear, quadratic = own+ai*ai*inverse[i], linear+ai*qi*inverse[i], quadratic+qi*qi*inverse[i]
	}
	return own, linear, quadratic
}
