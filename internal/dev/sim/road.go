package sim

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"ekmcd/internal/sensor"
)

// A jam is a band of slow traffic that forms, travels upstream and dissolves.
type jam struct {
	born, life float64 // seconds
	from       float64 // metres
	speed      float64 // metres a second
	length     float64 // metres
	depth      float64 // the share of the free speed that is lost in its middle
}

// Road returns speeds in km/h, a minute apart, from detectors about 600 m apart on a straight road
// on which traffic runs east. Jams travel west at 13 to 18 km/h, and slight changes in the free speed
// travel with the traffic. The same arguments give the same values.
func Road(sensors, steps int, start time.Time, seed uint64) Series {
	const gap, free = 600.0, 110.0
	rng := rand.New(rand.NewPCG(seed, 1))
	var s Series
	for i := range sensors {
		x := math.Round(gap * (float64(i) + 0.6*rng.Float64()))
		s.Sensors = append(s.Sensors, sensor.Sensor{ID: fmt.Sprintf("d%02d", i), X: x, Along: x, HasAlong: true})
	}
	var jams []jam
	for born := -3600.0; born < 60*float64(steps); born += 300 + 900*rng.ExpFloat64() {
		jams = append(jams, jam{
			born: born, life: 1800 + 2400*rng.Float64(), from: gap * float64(sensors) * (0.5 + rng.Float64()),
			speed: -(13 + 5*rng.Float64()) / 3.6, length: 300 + 500*rng.Float64(), depth: 0.6 + 0.3*rng.Float64(),
		})
	}
	for step := range steps {
		row, now := Row{Time: start.Add(time.Duration(step) * time.Minute)}, 60*float64(step)
		for _, sensor := range s.Sensors {
			entered := now - sensor.X/(80/3.6)
			v := free + 4*math.Sin(entered/170) + 3*math.Sin(entered/71)
			for _, j := range jams {
				v *= 1 - j.slows(sensor.X, now)
			}
			row.Values = append(row.Values, max(math.Round(10*(v+1.5*rng.NormFloat64()))/10, 0))
		}
		s.Rows = append(s.Rows, row)
	}
	return s
}

// slows returns the share of its speed that traffic loses to the jam at a place and time.
func (j jam) slows(x, now float64) float64 {
	age := now - j.born
	if age < 0 || age > j.life {
		return 0
	}
	off := (x - j.from - j.speed*age) / j.length
	return j.depth * min(1, min(age, j.life-age)/300) * math.Exp(-off*off)
}
