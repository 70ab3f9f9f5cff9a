package pipeline

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/testserver"
)

func TestAFeedRemembersAcrossARestart(t *testing.T) {
	record := func(minute int, rest string) string {
		return fmt.Sprintf(`{"sensor":"a","time":%d,%s}`, may1(0)+60*minute, rest)
	}
	h := oneSensor(t)
	h.start()
	h.send(record(0, `"value":"10 °C","type":"t"`))
	h.awaitPage("/metrics", `ekmcd_readings_accepted_total{network="air"} 1`)
	h.stop()
	h.start()
	h.send(record(1, `"value":"50 °F"`), record(2, `"value":999`), record(3, `"value":40,"type":"h"`), record(4, `"value":12`), reading("a", may1(2), 0))
	h.awaitMeasured(map[string]float64{"air a 00:00": 11})
	_, status := testserver.Get(t, "http://"+h.config.HTTP.Listen+"/status")
	for _, reason := range []string{"other_unit", "error_code", "other_quantity"} {
		h.awaitPage("/metrics", `ekmcd_refused_total{network="air",reason="`+reason+`"} 1`)
		h.awaitLog("reason=" + reason)
		if !strings.Contains(status, reason) {
			t.Errorf("%s is not in the status: %s", reason, status)
		}
	}
}

func TestAClockInAnotherZoneIsReported(t *testing.T) {
	h := oneSensor(t)
	h.start()
	for range 8 {
		h.send(fmt.Sprintf(`{"sensor":"a","time":%q,"value":1}`, time.Now().UTC().Add(-5*time.Hour).Format(time.DateTime)))
	}
	h.awaitLog("always 5h behind their arrival; set timezone")
	if _, status := testserver.Get(t, "http://"+h.config.HTTP.Listen+"/status"); !strings.Contains(status, "wrong_timezone") {
		t.Errorf("the status is %s", status)
	}
}
