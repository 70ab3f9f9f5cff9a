package explain

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/command/holdout"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
)

// inLine returns sensors s0, s1, … that stand 100 m apart, with the readings that fill gives each row.
func inLine(sensors, steps int, fill func(t int, row []float64)) network {
	n := network{holdout.Data{Settings: engine.Defaults("test", time.Hour), Hidden: make([]bool, sensors)}}
	n.Settings.Lag = 1
	for i := range sensors {
		n.Sensors = append(n.Sensors, sensor.Sensor{ID: fmt.Sprint("s", i), X: 100 * float64(i)})
	}
	rng := rand.New(rand.NewPCG(5, 5))
	for t := range steps {
		row := make([]float64, sensors)
		for i := range row {
			row[i] = 1 + 3*(rng.Float64()-0.5)
		}
		fill(t, row)
		n.Steps, n.Rows = append(n.Steps, int64(400_000+t)), append(n.Rows, row)
	}
	return n
}

func TestVerdictsNameTheTrueDependencies(t *testing.T) {
	for want, join := range map[string]func(b, c float64) float64{
		"s5 and s9 interact: what one adds to the estimate depends on the other.": func(b, c float64) float64 { return (b + 0.5) * c },
		"No pair interacts much: the neighbours' effects add up, or nearly.":      func(b, c float64) float64 { return b + c },
	} {
		before := 0.0
		r, err := inLine(13, 900, func(_ int, row []float64) {
			row[0], before = 2*before+join(row[9], row[5])+0.1*row[0], row[2]
		}).explain(t.Context(), "s0")
		if err != nil {
			t.Fatal(err)
		}
		if r.Interactions.Verdict != want || !strings.Contains(r.Importance.Verdict, "most on s2, chiefly at t-1:") {
			t.Errorf("%s\n%s\nwant s2 at t-1, and: %s", r.Importance.Verdict, r.Interactions.Verdict, want)
		}
		if r.Fitted != 630 || r.Measured != 270 {
			t.Errorf("fitted on %d steps and measured on %d", r.Fitted, r.Measured)
		}
	}
}

func TestChoosesAndSplitsByWhatASensorHas(t *testing.T) {
	n := inLine(4, 400, func(t int, row []float64) {
		for i, last := range []int{400, 390, 200, 10} {
			if t >= last {
				row[i] = math.NaN()
			}
		}
	})
	for _, c := range []struct {
		hidden                []bool
		target, from, cut, to int
	}{
		{[]bool{false, false, false, false}, 2, 0, 140, 201},
		{[]bool{false, false, false, true}, 2, 0, 140, 201},
		{[]bool{false, true, true, true}, 1, 0, 280, 400},
	} {
		n.Hidden = c.hidden
		target, _, err := n.choose("")
		if from, cut, to := n.split(target); err != nil || target != c.target || from != c.from || cut != c.cut || to != c.to {
			t.Errorf("sensor %d, rows %d, %d and %d, %v; want %+v", target, from, cut, to, err, c)
		}
	}
}

func TestSimilarityIgnoresScaleAndSignAndAllowsADelay(t *testing.T) {
	wave := func(t int) float64 { return math.Sin(2 * math.Pi * float64(t) / 12) }
	n := inLine(4, 121, func(t int, row []float64) { copy(row, []float64{7 - 3*wave(t), wave(t - 1), 5, math.NaN()}) })
	var factor []float64
	for t := range n.Rows {
		factor = append(factor, wave(t))
	}
	if s, ok := n.compare(0, n.Steps, factor); !ok || math.Abs(s.Pearson+1) > 1e-9 || s.Frechet > 1e-9 {
		t.Errorf("a mirror image: %+v", s)
	}
	// Only the ends cannot wait for each other: sin 30° apart, over a deviation of √½.
	if s, _ := n.compare(1, n.Steps, factor); math.Abs(s.Pearson-math.Sqrt(0.75)) > 0.01 || math.Abs(s.Frechet-math.Sqrt(0.5)) > 0.01 {
		t.Errorf("a step late: %+v", s)
	}
	for _, sensor := range []int{2, 3} {
		if s, ok := n.compare(sensor, n.Steps, factor); ok {
			t.Errorf("a constant or silent sensor: %+v", s)
		}
	}
}

// Each sensor has a duplicate a metre away, and nothing in common with the others.
func TestPatternMattersWhereDuplicatesFailTogether(t *testing.T) {
	n := inLine(8, 150, func(_ int, row []float64) {
		for i := 1; i < len(row); i += 2 {
			row[i] = row[i-1] + 0.05*row[i]
		}
	})
	for i := 1; i < len(n.Sensors); i += 2 {
		n.Sensors[i].X = n.Sensors[i-1].X + 1
	}
	p, err := n.testPattern(t.Context(), MinDraws, func(int, int) {})
	if err != nil || p.Test == nil {
		t.Fatal(p.Verdict, err)
	}
	if p.Test.U != 16 || math.Abs(p.Test.P-2.0/70) > 1e-12 || !strings.Contains(p.Verdict, "clustered outages give larger errors") {
		t.Errorf("%s %+v", p.Verdict, p.Test)
	}
	if slices.ContainsFunc(n.Sensors, func(s sensor.Sensor) bool { return s.Hidden }) {
		t.Error("a draw left a sensor hidden")
	}
}

func TestOutageErrorIsAsIfAllGapsWereEstimated(t *testing.T) {
	n := inLine(4, 150, func(t int, row []float64) {
		row[0] += row[1]
		if t%10 == 0 {
			row[1] = math.NaN()
		}
	})
	n.Sensors[0].Hidden = true
	outcomes, err := n.Run(t.Context(), func(row, i int) bool { return i == 0 && row >= n.Cut() }, false)
	var want float64
	for _, o := range outcomes {
		want += math.Abs(o.Estimate.Value-o.Truth) / float64(len(outcomes))
	}
	if d, other := n.outage(t.Context(), []int{0}); err != nil || other != nil || math.Abs(d.MAE-want) > 1e-9 || len(outcomes) != 45 {
		t.Errorf("the error is %v, want %v from %d estimates; %v, %v", d.MAE, want, len(outcomes), err, other)
	}
}

func TestVerdictOnThePattern(t *testing.T) {
	draws := func(errors ...float64) (d []draw) {
		for _, e := range errors {
			d = append(d, draw{MAE: e})
		}
		return d
	}
	for want, p := range map[string]pattern{
		"smaller errors than scattered ones (p = 0.029)": judge(draws(1, 2, 3, 4), draws(5, 6, 7, 8)),
		"no difference": judge(draws(1, 2, 3, 5), draws(4, 6, 7, 8)),
	} {
		if !strings.Contains(p.Verdict, want) {
			t.Errorf("%q, want %q", p.Verdict, want)
		}
	}
}
