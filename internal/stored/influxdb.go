package stored

import (
	"bytes"
	"context"
	"iter"

	"ekmcd/storage"
)

// maxNamedBytes is how long the ids that a query names may be together, with the words between them. Escaped in a URL,
// they stay below the 8 kB that proxies commonly allow. For more, all sensors are read, and the others are dropped.
const maxNamedBytes, bytesBetweenIDs = 2000, len(`"sensor" = '' OR `)

// InfluxDB is a [Reader] of a bucket.
type InfluxDB struct{ DB *storage.InfluxDB }

// Points makes a query for each page. Its errors are those of [storage.InfluxDB.Lines].
func (r InfluxDB) Points(ctx context.Context, q Query) iter.Seq2[Point, error] {
	named, perStep, size := q.Sensors, len(q.Sensors), 0
	for _, id := range named {
		size += len(id) + bytesBetweenIDs
	}
	if len(named) == 0 || size > maxNamedBytes {
		named, perStep = nil, max(q.NetworkSize, perStep)
	}
	return paged(func(each func([]Point) bool) error {
		page := newPage(q)
		for from := q.From; from.Before(q.To); from = q.pageEnd(from, perStep) {
			lines, err := r.DB.Lines(ctx, q.Measurement, named, from, q.pageEnd(from, perStep))
			if err != nil {
				return err
			}
			for line := range bytes.Lines(lines) {
				line = bytes.TrimSpace(line)
				nanos, _ := timeOf(line) // every line has one
				err = page.add(line, nanos)
				if err != nil {
					return err
				}
			}
			if !each(page.take()) {
				break
			}
		}
		return nil
	})
}
