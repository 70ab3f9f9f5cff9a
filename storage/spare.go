package storage

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// sensorsPerQuery keeps a query's URL and its answer short.
const sensorsPerQuery = 50

var literal = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`)

// Spare returns the points without those estimates, stamped no later than through, that would
// overwrite a measured point. The estimates must be of one measurement. Its errors are those of Measured.
func (db *InfluxDB) Spare(ctx context.Context, points []Point, through time.Time) ([]Point, error) {
	unchecked := map[string][]Point{}
	for _, p := range points {
		if p.Imputed && !p.Time.After(through) {
			unchecked[p.Sensor] = append(unchecked[p.Sensor], p)
		}
	}
	if len(unchecked) == 0 {
		return points, nil
	}

	type cell struct {
		sensor string
		nanos  int64
	}
	measured := map[cell]bool{}
	for sensors := range slices.Chunk(slices.Sorted(maps.Keys(unchecked)), sensorsPerQuery) {
		var names []string
		var times []int64
		for _, sensor := range sensors {
			names = append(names, `"sensor" = '`+literal.Replace(sensor)+`'`)
			for _, p := range unchecked[sensor] {
				times = append(times, p.Time.UnixNano())
			}
		}
		found, err := db.query(ctx, fmt.Sprintf(`SELECT "value" FROM "%s" WHERE "imputed" = false AND (%s) AND time >= %d AND time <= %d GROUP BY "sensor"`,
			identifier.Replace(unchecked[sensors[0]][0].Measurement), strings.Join(names, " OR "), slices.Min(times), slices.Max(times)))
		if err != nil {
			return nil, err
		}
		for _, p := range found {
			measured[cell{p.Sensor, p.Time.UnixNano()}] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return p.Imputed && measured[cell{p.Sensor, p.Time.UnixNano()}] }), nil
}
