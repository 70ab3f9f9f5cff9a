package pipeline

import (
	"testing"
	"time"

	"ekmcd/storage"
)

func TestAnEstimateInPlaceOfAnErrorCodeIsSuspectThroughARestart(t *testing.T) {
	s := hourly(20).Fail(1, 5, 6)
	s.Rows[5].Values[0] = -9999
	first, rest := s.Split(6)
	h := newHarness(t, s.Sensors)
	h.start()
	h.publish(first)
	h.awaitPage("/metrics", `ekmcd_refused_total{network="air",reason="error_code"} 1`)
	h.stop()
	h.start()
	h.publish(rest)
	h.awaitEnd(s)
	h.stop()

	estimates := map[string]storage.Point{}
	for _, p := range h.stored() {
		if p.Time.Equal(s.Rows[5].Time) && p.Imputed {
			estimates[p.Sensor] = p
		} else if p.Suspect || p.Value < -100 {
			t.Errorf("at %s: %+v", p.Time.Format(time.RFC3339), p)
		}
	}
	if coded, dark := estimates[s.Sensors[0].ID], estimates[s.Sensors[1].ID]; !coded.Suspect || coded.Value < -100 || !dark.Imputed || dark.Suspect {
		t.Errorf("the code became %+v, and the gap %+v", coded, dark)
	}
}
