package pipeline

import (
	"context"
	"errors"
	"net/http"
	"time"

	"ekmcd/storage"
)

// A guard keeps estimates from overwriting readings that InfluxDB holds and the engine has not seen.
// There can be such readings when a network starts without a checkpoint, its stream has lost messages,
// or a shard goes back to a checkpoint from before a sensor was hidden.
type guard struct {
	Due     bool      `json:"due,omitzero"`     // InfluxDB has yet to be asked for Through
	Through time.Time `json:"through,omitzero"` // the newest step that can have them
}

func (g guard) covers(p storage.Point) bool { return p.Imputed && !p.Time.After(g.Through) }

// writeGuarded writes a batch without such estimates, and returns what is left of it.
func (n *network) writeGuarded(ctx context.Context, batch []storage.Point) ([]storage.Point, error) {
	kept, err := n.spareReadings(ctx, batch)
	switch {
	case err == nil:
		return kept, n.write(ctx, kept)
	case !forbidden(err):
		n.metrics.writeFailures.Inc()
		return batch, err
	}
	// A token that may only write is fair, but one that may do neither must not lift the guard.
	if err := n.write(ctx, batch); err != nil {
		return batch, err
	}
	n.log.Warn("InfluxDB cannot be read, so an estimate may replace a reading that the stream no longer has", "error", err)
	n.guard = guard{}
	return batch, nil
}

func (n *network) spareReadings(ctx context.Context, batch []storage.Point) ([]storage.Point, error) {
	db := n.daemon.influx
	if db == nil {
		return batch, nil
	}
	if n.guard.Due {
		for p, err := range db.Measured(ctx, n.Settings.Grid, 1, n.name) {
			if err != nil {
				return nil, err
			}
			n.guard.Through = p.Time
		}
		n.guard.Due = false
	}
	return db.Spare(ctx, batch, n.guard.Through)
}

// forbidden reports whether InfluxDB answered a query with a refusal that waiting is unlikely to cure.
func forbidden(err error) bool {
	if u, ok := errors.AsType[*storage.UnavailableError](err); ok {
		return u.Status/100 == 4 && u.Status != http.StatusTooManyRequests
	}
	return errors.As(err, new(storage.QueryError))
}
