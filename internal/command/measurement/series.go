package measurement

import (
	"context"

	"ekmcd/internal/config"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// Series returns what a network would train on at a first start without a history file:
// the measured points of its listed sensors in the newest steps, in time order.
func Series(ctx context.Context, db *storage.InfluxDB, n config.Network) (readings []sensor.Reading, err error) {
	s, newest := n.Settings, map[string]storage.Point{}
	for _, listed := range n.Sensors {
		newest[listed.ID] = storage.Point{}
	}
	for p, err := range db.Measured(ctx, s.Grid, s.HistorySteps, s.Name, s.Name+engine.AsideSuffix) {
		if err != nil {
			return nil, err
		}
		if before, listed := newest[p.Sensor]; listed && !before.Time.Equal(p.Time) { // the series comes before what is aside
			newest[p.Sensor], readings = p, append(readings, sensor.Reading{Sensor: p.Sensor, Time: p.Time, Value: p.Value})
		}
	}
	return readings, nil
}
