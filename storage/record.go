package storage

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
)

// A Record is a point about the daemon, rather than of a series.
type Record struct {
	Measurement string
	Tags        map[string]string
	Fields      map[string]float64 // those that are not finite are left out
	Time        time.Time
}

// WriteRecords stores records. Its errors are those of Write.
func (db *InfluxDB) WriteRecords(ctx context.Context, records []Record) error {
	const batchSize = 5000 // as for points, since a large network has a record for each sensor
	var rejected RejectedError
	for batch := range slices.Chunk(records, batchSize) {
		if _, err := db.post(ctx, encodeRecords(batch, &rejected), &rejected); err != nil {
			return err
		}
	}
	return rejected.orNil()
}

// encodeRecords returns the records as line protocol, less those that it cannot express.
func encodeRecords(records []Record, rejected *RejectedError) []byte {
	var e lineprotocol.Encoder
	for _, r := range records {
		e.StartLine(r.Measurement)
		for _, tag := range slices.Sorted(maps.Keys(r.Tags)) {
			e.AddTag(tag, r.Tags[tag])
		}
		for field, v := range r.Fields {
			if value, finite := lineprotocol.FloatValue(v); finite {
				e.AddField(field, value)
			}
		}
		e.EndLine(r.Time)
		if e.Err() != nil {
			rejected.add(1, e.Err().Error())
			e.ClearErr()
		}
	}
	return e.Bytes()
}
