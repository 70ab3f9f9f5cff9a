// Package notice is how backfill tells the daemons what it has filled: by a point in the bucket that they share.
// So backfill needs no address of theirs, every member of a cluster is told, and one that is stopped is told at its next start.
package notice

import (
	"context"
	"time"

	"ekmcd/storage"
)

// Measurement holds the notices. No network can have its name.
const Measurement = "ekmcd:backfill"

// A Notice says that a network's series may have gained readings in a range of time.
type Notice struct {
	Network  string
	Written  time.Time // which tells it from the others
	From, To time.Time
}

// Write stores the notice. The ends of its range are in milliseconds, which a float holds exactly.
func (n Notice) Write(ctx context.Context, db *storage.InfluxDB) error {
	return db.WriteRecords(ctx, []storage.Record{{
		Measurement: Measurement, Tags: map[string]string{"network": n.Network}, Time: n.Written,
		Fields: map[string]float64{"from": float64(n.From.UnixMilli()), "to": float64(n.To.UnixMilli())},
	}})
}

// Read returns the notices of all networks that were written from one time up to another, oldest first.
func Read(ctx context.Context, db *storage.InfluxDB, from, to time.Time) (notices []Notice, err error) {
	field := func(name string) ([]storage.Point, error) {
		return db.Read(ctx, storage.Selection{Measurement: Measurement, Tag: "network", Field: name}, from, to)
	}
	starts, err := field("from")
	if err != nil || len(starts) == 0 {
		return nil, err
	}
	ends, err := field("to")
	if err != nil {
		return nil, err
	}
	for _, start := range starts {
		for _, end := range ends {
			if end.Sensor == start.Sensor && end.Time.Equal(start.Time) {
				notices = append(notices, Notice{start.Sensor, start.Time, time.UnixMilli(int64(start.Value)).UTC(), time.UnixMilli(int64(end.Value)).UTC()})
			}
		}
	}
	return notices, nil
}
