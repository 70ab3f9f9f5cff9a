package pipeline

import (
	"slices"
	"testing"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/input/payload"
	"ekmcd/internal/sensor"
)

func TestAQuantityThatNoMessageHasIsAProblemAndNoRefusal(t *testing.T) {
	h := oneSensor(t)
	h.config.Networks[0].Decoder = payload.NewDecoder(payload.Options{Shared: true, Rule: sensor.Rule{Valid: sensor.Range{Max: 9}}})
	h.start()
	h.send(slices.Repeat([]string{`{"sensor":"a","rain":1}`}, 20)...)
	h.awaitProblem(status.NoReadings, "none of 20 messages")
	if h.logged("refused") > 0 {
		t.Error("a message that lacks the quantity was refused")
	}
	h.send(reading("a", may1(0), 1), reading("a", may1(1), 10))
	h.awaitPage("/metrics", `ekmcd_refused_total{network="air",reason="out_of_range"} 1`)
	testserver.Eventually(t, "the problem is over", func() bool { return len(h.status().Problems) == 0 })
}
