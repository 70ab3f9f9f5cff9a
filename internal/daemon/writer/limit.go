package writer

import (
	"cmp"
	"errors"
	"fmt"

	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/status"
	"ekmcd/storage"
)

const (
	// maxBatch is the most points in one request, as InfluxDB recommends.
	maxBatch = 5000
	// shrinkBy divides a batch that was too slow. It is more than 2, since each failure can cost a whole timeout.
	shrinkBy = 4
	// growAfter is how many writes in a row must succeed before the limit doubles.
	// On a link that stays slow, one write in nine then fails.
	growAfter = 4
)

// A batchLimit is how many points the link to storage carries within the timeout. The zero value is maxBatch.
type batchLimit struct {
	limit     int
	successes int // since the limit last changed
}

func (b *batchLimit) points() int { return cmp.Or(b.limit, maxBatch) }

// adapt takes the outcome of a write of so many points, and reports the new limit.
func (b *batchLimit) adapt(points int, err error, r *admin.Reporter) {
	if u, ok := errors.AsType[*storage.UnavailableError](err); ok && u.TooSlow() {
		b.limit, b.successes = max(points/shrinkBy, 1), 0
		r.Status.Raise(status.SlowLink, fmt.Sprintf("a write of %d points did not finish", points))
		r.Log.Warn("writing smaller batches, since a write did not finish", "points", b.limit)
	} else if err == nil && b.points() < maxBatch {
		b.successes++
		if b.successes == growAfter {
			b.limit, b.successes = min(2*b.limit, maxBatch), 0
		}
	}
	r.BatchLimit.Set(float64(b.points()))
}
