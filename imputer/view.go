package imputer

import "math"

// A precision is the lower triangle of a check's inverse covariance P, row by row.
type precision [checkSize * (checkSize + 1) / 2]float64

func (p *precision) at(a, b int) float64 {
	a, b = max(a, b), min(a, b)
	return p[a*(a+1)/2+b]
}

// form returns (Pz)₀ and zᵀPz, for z₀ = 0. It is written out since it runs for every reading.
func (p *precision) form(z *[checkSize]float64) (pull, energy float64) {
	pull = p[1]*z[1] + p[3]*z[2] + p[6]*z[3] + p[10]*z[4] + (p[15]*z[5] + p[21]*z[6] + p[28]*z[7] + p[36]*z[8])
	diagonal := p[2]*z[1]*z[1] + p[5]*z[2]*z[2] + p[9]*z[3]*z[3] + p[14]*z[4]*z[4] +
		(p[20]*z[5]*z[5] + p[27]*z[6]*z[6] + p[35]*z[7]*z[7] + p[44]*z[8]*z[8])
	below := z[2]*p[4]*z[1] +
		z[3]*(p[7]*z[1]+p[8]*z[2]) +
		z[4]*(p[11]*z[1]+p[12]*z[2]+p[13]*z[3]) +
		z[5]*(p[16]*z[1]+p[17]*z[2]+p[18]*z[3]+p[19]*z[4]) +
		z[6]*(p[22]*z[1]+p[23]*z[2]+p[24]*z[3]+p[25]*z[4]+p[26]*z[5]) +
		z[7]*(p[29]*z[1]+p[30]*z[2]+p[31]*z[3]+p[32]*z[4]+p[33]*z[5]+p[34]*z[6]) +
		z[8]*(p[37]*z[1]+p[38]*z[2]+p[39]*z[3]+p[40]*z[4]+p[41]*z[5]+p[42]*z[6]+p[43]*z[7])
	return pull, diagonal + 2*below
}

// pull returns (Pz)ₐ, for z₀ = 0.
func (p *precision) pull(a int, z *[checkSize]float64) (sum float64) {
	for b := 1; b < checkSize; b++ {
		sum += p.at(a, b) * z[b]
	}
	return sum
}

// explained returns what marginalising out the dark neighbours D, whose z are 0, takes from P₀₀, (Pz)₀ and
// zᵀPz: with a = P_D0 and q = (Pz)_D, these are aᵀP_DD⁻¹a, aᵀP_DD⁻¹q and qᵀP_DD⁻¹q. It costs |D|³ + 8|D|.
func (p *precision) explained(dark []int, z *[checkSize]float64) (own, pull, energy float64) {
	if len(dark) == 1 {
		a, q, inverse := p.at(dark[0], 0), p.pull(dark[0], z), 1/p.at(dark[0], dark[0])
		return a * a * inverse, a * q * inverse, q * q * inverse
	}
	// P_DD = L·diag(d)·Lᵀ, and a and q are taken through L⁻¹ on the way.
	var l precision
	var a, q, inverse, scaled [checkSize]float64
	for i, sensor := range dark {
		ai, qi, d, row := p.at(sensor, 0), p.pull(sensor, z), p.at(sensor, sensor), l[i*(i+1)/2:]
		for j := range i {
			sum := p.at(sensor, dark[j])
			for k, v := range l[j*(j+1)/2:][:j] {
				sum -= scaled[k] * v
			}
			scaled[j], row[j] = sum, sum*inverse[j]
			ai, qi, d = ai-row[j]*a[j], qi-row[j]*q[j], d-row[j]*sum
		}
		a[i], q[i], inverse[i] = ai, qi, 1/d
		own, pull, energy = own+ai*ai*inverse[i], pull+ai*qi*inverse[i], energy+qi*qi*inverse[i]
	}
	return own, pull, energy
}

// A view is what the neighbours say about the target at one step.
type view struct {
	z                   float64 // what it read
	expected, deviation float64
	witnesses           int // neighbours that reported

	// The target's departure from what is expected, in deviations. It is discounted when the
	// neighbours are in disarray or far from their means, as in an event that they share.
	miss float64
}

// look sets v from the values of the check's sensors, in their order.
func (c *check) look(v *view, values []float32) {
	var z [checkSize]float64
	var dark [checkSize]int
	missing := 0
	for j := 1; j < c.Size; j++ {
		if value := float64(values[j]); known(value) {
			z[j] = (value - c.Means[j]) / c.Deviations[j]
		} else {
			dark[missing] = j
			missing++
		}
	}
	own := c.Precision[0]
	pull, energy := c.Precision.form(&z)
	if missing > 0 {
		a, b, c := c.Precision.explained(dark[:missing], &z)
		own, pull, energy = own-a, pull-b, energy-c
	}
	variance := 1 / own
	v.z, v.witnesses = (float64(values[0])-c.Means[0])/c.Deviations[0], c.Size-1-missing
	v.expected, v.deviation = -pull*variance, math.Sqrt(variance)

	// The neighbours' disarray is the square of how unusual they are among themselves; about 1 is usual.
	const allowed = 1.5
	tolerance, disarray := v.deviation, energy+pull*v.expected
	if witnesses := float64(max(v.witnesses, 1)); disarray > allowed*allowed*witnesses || math.Abs(v.expected) > allowed {
		tolerance *= max(math.Sqrt(max(disarray, 0)/witnesses), math.Abs(v.expected)) / allowed
	}
	v.miss = (v.z - v.expected) / tolerance
}
