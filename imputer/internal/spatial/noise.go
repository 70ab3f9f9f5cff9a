package spatial

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"ekmcd/internal/linalg"
	"ekmcd/internal/stats"
)

// A cheap sensor beside reference monitors should not drag the estimates around it. So a sensor that errs much more
// than the others when it is left out gets a nugget of its own, its noise.

const (
	maxNoiseSensors = 400  // all must be left out in turn, so this bounds the cost; a larger network learns no noise
	soundQuantile   = 0.25 // of the sensors' errors, which stands for a sound sensor even if most are cheap
	noisyFactor     = 4    // times a sound sensor's squared error: twice its deviation
	// A sound sensor beside a noisy one errs too at first. Some rounds clear it, since it then relies on the others.
	noiseRounds = 4
	// noiseGain is like leastGain, for noise. It is strict, since a network whose sensors are all alike has nothing to gain.
	noiseGain = 2
)

// noiseOf returns that of some sensors, or nil if none has any. One that was added later has none.
func (k *DriftKriging) noiseOf(sensors []int) []float64 {
	if len(k.Noise) == 0 {
		return nil
	}
	noise := make([]float64, len(sensors))
	for i, sensor := range sensors {
		if sensor < len(k.Noise) {
			noise[i] = k.Noise[sensor]
		}
	}
	return noise
}

// learnNoise returns that of each of so many sensors, or nil if none is noisy.
func (d *driftSearch) learnNoise(k DriftKriging, sensors int) []float64 {
	for range noiseRounds {
		ratios, variances := make([]float64, len(d.trials)), make([]float64, len(d.trials))
		for i, t := range d.trials {
			solution := k.Drift.Solve(t.neighbourhood, k.noiseOf(t.inputs))
			var squares stats.Mean
			for _, row := range t.rows {
				e := linalg.Dot(solution.Weights, row[1:]) - row[0]
				squares.Add(e*e, 1)
			}
			ratios[i], variances[i] = squares.Value()/solution.Variance, solution.Variance
		}
		sound := stats.Quantile(slices.Clone(ratios), soundQuantile)
		if sound == 0 || slices.Max(ratios) <= noisyFactor*sound {
			return nil
		}
		k.Noise = make([]float64, sensors)
		for i, t := range d.trials {
			if ratios[i] > noisyFactor*sound {
				k.Noise[t.sensor] = (ratios[i]/sound - 1) * variances[i]
			}
		}
	}
	return k.Noise
}

// tryNoise keeps the sensors' noise if that is clearly better. The common nugget was chosen
// to make up for the noisy ones, so the noise is learnt beside each smaller nugget too.
func (d *driftSearch) tryNoise(sensors int) {
	best, least := d.best, d.losses
	for _, nugget := range nuggets {
		if nugget > d.best.Drift.Nugget {
			break
		}
		k := d.best
		k.Drift.Nugget = nugget
		k.Noise = d.learnNoise(k, sensors)
		if k.Noise == nil {
			continue
		}
		if losses := d.errors(&k); floats.Sum(losses) < floats.Sum(least) {
			best, least = k, losses
		}
	}
	if clearlyLess(least, d.losses, noiseGain) {
		d.best, d.losses = best, least
	}
}
