// Package sim simulates a city's network of thermometers, for the demo, tests and benchmarks.
//
// Weather is a sum of plane waves that drift with the wind and grow and fade at random. Each site
// adds its own offset, gain and hours of sun, and the behaviour of its kind of place (park, street,
// roof), which it shares with others of that kind however far away. So distance explains much of
// a sensor, but its history explains more.
package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"ekmcd/internal/sensor"
)

// These and the numbers below are chosen to look like a real city. Tests record results that depend on them.
const (
	spacing = 1000.0 // metres between sites, on average
	waves   = 24
	kinds   = 3
	noise   = 0.1 // degrees
)

// A Network produces one step after another. The same arguments give the same values.
type Network struct {
	Sensors []sensor.Sensor

	rng   *rand.Rand
	step  time.Duration
	now   time.Time
	sites []site
	waves [waves]wave
	// Each of these drifts with unit variance.
	season, sunshine float64
	kinds            [kinds]float64
}

type site struct {
	offset, gain float64
	sun, noon    float64 // the size of the daily cycle, and the angle of the day at which it peaks
	kind         int

	x, y     float64        // where its sensor last was
	cos, sin [waves]float64 // of each wave's angle there
}

type wave struct{ kx, ky, phase, amplitude float64 }

// New scatters the sensors over a square that grows with their number.
func New(sensors int, start time.Time, step time.Duration, seed uint64) *Network {
	rng := rand.New(rand.NewPCG(seed, 0))
	n := &Network{rng: rng, step: step, now: start}
	side := spacing * math.Sqrt(float64(sensors))
	for i := range sensors {
		n.Sensors = append(n.Sensors, sensor.Sensor{ID: fmt.Sprintf("s%02d", i), X: side * rng.Float64(), Y: side * rng.Float64()})
		n.sites = append(n.sites, site{
			offset: 0.6 * rng.NormFloat64(),
			gain:   1 + 0.05*rng.NormFloat64(),
			sun:    3 + 0.5*rng.NormFloat64(),
			noon:   2 * math.Pi * (14 + 0.7*rng.NormFloat64()) / 24,
			kind:   rng.IntN(kinds),
			x:      math.NaN(),
		})
	}
	const reach = 3 * spacing // the distance over which the weather changes
	for i := range n.waves {
		n.waves[i] = wave{rng.NormFloat64() / reach, rng.NormFloat64() / reach, 2 * math.Pi * rng.Float64(), rng.NormFloat64()}
	}
	return n
}

// Next returns the next step.
func (n *Network) Next() Row {
	const wind = spacing / 2 // metres a step, from the west
	n.drift(&n.season, 100)
	n.drift(&n.sunshine, 30)
	for i := range n.kinds {
		n.drift(&n.kinds[i], 8)
	}
	var cos, sin [waves]float64
	for i := range n.waves {
		w := &n.waves[i]
		n.drift(&w.amplitude, 20)
		w.phase -= wind * w.kx
		cos[i], sin[i] = 0.4*w.amplitude*math.Cos(w.phase), 0.4*w.amplitude*math.Sin(w.phase)
	}

	row := Row{Time: n.now, Values: make([]float64, len(n.sites))}
	day := 2 * math.Pi * n.now.Sub(n.now.Truncate(24*time.Hour)).Hours() / 24
	for i := range n.sites {
		s, weather := &n.sites[i], 3*n.season
		if at := &n.Sensors[i]; at.X != s.x || at.Y != s.y {
			s.x, s.y = at.X, at.Y
			for k, w := range n.waves {
				s.sin[k], s.cos[k] = math.Sincos(w.kx*s.x + w.ky*s.y)
			}
		}
		for k := range waves {
			weather += cos[k]*s.cos[k] - sin[k]*s.sin[k]
		}
		sun := s.sun * (1 + 0.3*n.sunshine) * math.Cos(day-s.noon)
		value := 15 + s.offset + s.gain*weather + sun + 0.5*n.kinds[s.kind] + noise*n.rng.NormFloat64()
		row.Values[i] = math.Round(100*value) / 100
	}
	n.now = n.now.Add(n.step)
	return row
}

// drift takes a step of an AR(1) process of unit variance whose correlation falls to 1/e in so many steps.
func (n *Network) drift(x *float64, memory float64) {
	rho := math.Exp(-1 / memory)
	*x = rho**x + math.Sqrt(1-rho*rho)*n.rng.NormFloat64()
}

// Take returns the next steps.
func (n *Network) Take(steps int) Series {
	s := Series{Sensors: n.Sensors, Rows: make([]Row, steps)}
	for i := range s.Rows {
		s.Rows[i] = n.Next()
	}
	return s
}
