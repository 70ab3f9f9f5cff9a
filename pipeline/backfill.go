package pipeline

import (
	"context"
	"io"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/notice"
	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

// This file has a network learn from what ekmcd backfill adds to InfluxDB. A goroutine looks for notices and reads
// their ranges, so that the loop never waits for a query. The loop then adds the readings between two checkpoints.

const (
	backfillPartName = "backfill"

	// Notices are looked for as often as checkpoints are saved, within these bounds.
	minNoticePeriod, maxNoticePeriod = time.Second, time.Minute
	// noticeBackoff is how many times as long the wait is after a failure.
	noticeBackoff = 6
	// noticeLife is how long a daemon may be stopped and still find a notice.
	noticeLife = 90 * 24 * time.Hour
	// clockSlack is how far the clock of the machine that ran backfill may be from this one's.
	clockSlack = 24 * time.Hour
	// cellsPerQuery bounds the size of one answer from InfluxDB.
	cellsPerQuery = 50_000
)

// A backfilled is the range of a notice, as InfluxDB has it.
type backfilled struct {
	notice.Notice
	history *engine.Engine // which is only a holder of those readings
	readFor config.Network
	dealt   chan bool // whether the loop has dealt with it; otherwise it is read again
}

// suits reports whether the readings would be the same for a network, which may have been reloaded since they were read.
func (b backfilled) suits(n config.Network) bool {
	old, now := b.readFor.Settings, n.Settings
	return old.Rule() == now.Rule() && old.Hold == now.Hold && slices.Equal(old.Uses, now.Uses) &&
		maps.EqualFunc(old.Exclusions, now.Exclusions, slices.Equal) &&
		slices.EqualFunc(b.readFor.Sensors, n.Sensors, func(p, q sensor.Sensor) bool { return p.ID == q.ID })
}

// backfills is what a loop knows of them.
type backfills struct {
	saved stateformat.BackfillV1
	read  chan backfilled
}

func (b *backfills) parts() []storage.Part {
	if len(b.saved.Seen) == 0 {
		return nil
	}
	return []storage.Part{{Name: backfillPartName, Write: func(w io.Writer) error { return stateformat.Write(w, b.saved) }}}
}

func (b *backfills) status() status.Backfill {
	return status.Backfill{Learnt: b.saved.Learnt, From: b.saved.From, To: b.saved.To, Readings: b.saved.Readings}
}

// watchBackfills looks for notices in the background, until the returned function is called.
func (l *loop) watchBackfills(ctx context.Context, saved stateformat.BackfillV1) (stop func()) {
	l.backfills = backfills{saved: saved, read: make(chan backfilled)}
	l.network.Status.SetBackfill(l.backfills.status())
	if l.daemon.influx == nil {
		return func() {}
	}
	w := noticeWatcher{
		db: l.daemon.influx, network: l.network, assignment: l.assignment, read: l.backfills.read,
		seen: slices.Clone(saved.Seen), since: time.Now().Add(-noticeLife),
	}
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		period := min(max(l.daemon.config.CheckpointEvery, minNoticePeriod), maxNoticePeriod)
		for wait := period; retry.Sleep(ctx, wait); {
			wait = period
			if err := w.look(ctx); err != nil {
				// If InfluxDB is down, the writes say so. If it refuses queries, backfill cannot run either.
				l.network.Log.Debug("looking for backfills failed", "error", err)
				wait = min(noticeBackoff*period, maxNoticePeriod)
			}
		}
	})
	return func() { cancel(); watching.Wait() }
}

// A noticeWatcher is the part that runs beside the loop.
type noticeWatcher struct {
	db         *storage.InfluxDB
	network    *network
	assignment assignment
	read       chan<- backfilled
	seen       []int64   // as in the checkpoint
	since      time.Time // every notice that was written before has been dealt with
}

// look hands the loop the range of each new notice of the network, or of one that it uses.
func (w *noticeWatcher) look(ctx context.Context) error {
	now := time.Now()
	notices, err := notice.Read(ctx, w.db, w.since, now.Add(clockSlack))
	if err != nil {
		return err
	}
	for _, n := range notices {
		c := w.network.config.Load()
		isUsed := slices.ContainsFunc(c.Used, func(u config.Used) bool { return u.Settings.Name == n.Network })
		if n.Network != c.Settings.Name && !isUsed || slices.Contains(w.seen, n.Written.UnixNano()) {
			continue
		}
		b := backfilled{Notice: n, readFor: w.assignment.share(*c).Network, dealt: make(chan bool, 1)}
		b.history, err = storedRange(ctx, w.db, b.readFor, n.From, n.To)
		if err != nil && ctx.Err() == nil {
			w.network.Status.Raise(status.AwaitingBackfill, err.Error())
			w.network.Log.Warn("what a backfill has added cannot be read; trying again", "error", err)
		}
		if err != nil {
			return err
		}
		select {
		case w.read <- b:
		case <-ctx.Done():
			return nil
		}
		if !<-b.dealt {
			return nil
		}
		w.seen = append(w.seen, n.Written.UnixNano())
	}
	w.network.Status.Clear(status.AwaitingBackfill)
	w.since = now.Add(-clockSlack)
	return nil
}

// storedRange returns an engine whose first history is what a network and those that it uses have measured in a range.
func storedRange(ctx context.Context, db *storage.InfluxDB, c config.Network, from, to time.Time) (e *engine.Engine, failure error) {
	s := c.Settings
	end := s.Grid.Index(to)
	first := max(s.Grid.Index(from), end-int64(s.HistorySteps)) - 1 // a counter's gain needs the step before
	measured := func(n config.Network, measurements ...string) iter.Seq[sensor.Reading] {
		return func(yield func(sensor.Reading) bool) {
			length := int64(max(cellsPerQuery/len(n.Sensors), 1))
			for step := first; step < end && failure == nil; step += length {
				var page []sensor.Reading
				page, failure = measuredPage(ctx, db, measurements, s.Grid.Start(step), s.Grid.Start(min(step+length, end)))
				for _, r := range page {
					if !yield(r) {
						return
					}
				}
			}
		}
	}
	all := []iter.Seq[sensor.Reading]{measured(c, s.Name, s.Name+engine.ExcludedSuffix, s.Name+engine.AsideSuffix)}
	for _, used := range c.Used {
		all = append(all, used.Inputs(measured(used.Network, used.Settings.Name)))
	}
	e = engine.New(s, c.Sensors, func(yield func(sensor.Reading) bool) {
		for _, readings := range all {
			for r := range readings {
				if !yield(r) {
					return
				}
			}
		}
	})
	return e, failure
}

// measuredPage returns the measured points of a range in time order, each from the first of the measurements that has it.
func measuredPage(ctx context.Context, db *storage.InfluxDB, measurements []string, from, to time.Time) (page []sensor.Reading, err error) {
	taken := map[sensor.Reading]bool{} // without their values
	for _, name := range measurements {
		points, err := db.Read(ctx, storage.Selection{Measurement: name, Tag: "sensor", Field: "value", Measured: true}, from, to)
		if err != nil {
			return nil, err
		}
		for _, p := range points {
			if place := (sensor.Reading{Sensor: p.Sensor, Time: p.Time}); !taken[place] {
				taken[place], page = true, append(page, sensor.Reading{Sensor: p.Sensor, Time: p.Time, Value: p.Value})
			}
		}
	}
	slices.SortStableFunc(page, func(a, b sensor.Reading) int { return a.Time.Compare(b.Time) })
	return page, nil
}

// takeBackfill adds readings that are waiting to the history. Like a reload, that happens between two checkpoints of one
// place in the stream, so that a replay after a crash writes the points that were written before it.
func (l *loop) takeBackfill(ctx context.Context) error {
	var b backfilled
	select {
	case b = <-l.backfills.read:
		defer close(b.dealt)
	default:
		return nil
	}
	if !b.suits(l.share.Network) {
		return nil
	}
	if err := l.checkpoint(ctx); err != nil {
		return err
	}
	if l.checkpoints.changed {
		l.network.Status.Raise(status.AwaitingBackfill, "no checkpoint can be saved")
		return nil
	}
	saved, now := &l.backfills.saved, time.Now().UTC()
	saved.Seen = slices.DeleteFunc(saved.Seen, func(written int64) bool { return now.Sub(time.Unix(0, written)) > noticeLife+clockSlack })
	saved.Seen = append(saved.Seen, b.Written.UnixNano())
	added := l.driver.Learn(b.history)
	if added > 0 {
		saved.Learnt, saved.From, saved.To, saved.Readings = now, b.From, b.To, added
	}
	if err := l.checkpoint(ctx); err != nil {
		return err
	}
	b.dealt <- true

	l.network.Backfilled.Add(float64(added))
	l.network.Status.SetBackfill(l.backfills.status())
	switch log := l.network.Log.With("series", b.Network, "from", b.From, "to", b.To); {
	case added > 0:
		log.Info("learnt from a backfill; each model is fitted again when it is next needed", "readings", added)
	case l.driver.HistoryIsFixed():
		log.Warn("a backfill is not learnt from, since retrain_every is off")
	default:
		log.Info("a backfill has no reading that the history lacks and has room for")
	}
	return nil
}
