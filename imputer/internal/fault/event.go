package fault

import (
	"math"

	"ekmcd/internal/stats"
)

// A check is a Gaussian, and knows neither a local event nor two wild values at once. These rules tell them
// apart by plain z: in an event several sensors are far out on the same side.

const (
	wildZ = 8 // from the neighbours' median; no ordinary disagreement comes near
	// To share an event, a neighbour must depart by this much in z, and by so many of the target's large residuals.
	eventZ, eventResiduals = 1, 2.5
	copyDeviation          = 0.03 // in z; a sensor that its neighbours predict so well reads what they do
	eventRatio             = 5    // between the departures of sensors that share one, which weakens with distance
)

// z returns that of the j-th of the check's sensors.
func (c *Check) z(values *[CheckSize]float32, j int) float64 {
	return (float64(values[j]) - c.Means[j]) / c.Deviations[j]
}

// medianZ returns that of the neighbours that reported.
func (c *Check) medianZ(values *[CheckSize]float32) float64 {
	known := make([]float64, 0, CheckSize)
	for j := 1; j < c.Size; j++ {
		if z := c.z(values, j); stats.Known(z) {
			known = append(known, z)
		}
	}
	return stats.Quantile(known, 0.5)
}

// shared reports whether two neighbours, or the only one, depart from a base z much as the target does.
// One must be among the nearest, since an event covers an area. And not all may read the same, as faulty
// devices do, unless they always have.
func (c *Check) shared(values *[CheckSize]float32, base float64) bool {
	deviation := 1 / math.Sqrt(c.Precision[0])
	own, least := c.z(values, 0)-base, max(eventZ, eventResiduals*c.LargeResidual*deviation)
	reporting, sharing, adjacent, varied := 0, 0, false, deviation < copyDeviation
	for j := 1; j < c.Size; j++ {
		departure := c.z(values, j) - base
		if !stats.Known(departure) {
			continue
		}
		reporting++
		if ratio := departure / own; math.Abs(departure) >= least && ratio >= 1.0/eventRatio && ratio <= eventRatio {
			sharing, adjacent, varied = sharing+1, adjacent || reporting <= neighbourQuota.Nearest, varied || values[j] != values[0]
		}
	}
	return adjacent && varied && sharing >= min(reporting, minNeighbours)
}

// withoutBeyond returns the values without those of neighbours whose z is beyond a distance from their median.
func (c *Check) withoutBeyond(values [CheckSize]float32, distance float64) [CheckSize]float32 {
	median := c.medianZ(&values)
	for j := 1; j < c.Size; j++ {
		if math.Abs(c.z(&values, j)-median) > distance {
			values[j] = float32(math.NaN())
		}
	}
	return values
}
