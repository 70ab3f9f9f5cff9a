package sim

import (
	"bytes"
	"math"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
)

func hourly(sensors, steps int, seed uint64) Series {
	return New(sensors, time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC), time.Hour, seed).Take(steps)
}

func TestSeedDecidesAll(t *testing.T) {
	a := hourly(5, 20, 1)
	a.Fail(0, 0, 20) // must leave a alone
	if !bytes.Equal(a.CSV(), hourly(5, 20, 1).CSV()) || bytes.Equal(a.CSV(), hourly(5, 20, 2).CSV()) {
		t.Error("the values do not follow from the seed alone")
	}
}

func TestNearSensorsAreMoreAlike(t *testing.T) {
	s := hourly(60, 300, 1)
	var distances, differences []float64
	for i, a := range s.Sensors {
		for j, b := range s.Sensors[:i] {
			var sum float64
			for _, row := range s.Rows {
				sum += math.Abs(row.Values[i] - row.Values[j])
			}
			distances, differences = append(distances, math.Hypot(a.X-b.X, a.Y-b.Y)), append(differences, sum)
		}
	}
	if r := stat.Correlation(distances, differences, nil); r < 0.4 || r > 0.95 {
		t.Errorf("distance and difference correlate at %.2f; distance should explain much, but not all", r)
	}
}
