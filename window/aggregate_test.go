package window

import "testing"

func TestCircularMean(t *testing.T) {
	for _, c := range []struct {
		readings []float64
		want     float64
	}{
		{[]float64{350, 10}, 0}, {[]float64{340, 350}, 345}, {[]float64{80, 90, 100}, 90}, {[]float64{0, 360}, 0},
		{[]float64{360}, 360}, {[]float64{12.3}, 12.3}, {[]float64{90, 270}, 270},
	} {
		var samples []sample
		for _, v := range c.readings {
			samples = append(samples, sample{Value: v})
		}
		if got := CircularMean.of(samples); got != c.want {
			t.Errorf("%v give %v, want %v", c.readings, got, c.want)
		}
	}
}
