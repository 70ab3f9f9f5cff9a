package evaluate

import (
	"encoding/json"
	"math"
	"slices"

	"ekmcd/internal/command/holdout"
)

// A figure is a mean. It is not finite if there were no values.
type figure float64

func (f figure) known() bool { return math.Abs(float64(f)) <= math.MaxFloat64 }

func (f figure) or(unknown float64) float64 {
	if !f.known() {
		return unknown
	}
	return float64(f)
}

// MarshalJSON gives null for a figure that is not known.
func (f figure) MarshalJSON() ([]byte, error) {
	if !f.known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

func mean(sum float64, n int) figure { return figure(sum / float64(n)) }

// A score compares estimates ŷ with true values y.
type score struct {
	Count    int    `json:"count"`
	MAE      figure `json:"mae"`      // mean |ŷ−y|
	RMSE     figure `json:"rmse"`     // √mean (ŷ−y)²
	MAPE     figure `json:"mape"`     // 100·mean |ŷ−y|/|y|, where y is not 0
	Coverage figure `json:"coverage"` // the share with lower ≤ y ≤ upper
	Width    figure `json:"width"`    // mean (upper−lower)
}

func scoreOf(outcomes []holdout.Outcome) score {
	var absolute, squared, relative, held, width float64
	n, nonzero := len(outcomes), 0
	for _, o := range outcomes {
		size := o.AbsError()
		absolute += size
		squared += size * size
		width += o.Estimate.Upper - o.Estimate.Lower
		if o.Truth != 0 {
			relative += size / math.Abs(o.Truth)
			nonzero++
		}
		if o.Covered() {
			held++
		}
	}
	return score{
		Count: n, MAE: mean(absolute, n), RMSE: figure(math.Sqrt(squared / float64(n))),
		MAPE: mean(100*relative, nonzero), Coverage: mean(held, n), Width: mean(width, n),
	}
}

type methodScore struct {
	Name string `json:"name"`
	score
	Seconds float64        `json:"seconds"`
	MadeBy  map[string]int `json:"made_by"` // how many estimates name each method
	Levels  *levelScores   `json:"levels,omitempty"`
	Sensors []sensorScore  `json:"sensors"`
}

type sensorScore struct {
	ID string `json:"id"`
	score
	sensor int
}

func scoreMethod(name string, outcomes []holdout.Outcome, d holdout.Data, sensors []int) methodScore {
	m := methodScore{Name: name, score: scoreOf(outcomes), MadeBy: map[string]int{}}
	own := map[int][]holdout.Outcome{}
	for _, o := range outcomes {
		m.MadeBy[o.Estimate.Method]++
		own[o.Sensor] = append(own[o.Sensor], o)
	}
	for _, i := range sensors {
		m.Sensors = append(m.Sensors, sensorScore{d.Sensors[i].ID, scoreOf(own[i]), i})
	}
	if d.IsDirection() { // an error is no share of a direction
		m.MAPE = figure(math.NaN())
		for k := range m.Sensors {
			m.Sensors[k].MAPE = m.MAPE
		}
	}
	return m
}

// minProbability bounds what one confident mistake adds to a log loss.
const minProbability = 1e-9

// levelScores compares three ways of giving an estimate a level, on the estimates that have all three.
type levelScores struct {
	Count  int        `json:"count"`
	Field  levelScore `json:"field"`
	Prior  levelScore `json:"prior"`
	Binned levelScore `json:"binned"`
}

type levelScore struct {
	LogLoss  figure `json:"log_loss"` // mean −ln P(true level)
	Accuracy figure `json:"accuracy"` // the share whose likeliest level is the true one
}

// scoreLevels takes the outcomes of two runs, with the random field and with its prior alone.
// Binning gives no probabilities, so the binned level is given binning's own accuracy on these very
// estimates, and the other levels share the rest evenly.
func scoreLevels(bounds []float64, fields, priors []holdout.Outcome) *levelScores {
	level := func(v float64) int {
		k, _ := slices.BinarySearch(bounds, v)
		return k
	}
	type cell struct{ row, sensor int }
	priorAt := make(map[cell][]float64, len(priors))
	for _, o := range priors {
		priorAt[cell{o.Row, o.Sensor}] = o.Estimate.Levels
	}
	var field, prior tally
	n, hits := 0, 0.0
	for _, o := range fields {
		chances, truth := priorAt[cell{o.Row, o.Sensor}], level(o.Truth)
		if len(chances) == 0 || len(o.Estimate.Levels) == 0 {
			continue
		}
		n++
		field.add(o.Estimate.Levels, truth)
		prior.add(chances, truth)
		if level(o.Estimate.Value) == truth {
			hits++
		}
	}
	rate := hits / float64(n)
	binned := tally{hits*loss(rate) + (float64(n)-hits)*loss((1-rate)/float64(len(bounds))), hits}
	return &levelScores{n, field.over(n), prior.over(n), binned.over(n)}
}

func loss(chance float64) float64 { return math.Log(1 / max(chance, minProbability)) }

type tally struct{ loss, hits float64 }

func (t *tally) add(chances []float64, truth int) {
	t.loss += loss(chances[truth])
	if slices.Index(chances, slices.Max(chances)) == truth {
		t.hits++
	}
}

func (t tally) over(n int) levelScore { return levelScore{mean(t.loss, n), mean(t.hits, n)} }
