package engine

import (
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/dev/sim"
)

func TestOnlyARenewalIsGivenManyStepsAndNeverMoreThanItsPeriod(t *testing.T) {
	for _, c := range []struct {
		sensors      int
		step         time.Duration
		first, later int64
	}{
		{40, time.Hour, 1, 1},
		{120, time.Hour, 1, 1},
		{1000, time.Hour, 3, 21},
		{1000, 2 * time.Hour, 3, 11},
		{1000, 24 * time.Hour, 3, 3},
	} {
		e := New(Defaults("air", c.step), sim.New(c.sensors, time.Time{}, c.step, 1).Sensors, nil)
		first := e.surveyDelay()
		e.surveyFit = &fit{survey: new(imputer.Survey)}
		if later := e.surveyDelay(); first != c.first || later != c.later {
			t.Errorf("%+v: the first survey is given %d steps, and a renewal %d", c, first, later)
		}
	}
}
