package evaluate

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/command/holdout"
	"ekmcd/storage"
)

var nearly = cmp.Comparer(func(a, b figure) bool { return math.Abs(float64(a-b)) < 1e-6 })

func outcome(truth, value, lower, upper float64) holdout.Outcome {
	return holdout.Outcome{Truth: truth, Estimate: storage.Point{Value: value, Lower: lower, Upper: upper}}
}

func TestScoreByHand(t *testing.T) {
	// The errors are 1, 2, 3 and 0. The first and the last truth lie on an end of their interval.
	got := scoreOf([]holdout.Outcome{outcome(10, 11, 10, 12), outcome(-4, -2, -3, 0), outcome(0, 3, 1, 5), outcome(5, 5, 4, 5)})
	want := score{Count: 4, MAE: 1.5, RMSE: 1.8708287, MAPE: 20, Coverage: 0.5, Width: 2.5}
	if diff := cmp.Diff(want, got, nearly); diff != "" {
		t.Error(diff)
	}
}

func TestUnknownFiguresAreNull(t *testing.T) {
	for want, outcomes := range map[string][]holdout.Outcome{
		`{"count":0,"mae":null,"rmse":null,"mape":null,"coverage":null,"width":null}`: nil,
		`{"count":1,"mae":2,"rmse":2,"mape":null,"coverage":0,"width":2}`:             {outcome(0, 2, 1, 3)},
		`{"count":1,"mae":1e+200,"rmse":null,"mape":100,"coverage":0,"width":0}`:      {outcome(1e200, 0, 0, 0)},
	} {
		if got, err := json.Marshal(scoreOf(outcomes)); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestLevelsByHand(t *testing.T) {
	var fields, priors []holdout.Outcome
	for row, c := range []struct {
		truth, value float64
		field, prior []float64
	}{
		{35, 30, []float64{0.8, 0.1, 0.1}, []float64{0.5, 0.25, 0.25}},
		{36, 75, []float64{0.2, 0.5, 0.3}, []float64{0.5, 0.25, 0.25}},
		{80, 90, []float64{0, 0, 1}, []float64{0.5, 0.25, 0.25}},
		{80, 70, []float64{0, 1, 0}, []float64{0.25, 0.25, 0.5}},
		{10, 10, nil, nil},
	} {
		o := holdout.Outcome{Row: row, Truth: c.truth, Estimate: storage.Point{Value: c.value, Levels: c.field}}
		fields = append(fields, o)
		o.Estimate.Levels = c.prior
		priors = append(priors, o)
	}
	want := &levelScores{
		Count:  4,
		Field:  levelScore{5.4098891, 0.75}, // −ln(0.8 · 0.5 · 1 · 1e-9)/4
		Prior:  levelScore{1.0397208, 0.5},  // 6·ln 2/4
		Binned: levelScore{0.7356219, 0.75}, // −(3·ln 0.75 + ln 0.125)/4
	}
	if diff := cmp.Diff(want, scoreLevels([]float64{35, 75}, fields, priors), nearly); diff != "" {
		t.Error(diff)
	}
	if perfect := scoreLevels([]float64{35, 75}, fields[:3], priors).Binned; perfect != (levelScore{0, 1}) {
		t.Errorf("binning that is always right scores %v", perfect)
	}
}

func TestFiguresAsText(t *testing.T) {
	for f, want := range map[figure]string{
		0: "0", 0.45537: "0.4554", 16.2: "16.20", 123456.7: "123457", 2.5e-7: "2.5e-07", 3e30: "3e+30", figure(math.NaN()): "-",
	} {
		if f.String() != want {
			t.Errorf("%g is %s, want %s", float64(f), f, want)
		}
	}
}

func TestRankingAndVerdict(t *testing.T) {
	r := result{Level: 0.9, Readings: 4}
	add := func(name string, mae figure, madeBy map[string]int) {
		m := methodScore{Name: name, MadeBy: madeBy, score: score{MAE: mae, Coverage: 0.75}}
		for _, n := range madeBy {
			m.Count += n
		}
		r.add(m, make([]holdout.Outcome, m.Count))
	}
	add("none", figure(math.NaN()), nil)
	add("idw", 4, map[string]int{"idw": 4})
	add("kmc:rbf", 3, map[string]int{"kmc": 1, "kriging": 3})
	const want = "kmc:rbf is best, with a mean absolute error of 3.000, which is 25.0% less than that of idw. " +
		"The 90% intervals of kmc:rbf held 75.0% of the true values. Its estimates were made by kriging 75.0%, kmc 25.0%."
	if got := r.verdict(); got != want || r.Methods[2].Name != "none" || len(r.outcomes) != 4 {
		t.Errorf("%s\n%+v", got, r.Methods)
	}
	if got := r.notes(); !slices.Equal(got, []string{"none had no estimate for 4 hidden readings, which its figures leave out."}) {
		t.Errorf("notes %q", got)
	}
	add("kriging", 3, map[string]int{"kriging": 4})
	if !strings.HasPrefix(r.verdict(), "kmc:rbf and kriging tie") {
		t.Error(r.verdict())
	}
}
