package storage

import (
	"context"
	"time"
)

// Oldest returns selected values among which is the oldest of each sensor. On a server that limits a query's
// range, it searches only from the time given. It sets the same fields as Read, and has the same errors.
func (db *InfluxDB) Oldest(ctx context.Context, s Selection, limitedFrom time.Time) ([]Point, error) {
	q := s.query()
	q.rest += " ORDER BY time LIMIT 1"
	scanner, now := db.newScanner(), time.Now()
	points, failure := db.run(ctx, q, earliest, now)
	if failure == nil {
		return points, nil
	}
	if err := scanner.blameRange(ctx, q, now, failure); err != nil {
		return nil, err
	}
	scanner.span = coreSpan
	return scanner.scan(ctx, q, limitedFrom, now)
}
