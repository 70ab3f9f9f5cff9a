package status

import (
	"time"

	"ekmcd/internal/engine"
	"ekmcd/storage"
)

// No network's name can hold a colon, so none can collide with these.
const (
	healthMeasurement  = "ekmcd:health"
	refusedMeasurement = "ekmcd:refused"
	sensorsMeasurement = "ekmcd:sensors"
)

// Records returns what the dashboards need besides the series: the network's health and, if asked, each sensor's.
func (t *Tracker) Records(now time.Time, sensors bool) []storage.Record {
	n := t.Network()
	record := func(measurement string, tags map[string]string, fields map[string]float64) storage.Record {
		tags["network"] = n.Name
		if n.Shard != "" && measurement != sensorsMeasurement {
			tags["shard"] = n.Shard
		}
		return storage.Record{Measurement: measurement, Tags: tags, Fields: fields, Time: now}
	}
	health := map[string]float64{
		"sensors": float64(len(n.Sensors)), "dark": float64(n.Count(engine.Dark)), "suspect": float64(n.Count(engine.Suspect)),
		"models": float64(n.Models()), "pending": float64(n.Pending), "refused": float64(n.Refusals()),
	}
	if !n.Step.IsZero() {
		health["lag"] = now.Sub(t.grid.Start(t.grid.Index(n.Step) + 1)).Seconds()
	}
	records := []storage.Record{record(healthMeasurement, map[string]string{}, health)}
	for reason, count := range n.Refused {
		records = append(records, record(refusedMeasurement, map[string]string{"reason": reason}, map[string]float64{"count": float64(count)}))
	}
	if !sensors {
		return records
	}
	for _, s := range n.Sensors {
		fields := map[string]float64{"latitude": s.Site.Y, "longitude": s.Site.X}
		if series := t.Series(s.ID); series != nil {
			fields["value"] = float64(series[len(series)-1].Value)
		}
		if s.Model != nil {
			fields["error"], fields["coverage"] = s.Model.Error, s.Model.Coverage
		}
		records = append(records, record(sensorsMeasurement, map[string]string{"sensor": s.ID}, fields))
	}
	return records
}
