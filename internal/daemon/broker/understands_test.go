package broker_test

import (
	"testing"

	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/input/payload"
	"ekmcd/internal/sensor"
)

func TestPublishSuitsANetworkWithItsOwnValuePathAndRange(t *testing.T) {
	o := payload.Options{ValuePath: `air."co2"`, Missing: []string{"1"}, Rule: sensor.Rule{Valid: sensor.Range{Min: 250, Max: 10_000}}}
	if !broker.Understands(payload.NewDecoder(o), "in.*", "a") {
		t.Error("the network would not read what is sent")
	}
	o.SensorPath = "station"
	if broker.Understands(payload.NewDecoder(o), "in.*", "a") {
		t.Error("the sensor is not where the network looks for it")
	}
}
