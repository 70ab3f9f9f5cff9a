package config

import (
	"fmt"
	"slices"
	"time"

	"ekmcd/internal/input/payload"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// Try returns what the network would make of a message, were it the first: the readings that it
// would admit, and why it would refuse the rest.
func (n *Network) Try(subject string, data []byte, stored time.Time) (admitted []sensor.Reading, refusals []payload.Refusal) {
	w := window.New(window.Config{Grid: n.Settings.Grid, Lateness: n.Settings.Lateness, Aggregate: n.Settings.Aggregate})
	w.SetVoters(make([]bool, len(n.Sensors)))

	readings, refusals := payload.NewFeed(n.Decoder, n.Sensors).Decode(subject, data, stored)
	for _, r := range readings {
		var err error = window.ErrUnknownSensor
		if i := slices.IndexFunc(n.Sensors, func(s sensor.Sensor) bool { return s.ID == r.Sensor }); i >= 0 {
			_, err = w.Add(i, r.Time, r.Value, stored)
		}
		if err == nil {
			admitted = append(admitted, r)
			continue
		}
		detail := fmt.Sprintf("sensor %.80q read %v at %s", r.Sensor, r.Value, r.Time.Format(time.RFC3339Nano))
		refusals = append(refusals, payload.Refusal{Reason: payload.Reason(err.Error()), Detail: detail})
	}
	return admitted, refusals
}
