package writer

import (
	"context"
	"slices"
	"time"

	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
	"ekmcd/storage"
)

// Readings finds the measured points that are stored. Its methods are those of [storage.InfluxDB].
type Readings interface {
	MeasuredThrough(ctx context.Context, measurements ...string) (time.Time, error)
	MeasuredAt(ctx context.Context, measurement string, points []storage.Point) (func(storage.Point) bool, error)
	TryReading(ctx context.Context, read func() error) (refused bool, err error)
}

// Protection keeps a network from undoing what is stored and its engine does not know: no estimate
// overwrites a reading, and no reading that was set aside enters the series.
// That could happen when a network starts without a checkpoint, its stream has lost messages,
// or a shard goes back to a checkpoint from before a sensor was hidden or unhidden.
type Protection struct {
	Stored   Readings
	Due      bool      // storage has yet to be asked for Through
	Through  time.Time // the newest step that can have such readings
	Readable bool      // storage has answered a query, so a refusal is a failure to wait out
}

func (p *Protection) covers(point storage.Point) bool {
	return !p.Through.IsZero() && !point.Time.After(p.Through)
}

func (p *Protection) appliesTo(points []storage.Point) bool {
	return p.Due || slices.ContainsFunc(points, p.covers)
}

// filter returns the points of a batch that may be written. If storage takes writes and has never let itself
// be read, that is all of them. It then says so, and asks again for the next batch.
func (p *Protection) filter(ctx context.Context, r *admin.Reporter, batch []storage.Point) (kept []storage.Point, err error) {
	if !p.appliesTo(batch) {
		return batch, nil
	}
	refused, err := p.Stored.TryReading(ctx, func() (err error) {
		kept, err = p.check(ctx, r.Name, batch)
		return err
	})
	if !refused || p.Readable {
		return kept, err
	}
	if p.Due {
		p.Due, p.Through = false, time.Now().UTC()
	}
	r.Status.Raise(status.Unprotected, err.Error())
	r.WarnRarely("unprotected", "InfluxDB cannot be read, so an estimate may replace a reading that the stream no longer has", "error", err)
	return batch, nil
}

// check asks storage about a batch, and returns the points that may be written.
func (p *Protection) check(ctx context.Context, series string, batch []storage.Point) ([]storage.Point, error) {
	aside := series + engine.AsideSuffix
	if p.Due {
		through, err := p.Stored.MeasuredThrough(ctx, series, aside)
		if err != nil {
			return nil, err
		}
		p.Due, p.Through, p.Readable = false, through, true
	}
	covered := func(point storage.Point) bool { return point.Measurement == series && p.covers(point) }
	wasAside, err := p.measuredAt(ctx, aside, batch, func(point storage.Point) bool { return covered(point) && !point.Imputed })
	if err != nil {
		return nil, err
	}
	inSeries, err := p.measuredAt(ctx, series, batch, func(point storage.Point) bool { return covered(point) && point.Imputed || wasAside(point) })
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(batch), func(point storage.Point) bool {
		if point.Imputed {
			return inSeries(point)
		}
		return wasAside(point) && !inSeries(point) // a reading in both was in the series first
	}), nil
}

// measuredAt returns a function that reports whether a point is one of those chosen, and a measurement has a reading in its place.
func (p *Protection) measuredAt(ctx context.Context, measurement string, batch []storage.Point, chosen func(storage.Point) bool) (func(storage.Point) bool, error) {
	points := slices.DeleteFunc(slices.Clone(batch), func(point storage.Point) bool { return !chosen(point) })
	if len(points) == 0 {
		return func(storage.Point) bool { return false }, nil
	}
	measured, err := p.Stored.MeasuredAt(ctx, measurement, points)
	p.Readable = p.Readable || err == nil
	return func(point storage.Point) bool { return chosen(point) && measured(point) }, err
}
