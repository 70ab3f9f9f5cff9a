package storage

import (
	"context"
	"fmt"
	"time"
)

// A Selection names a numeric field, and the tag that holds its sensors' ids.
type Selection struct {
	Measurement, Tag, Field string
	Measured                bool // only points whose field imputed is false
}

// Read returns, in time order, the selected values from one time up to another. It sets only the
// Sensor, Time and Value of a point. Its errors are those of Measured.
func (db *InfluxDB) Read(ctx context.Context, s Selection, from, to time.Time) ([]Point, error) {
	where := fmt.Sprintf("time >= %d AND time < %d", from.UnixNano(), to.UnixNano())
	if s.Measured {
		where += ` AND "imputed" = false`
	}
	return db.query(ctx, fmt.Sprintf(`SELECT "%s" FROM "%s" WHERE %s GROUP BY "%s"`,
		identifier.Replace(s.Field), identifier.Replace(s.Measurement), where, identifier.Replace(s.Tag)))
}
