package status

import (
	"time"

	"ekmcd/internal/audit"
	"ekmcd/internal/engine"
	"ekmcd/storage"
)

// No network's name can hold a colon, so none can collide with these.
const (
	auditMeasurement       = "ekmcd:audit"
	sensorAuditMeasurement = "ekmcd:sensor_audit"
	healthMeasurement      = "ekmcd:health"
	refusedMeasurement     = "ekmcd:refused"
	sensorsMeasurement     = "ekmcd:sensors"
)

// Records returns what the dashboards need besides the series: the network's health and, if asked,
// the audit's figures and each sensor's.
func (t *Tracker) Records(now time.Time, sensors bool) []storage.Record {
	n := t.Network()
	record := func(measurement string, tags map[string]string, fields map[string]float64) storage.Record {
		tags["network"] = n.Name
		if n.Shard != "" && tags["sensor"] == "" {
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
	for _, f := range n.Audit {
		records = append(records, record(auditMeasurement, map[string]string{"source": string(f.Source), "age": f.Age}, auditFields(f)))
	}
	for _, s := range n.Sensors {
		fields := map[string]float64{"latitude": s.Site.Y, "longitude": s.Site.X}
		if newest := t.Newest(s.ID); !newest.Time.IsZero() {
			fields["value"] = newest.Value
		}
		if s.Model != nil {
			fields["error"], fields["coverage"] = s.Model.Error, s.Model.Coverage
		}
		records = append(records, record(sensorsMeasurement, map[string]string{"sensor": s.ID}, fields))
		for _, f := range s.Audit {
			tags := map[string]string{"sensor": s.ID, "source": string(f.Source), "age": f.Age}
			records = append(records, record(sensorAuditMeasurement, tags, auditFields(f)))
		}
	}
	return records
}

func auditFields(f audit.Figures) map[string]float64 {
	fields := map[string]float64{"outcomes": float64(f.Outcomes), "error": f.Error, "bias": f.Bias, "idw_error": f.IDWError, "coverage": f.Coverage}
	if f.CorrectedLevel > 0 {
		fields["corrected_level"] = f.CorrectedLevel
	}
	if f.StoredError > 0 {
		fields["stored_error"] = f.StoredError
	}
	return fields
}
