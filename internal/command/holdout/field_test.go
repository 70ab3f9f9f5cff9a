package holdout_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/holdout"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
)

var monday = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

// fieldScore hides every fourth sensor, from the training too if they are to be virtual. It checks
// that the method names its estimates and that its intervals hold, and returns its MAE.
func fieldScore(t *testing.T, s sim.Series, method string, virtual bool) float64 {
	t.Helper()
	settings := engine.Defaults("test", s.Rows[1].Time.Sub(s.Rows[0].Time))
	settings.Method.Name = method
	d := holdout.Load(batch.Job{Settings: settings, Sensors: s.Sensors, Readings: s.Readings()})
	outcomes, err := d.Run(t.Context(), func(row, sensor int) bool { return isScored(sensor) && (virtual || row >= d.Cut()) }, false)
	if want := (len(s.Sensors) + 1) / 4 * (len(d.Rows) - d.Cut()); err != nil || len(outcomes) != want {
		t.Fatalf("%s: %d estimates, want %d; %v", method, len(outcomes), want, err)
	}
	for _, o := range outcomes {
		if o.Estimate.Method != method {
			t.Fatalf("%s: an estimate is by %s", method, o.Estimate.Method)
		}
	}
	mae, held := score(outcomes)
	t.Logf("%s (virtual: %v): MAE %.3f, coverage %.3f", method, virtual, mae, held)
	if held < 0.86 || held > 0.97 {
		t.Errorf("%s: the 90%% intervals hold %.3f", method, held)
	}
	return mae
}

func TestGASMBeatsIDWWhereJamsTravel(t *testing.T) {
	road := sim.Road(20, 720, monday, 1)
	idw, gasm := fieldScore(t, road, "idw", false), fieldScore(t, road, "gasm", false)
	if gasm > 0.28*idw {
		t.Errorf("MAE is %.2f by GASM and %.2f by IDW", gasm, idw)
	}
	if virtual := fieldScore(t, road, "gasm", true); virtual > 0.28*idw {
		t.Errorf("MAE at virtual sites is %.2f", virtual)
	}

	// Neither the unit, nor the way that the road is measured, nor the lack of any measure matters.
	other := sim.Road(20, 720, monday, 1)
	for i := range other.Sensors {
		other.Sensors[i] = sensor.Sensor{ID: other.Sensors[i].ID, X: -0.6 * other.Sensors[i].X, Y: -0.8 * other.Sensors[i].X}
	}
	for _, row := range other.Rows {
		for i := range row.Values {
			row.Values[i] /= 1.609344
		}
	}
	if got := 1.609344 * fieldScore(t, other, "gasm", false); math.Abs(got/gasm-1) > 0.01 {
		t.Errorf("MAE is %.3f km/h on the road reversed and in mph, and %.3f as it was", got, gasm)
	}
}

func TestGASMKeepsCarriagewaysApart(t *testing.T) {
	both, west := sim.Road(20, 720, monday, 1), sim.Road(20, 720, monday, 2)
	apart := (fieldScore(t, both, "gasm", false) + fieldScore(t, west, "gasm", false)) / 2
	for _, s := range west.Sensors { // measured from the same end as the other, so against its traffic
		both.Sensors = append(both.Sensors, sensor.Sensor{ID: "w" + s.ID, X: 12000 - s.X, Y: 20, Road: "west", Along: 12000 - s.X, HasAlong: true})
	}
	for i, row := range west.Rows {
		both.Rows[i].Values = slices.Concat(both.Rows[i].Values, row.Values)
	}
	if together := fieldScore(t, both, "gasm", false); together > 1.03*apart {
		t.Errorf("MAE is %.2f on both carriageways, and %.2f on each alone", together, apart)
	}
}

func TestSharedWeightsLearnLevelsAndServeVirtualSites(t *testing.T) {
	city := sim.New(40, monday, time.Hour, 3).Take(600)
	idw, kriging := fieldScore(t, city, "idw", false), fieldScore(t, city, "kriging", false)
	if shared := fieldScore(t, city, "shared-knn", false); shared > 0.8*min(idw, kriging) {
		t.Errorf("MAE is %.3f by shared-knn, %.3f by kriging and %.3f by IDW", shared, kriging, idw)
	}
	if virtual := fieldScore(t, city, "shared-knn", true); virtual > 0.97*idw {
		t.Errorf("MAE at virtual sites is %.3f by shared-knn, and %.3f by IDW", virtual, idw)
	}
}
