package sim

import (
	"math"
	"math/rand/v2"
	"slices"

	"ekmcd/internal/sensor"
)

// OnHills returns the temperatures of the same network in hills. Each sensor has its elevation in metres as an attribute.
func (s Series) OnHills() Series {
	const (
		lapse  = 0.0065 // degrees that a metre of height takes away, in the standard atmosphere
		relief = 250.0  // metres from the mean to a summit
		width  = spacing / 2
	)
	hills := s.mapped(func(_, _ int, v float64) float64 { return v })
	hills.Sensors = slices.Clone(s.Sensors)
	for i, at := range s.Sensors {
		elevation := math.Round(relief * (1 + math.Sin(at.X/width)*math.Cos(at.Y/width)))
		hills.Sensors[i].Attributes = sensor.NewAttributes([]float64{elevation})
		for _, row := range hills.Rows {
			row.Values[i] = math.Round(100*(row.Values[i]-lapse*elevation)) / 100
		}
	}
	return hills
}

// Humidity returns the relative humidity, in percent, that stations with these temperatures measure. The air over all of
// them holds about the same water, so a station that is warmer than its neighbours is also drier. It is dark where they are.
func (s Series) Humidity(seed uint64) Series {
	const (
		dewPoint = 2.0 // degrees, on average
		memory   = 40  // steps
		scatter  = 0.3 // degrees between the stations' dew points
		noise    = 0.2 // percent
	)
	// The saturation pressure of water vapour, but for a factor, by the Magnus formula.
	saturation := func(degrees float64) float64 { return math.Exp(17.625 * degrees / (243.04 + degrees)) }
	n := Network{rng: rand.New(rand.NewPCG(seed, 1))}
	offsets, moisture := make([]float64, len(s.Sensors)), make([]float64, len(s.Rows))
	for i := range offsets {
		offsets[i] = scatter * n.rng.NormFloat64()
	}
	var drifting float64
	for t := range moisture {
		n.drift(&drifting, memory)
		moisture[t] = drifting
	}
	return s.mapped(func(t, i int, temperature float64) float64 {
		percent := 100*saturation(dewPoint+moisture[t]+offsets[i])/saturation(temperature) + noise*n.rng.NormFloat64()
		return math.Round(10*min(percent, 100)) / 10
	})
}

// mapped returns a series with a new value in place of each.
func (s Series) mapped(value func(row, sensor int, old float64) float64) Series {
	s.Rows = slices.Clone(s.Rows)
	for t, row := range s.Rows {
		s.Rows[t].Values = make([]float64, len(row.Values))
		for i, v := range row.Values {
			s.Rows[t].Values[i] = value(t, i, v)
		}
	}
	return s
}
