package sensor_test

import (
	"math/rand/v2"
	"testing"

	"ekmcd/internal/sensor"
)

func TestSpansAgreeWithTheirSteps(t *testing.T) {
	const steps = 40
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (sensor.Spans, [steps]bool) {
		var spans []sensor.Span
		var in [steps]bool
		for range random.IntN(5) {
			s := sensor.Span{First: random.Int64N(steps), Last: sensor.NoEnd}
			if random.IntN(6) > 0 {
				s.Last = s.First + random.Int64N(8)
			}
			for step := s.First; step <= min(s.Last, steps-1); step++ {
				in[step] = true
			}
			spans = append(spans, s)
		}
		return sensor.Merge(spans), in
	}
	for range 1000 {
		a, inA := draw()
		b, inB := draw()
		difference := a.Difference(b)
		for step := range int64(steps) {
			if a.Contain(step) != inA[step] || difference.Contain(step) != (inA[step] != inB[step]) {
				t.Fatalf("step %d: %v and %v differ in %v", step, a, b, difference)
			}
		}
	}
}
