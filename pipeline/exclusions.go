package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/daemon/writer"
	"ekmcd/internal/engine"
	"ekmcd/internal/stored"
	"ekmcd/storage"
)

const (
	// aheadOfClock is how many steps after the present one can have a point, from a sensor whose clock is fast.
	aheadOfClock = 2
	// formerExclusionsReach is how far back copies of excluded readings are sought, on a server that limits a query's range.
	formerExclusionsReach = 366 * 24 * time.Hour
)

// startExclusions applies what has changed in the exclusions while the network was not running.
func (l *loop) startExclusions(ctx context.Context, firstStart bool) error {
	if firstStart {
		err := l.findFormerExclusions(ctx)
		if err != nil {
			return err
		}
	}
	return l.applyExclusions(ctx)
}

// applyExclusions makes the stored points agree with the exclusions, if those have changed. The first checkpoint records
// which steps it is about to rewrite, so that a start after a crash looks at them again, whatever the file then says.
func (l *loop) applyExclusions(ctx context.Context) error {
	if x := l.share.Settings.Exclusions; x != nil {
		l.network.Log.Info("exclusions read", "from", l.share.ExclusionsFile, "rows", x.Count(), "sensors", len(x))
	}
	if !l.driver.HasStepsToRewrite() {
		return nil
	}
	tracker, log := l.network.Status, l.network.Log
	tracker.Raise(status.ExclusionsPending, "the stored points are being rewritten")
	if !l.share.Settings.Rewrite {
		log.Warn("the exclusions have changed, so points that are stored for those steps are written again although rewrite is false")
	}
	l.checkpoints.changed = true
	err := l.checkpoint(ctx)
	if err != nil {
		return err
	}

	inSeries := func(batch []storage.Point) { // a copy is not to be published, even if a part of it is estimated
		l.stored(slices.DeleteFunc(slices.Clone(batch), func(p storage.Point) bool { return p.Measurement != l.share.Settings.Name }))
	}
	// Its own writer has no overwrite protection, which is there to prevent just this.
	store := &pointStore{loop: l, writer: &writer.Writer{Send: l.writer.Send, Stored: inSeries, Retrier: l.retrier, Reporter: l.network.Reporter}}
	defer store.writer.Close()
	err = l.driver.RewriteExcluded(ctx, store)
	switch {
	case err == nil:
		tracker.Clear(status.ExclusionsPending)
	case errors.Is(err, engine.ErrUnreadable), errors.Is(err, engine.ErrNotKept):
		tracker.Raise(status.ExclusionsPending, err.Error()+"; older steps keep their points until a reload or a start succeeds")
		log.Error("the exclusions apply to the models and to new steps, but not to all stored points; a reload tries again", "error", err)
	default:
		return err
	}
	l.checkpoints.saveSoon()
	return nil
}

// findFormerExclusions is for a start without a checkpoint. It has the engine look at each sensor that has ever had a
// reading excluded, since its row may be gone.
func (l *loop) findFormerExclusions(ctx context.Context) error {
	s, store := l.share.Settings, &pointStore{loop: l}
	if s.Exclusions == nil {
		return nil
	}
	var copies []storage.Point
	var err error
	if db := l.daemon.influx; db == nil {
		copies, err = store.Read(ctx, s.Name+engine.ExcludedSuffix, "", 0, s.Grid.Index(time.Now()))
	} else {
		selection := storage.Selection{Measurement: s.Name + engine.ExcludedSuffix, Tag: "sensor", Field: "value"}
		err = store.retry(ctx, func(ctx context.Context) (err error) {
			copies, err = db.Oldest(ctx, selection, time.Now().Add(-formerExclusionsReach))
			return err
		})
	}
	for _, p := range copies {
		l.driver.CheckExcluded(p.Sensor, s.Grid.Index(p.Time))
	}
	if errors.Is(err, engine.ErrUnreadable) {
		l.network.Log.Warn("readings that were excluded before this start cannot be looked for", "error", err)
		return nil
	}
	return err
}

// A pointStore is the [engine.Store] of a loop: InfluxDB, or the file of points.
type pointStore struct {
	loop   *loop
	writer *writer.Writer
}

func (s *pointStore) Write(ctx context.Context, points []storage.Point) error {
	err := s.writer.Add(ctx, points)
	if err != nil {
		return err
	}
	return s.writer.Flush(ctx)
}

func (s *pointStore) Read(ctx context.Context, measurement, id string, first, last int64) (points []storage.Point, err error) {
	l, grid := s.loop, s.loop.share.Settings.Grid
	first, last = max(first, 0), min(last, grid.Index(time.Now())+aheadOfClock)
	if first > last {
		return nil, nil
	}
	q := stored.Query{Measurement: measurement, From: grid.Start(first), To: grid.Start(last + 1), Step: grid.Step, NetworkSize: len(l.share.Sensors)}
	if id != "" {
		q.Sensors = []string{id}
	} else {
		for _, listed := range l.share.Sensors {
			q.Sensors = append(q.Sensors, listed.ID)
		}
	}
	err = s.retry(ctx, func(ctx context.Context) error {
		points = nil
		for p, err := range l.daemon.storedPoints().Points(ctx, q) {
			if err != nil {
				return err
			}
			points = append(points, p.ToWrite(measurement))
		}
		return nil
	})
	return points, err
}

// retry calls read until it succeeds, or it is clear that it will not.
func (s *pointStore) retry(ctx context.Context, read func(context.Context) error) error {
	l := s.loop
	defer l.network.Pause()() // it waits for storage
	if l.daemon.influx == nil {
		err := read(ctx)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return fmt.Errorf("%w: %w", engine.ErrUnreadable, err)
	}
	defer l.network.Status.Clear(status.WriteFailing) // no write is in progress, so only this can have raised it
	var refusal error
	err := l.retrier.Do(ctx, "reading stored points", func(ctx context.Context) error {
		refused, err := l.daemon.influx.TryReading(ctx, func() error { return read(ctx) })
		if refused {
			refusal = fmt.Errorf("%w: %w", engine.ErrUnreadable, err)
			return nil
		} else if err != nil {
			l.network.Status.Raise(status.WriteFailing, "reading stored points: "+err.Error())
		}
		return err
	})
	return errors.Join(err, refusal)
}
