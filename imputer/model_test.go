package imputer_test

import (
	"bytes"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/google/go-cmp/cmp"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
)

// A site is a simulated network whose sensor 0 is the target.
type site struct {
	imputer.Network
	imputer.History
}

// newSite lets target replace sensor 0's value at each step.
func newSite(sensors, steps int, target func(t int, values []float64) float64) site {
	series := sim.New(sensors, time.Unix(0, 0), time.Hour, 7).Take(steps)
	s := site{Network: imputer.Network{Step: time.Hour, Lag: 2}}
	for _, sensor := range series.Sensors {
		s.Sites = append(s.Sites, sensor.Position())
	}
	for t, row := range series.Rows {
		row.Values[0] = target(t, row.Values)
		values := make([]float32, sensors)
		for i, v := range row.Values {
			values[i] = float32(v)
		}
		s.Steps, s.Rows = append(s.Steps, int64(t)), append(s.Rows, values)
	}
	return s
}

func asItIs(_ int, values []float64) float64 { return values[0] }

func (s site) until(step int) imputer.History {
	return imputer.History{Steps: s.Steps[:step], Rows: s.Rows[:step]}
}

func (s site) brief(incumbent *imputer.Model) imputer.Brief {
	return imputer.Brief{Absent: make([]bool, len(s.Sites)), Incumbent: incumbent}
}

func (s site) survey(t *testing.T, until int) *imputer.Survey {
	t.Helper()
	survey, err := imputer.NewSurvey(t.Context(), s.Network, s.until(until), s.brief(nil).Absent)
	if err != nil {
		t.Fatal(err)
	}
	return survey
}

func (s site) fit(t *testing.T, until int) *imputer.Model {
	t.Helper()
	return s.survey(t, until).Fit(s.until(until), s.brief(nil))
}

// live returns the estimate at a step when the target has been dark for age steps.
func (s site) live(m *imputer.Model, step, age int, level float64) imputer.Estimate {
	from, to := step-imputer.Reach, step+s.Lag+1
	recent := imputer.History{Steps: s.Steps[from:to], Rows: slices.Clone(s.Rows[from:to])}
	for t := max(step-age+1, from); t < to; t++ {
		recent.Rows[t-from] = append([]float32{float32(math.NaN())}, s.Rows[t][1:]...)
	}
	return m.Estimate(recent, int64(step), int64(step), level)[0]
}

const outage = 1000 // the age of a gap that has no end in sight

// score returns the mean error, coverage and width of live estimates from a step on.
func (s site) score(m *imputer.Model, from, age int, level float64) (mae, coverage, width float64) {
	n := float64(len(s.Steps) - s.Lag - from)
	for step := from; step < len(s.Steps)-s.Lag; step++ {
		e, truth := s.live(m, step, age, level), float64(s.Rows[step][0])
		mae, width = mae+math.Abs(e.Value-truth)/n, width+(e.Upper-e.Lower)/n
		if e.Lower <= truth && truth <= e.Upper {
			coverage += 1 / n
		}
	}
	return mae, coverage, width
}

func TestAModelFollowsARelationThatIsNotLinear(t *testing.T) {
	s := newSite(8, 1300, func(_ int, v []float64) float64 { return math.Abs(v[1] - 15) })
	var x, y []float64
	for _, row := range s.Rows {
		x, y = append(x, float64(row[1])), append(y, float64(row[0]))
	}
	intercept, slope := stat.LinearRegression(x[:1000], y[:1000], nil, false)
	var line float64
	for i := 1000; i < len(x); i++ {
		line += math.Abs(intercept+slope*x[i]-y[i]) / 300
	}
	if mae, _, _ := s.score(s.fit(t, 1000), 1000, outage, 0.9); mae > line/4 {
		t.Errorf("error %v, and a line's %v", mae, line)
	}
}

func TestIntervalsHoldTheirShareAndWidenWithAge(t *testing.T) {
	s := newSite(6, 2800, asItIs)
	m := s.fit(t, 2000)
	for _, level := range []float64{0.5, 0.9, 0.98} {
		var lastError, lastWidth float64
		for _, age := range []int{1, 4, outage} {
			mae, coverage, width := s.score(m, 2000, age, level)
			aim, slack := 1-0.8*(1-level), 0.02+0.1*(1-level) // each tail is given a fifth less than was asked for
			if coverage < level-slack || coverage > aim+slack {
				t.Errorf("at age %d, intervals of level %v hold %.3f", age, level, coverage)
			}
			if mae <= lastError || width <= lastWidth {
				t.Errorf("at age %d, error %.3f and width %.3f are no more than before", age, mae, width)
			}
			lastError, lastWidth = mae, width
		}
	}
}

func TestReview(t *testing.T) {
	follows := func(change int) func(int, []float64) float64 {
		return func(t int, v []float64) float64 {
			if t < change {
				return v[1] + v[2] - v[3]
			}
			return v[3] + v[4] - v[1]
		}
	}
	review := func(s site, incumbent *imputer.Model, until int) (*imputer.Model, imputer.Verdict) {
		return s.survey(t, until).Review(s.until(until), s.brief(incumbent), 0)
	}

	t.Run("little news", func(t *testing.T) {
		s := newSite(6, 640, asItIs)
		incumbent := s.fit(t, 600)
		if m, verdict := review(s, incumbent, 640); m != incumbent || verdict != imputer.Current {
			t.Errorf("verdict %v", verdict)
		}
	})
	t.Run("a worse challenger", func(t *testing.T) {
		// The challenger learns a passing relation, and is judged after the old one has returned.
		s := newSite(6, 900, func(t int, v []float64) float64 { return follows(600)(t%750, v) })
		incumbent := s.fit(t, 600)
		if m, verdict := review(s, incumbent, 900); m != incumbent || verdict != imputer.Kept {
			t.Errorf("verdict %v", verdict)
		}
	})
	t.Run("a change at the end of a long history", func(t *testing.T) {
		s := newSite(6, 4400, follows(4000))
		incumbent := s.fit(t, 4000)
		m, verdict := review(s, incumbent, 4250)
		before, _, _ := s.score(incumbent, 4250, outage, 0.9)
		after, _, _ := s.score(m, 4250, outage, 0.9)
		if verdict != imputer.Replaced || after > before/8 {
			t.Errorf("verdict %v; the error went from %.3f to %.3f", verdict, before, after)
		}
	})
}

func TestASavedModelEstimatesTheSame(t *testing.T) {
	s := newSite(5, 320, asItIs)
	m := s.fit(t, 300)
	var saved bytes.Buffer
	if err := m.Save(&saved); err != nil {
		t.Fatal(err)
	}
	loaded, err := imputer.LoadModel(&saved)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := s.live(loaded, 310, 3, 0.9), s.live(m, 310, 3, 0.9); !cmp.Equal(got, want) {
		t.Errorf("%+v, want %+v", got, want)
	}
}

func TestIDW(t *testing.T) {
	sites := []imputer.Position{imputer.Plane(100, 0), imputer.Plane(0, 200), imputer.Plane(5, 5)}
	if got := imputer.IDW(imputer.Plane(0, 0), sites, []float64{10, 20, math.NaN()}); math.Abs(got-12) > 1e-12 {
		t.Errorf("IDW = %v, want (4·10 + 20)/5", got)
	}
}

func TestLatLonMeasuresAcrossTheDateLine(t *testing.T) {
	if got := imputer.LatLon(60, 179.5).Distance(imputer.LatLon(60, -179.5)); math.Abs(got-55_597) > 5 {
		t.Errorf("a degree of longitude at 60° is %v m", got)
	}
}
