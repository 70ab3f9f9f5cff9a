package writer

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"ekmcd/storage"
	"ekmcd/window"
)

// Protection keeps estimates from overwriting readings that InfluxDB holds and the engine has not seen.
// There can be such readings when a network starts without a checkpoint, its stream has lost messages,
// or a shard goes back to a checkpoint from before a sensor was hidden.
type Protection struct {
	InfluxDB *storage.InfluxDB // nil if the points go to a file
	Grid     window.Grid
	Due      bool      // InfluxDB has yet to be asked for Through
	Through  time.Time // the newest step that can have such readings
}

func (p *Protection) appliesTo(points []storage.Point) bool {
	return p.Due || slices.ContainsFunc(points, func(point storage.Point) bool { return point.Imputed && !point.Time.After(p.Through) })
}

// filter returns a batch without the estimates that would overwrite a reading.
func (p *Protection) filter(ctx context.Context, network string, batch []storage.Point) ([]storage.Point, error) {
	if p.InfluxDB == nil {
		return batch, nil
	}
	if p.Due {
		for newest, err := range p.InfluxDB.Measured(ctx, p.Grid, 1, network) {
			if err != nil {
				return nil, err
			}
			p.Through = newest.Time
		}
		p.Due = false
	}
	return p.InfluxDB.Spare(ctx, batch, p.Through)
}

// writeProtected makes one attempt to write the filtered batch, and returns the points that it kept.
func (w *Writer) writeProtected(ctx context.Context, batch []storage.Point) ([]storage.Point, error) {
	kept, queryErr := w.Protection.filter(ctx, w.Reporter.Name, batch)
	switch {
	case queryErr == nil:
		return kept, w.write(ctx, kept)
	case !forbidden(queryErr):
		w.Reporter.WriteFailures.Inc()
		return batch, queryErr
	}
	// A token that may only write is allowed. One that may neither read nor write must not end the protection.
	if err := w.write(ctx, batch); err != nil {
		return batch, err
	}
	w.Reporter.Log.Warn("InfluxDB cannot be read, so an estimate may replace a reading that the stream no longer has", "error", queryErr)
	w.Protection.Due, w.Protection.Through = false, time.Time{}
	return batch, nil
}

// forbidden reports whether InfluxDB answered a query with a refusal that waiting is unlikely to cure.
func forbidden(err error) bool {
	if u, ok := errors.AsType[*storage.UnavailableError](err); ok {
		return u.Status/100 == 4 && u.Status != http.StatusTooManyRequests
	}
	return errors.As(err, new(storage.QueryError))
}
