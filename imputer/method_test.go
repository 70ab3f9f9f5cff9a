package imputer_test

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/floats"

	"ekmcd/imputer"
)

// idw returns the error of inverse-distance weighting from a step on.
func (s site) idw(from int) (mae float64) {
	for _, row := range s.Rows[from:] {
		values := make([]float64, len(row)-1)
		for i, v := range row[1:] {
			values[i] = float64(v)
		}
		mae += math.Abs(imputer.IDW(s.Sites[0], s.Sites[1:], values)-float64(row[0])) / float64(len(s.Rows)-from)
	}
	return mae
}

func TestEveryModelBeatsIDWAndSurvivesSaving(t *testing.T) {
	var methods []imputer.Method
	for _, name := range []string{"joint", "linear", "multi-kernel", "adaboost", "adaboost-rt", "transfer-gram", "transfer-map"} {
		methods = append(methods, imputer.Method{Name: name})
	}
	for _, kernel := range imputer.Kernels() {
		methods = append(methods, imputer.Method{Name: "kmc", Kernel: kernel})
	}
	methods = append(methods, imputer.Method{Name: "linear", Kernel: "rbf"}, imputer.Method{Name: "ekmc", Kernel: "cosine"})

	s := newSite(6, 340, func(_ int, v []float64) float64 { return v[1] + 0.5*(v[2]-v[3]) + 2 })
	seen := map[float64]imputer.Method{}
	for _, s.Method = range methods {
		m := s.fit(t, 280)
		mae, coverage, _ := s.score(m, 280, outage, 0.9)
		if !(mae < s.idw(280)/2) || coverage < 0.85 {
			t.Errorf("%+v: error %.3f and coverage %.2f; IDW's error is %.3f", s.Method, mae, coverage, s.idw(280))
		}
		if other, ok := seen[mae]; ok && other.Name != "joint" { // with one sensor hidden, that is kmc
			t.Errorf("%+v is the same as %+v", s.Method, other)
		}
		seen[mae] = s.Method

		var saved bytes.Buffer
		if err := m.Save(&saved); err != nil {
			t.Fatal(err)
		}
		loaded, err := imputer.LoadModel(&saved)
		if err != nil {
			t.Fatal(err)
		}
		s.live(m, 299, 2, 0.9) // so m has cached the gap's anchors, and loaded has not
		if got, want := s.live(loaded, 300, 3, 0.9), s.live(m, 300, 3, 0.9); !cmp.Equal(got, want) || got.Method != s.Method.Name {
			t.Errorf("%+v: %+v, want %+v", s.Method, got, want)
		}
	}
}

func TestALowRankCostsAccuracy(t *testing.T) {
	s := newSite(6, 340, asItIs)
	errorAt := func(rank int) float64 {
		s.Method = imputer.Method{Name: "kmc", Rank: rank}
		mae, _, _ := s.score(s.fit(t, 280), 280, outage, 0.9)
		return mae
	}
	if two, eight, all := errorAt(2), errorAt(8), errorAt(0); !(two > eight && eight > all) {
		t.Errorf("errors at ranks 2, 8 and any: %v, %v, %v", two, eight, all)
	}
}

func TestAJointModelUsesNoSensorThatIsDark(t *testing.T) {
	s := newSite(8, 200, asItIs)
	s.Method.Name = "joint"
	b := s.brief(nil)
	b.Absent[1], b.Dark = true, []bool{true, false, true, false, false, false, false, false}
	inputs, _ := s.survey(t, 200).Fit(s.until(200), b).Inputs()
	slices.Sort(inputs)
	if !slices.Equal(inputs, []int{3, 4, 5, 6, 7}) {
		t.Errorf("inputs %v", inputs)
	}
}

func TestEKMCBorrowsOnlyWhileItsHistoryIsShort(t *testing.T) {
	for _, c := range []struct {
		own   int
		alone bool
		want  string
	}{{24, false, "transfer-map"}, {150, false, "transfer-map"}, {150, true, "ekmc"}, {300, false, "ekmc"}} {
		s := newSite(8, 700, func(t int, v []float64) float64 {
			if t < 600-c.own {
				return math.NaN()
			}
			return v[0] + 2
		})
		s.Method.Alone = c.alone
		m := s.fit(t, 600)
		if mae, _, _ := s.score(m, 600, outage, 0.9); s.live(m, 650, outage, 0.9).Method != c.want || mae > 0.7*s.idw(600) {
			t.Errorf("%+v: %s, with error %.3f; IDW's is %.3f", c, s.live(m, 650, outage, 0.9).Method, mae, s.idw(600))
		}
	}
}

func TestGrade(t *testing.T) {
	m := imputer.Method{Levels: []float64{35, 75}}
	for _, c := range []struct {
		e    imputer.Estimate
		want []float64
	}{
		{imputer.Estimate{Value: 35, Lower: 35, Upper: 35}, []float64{1, 0, 0}},
		{imputer.Estimate{Value: 75.1, Lower: 75.1, Upper: 75.1}, []float64{0, 0, 1}},
		{imputer.Estimate{Value: 40, Lower: 35, Upper: 75}, []float64{0.05, 0.9, 0.05}},
	} {
		if got := m.Grade(c.e, 0.9); !floats.EqualApprox(got, c.want, 1e-12) {
			t.Errorf("%+v: %v, want %v", c.e, got, c.want)
		}
	}
}

func TestAJointModelCopesWithABlackoutAndWithANewcomer(t *testing.T) {
	s := newSite(6, 400, func(t int, v []float64) float64 {
		if t < 200 {
			v[1] = math.NaN()
			return v[0]
		}
		return math.NaN()
	})
	s.Method.Name = "joint"
	if inputs, _ := s.fit(t, 400).Inputs(); slices.Contains(inputs, 1) {
		t.Errorf("inputs %v, of which 1 never reported beside the target", inputs)
	}
	b := s.brief(nil)
	b.Dark = slices.Repeat([]bool{true}, 6)
	if s.survey(t, 400).Fit(s.until(400), b) == nil {
		t.Error("no model in a blackout")
	}
}

func TestOptionsThatAMethodWouldIgnore(t *testing.T) {
	for name, want := range map[string][]string{
		"": nil, "linear": {"rank"}, "multi-kernel": {"kernel"}, "transfer-map": {"kernel", "transfer"}, "idw": {"kernel", "rank"},
	} {
		var got []string
		for _, p := range (imputer.Method{Name: name, Kernel: "rbf", Rank: 3, Alone: true}).Ignored() {
			got = append(got, p.Key)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q ignores %v, want %v", name, got, want)
		}
	}
}
