package pipeline

import (
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// checkHistories reads the history files of networks that have no checkpoint, logs their warnings, and returns them by network.
// It is called before the daemon says that it is ready, so that a bad file makes the start fail.
func checkHistories(log *slog.Logger, networks []config.Network) (map[string]*table.Table, error) {
	var all config.Problems
	files := map[string]*table.Table{}
	for _, n := range networks {
		file, warnings, problems := n.ReadHistory()
		files[n.Settings.Name] = file
		logWarnings(log, warnings)
		all = append(all, problems...)
	}
	if all != nil {
		return nil, all
	}
	return files, nil
}

// historyFile returns the file that was read at the start, and lets go of it. Without one, it reads the file now.
func (l *loop) historyFile() (*table.Table, config.Problems) {
	if file := l.network.history.Swap(nil); file != nil {
		return file, nil
	}
	file, _, problems := l.share.ReadHistory()
	return file, problems
}

// newEngine starts an engine on its first history: the configured file, else InfluxDB, else none.
func (l *loop) newEngine(ctx context.Context) (*engine.Engine, error) {
	c, log := l.share.Network, l.network.Log
	s := c.Settings
	switch file, problems := l.historyFile(); {
	case problems != nil:
		return nil, problems
	case file != nil:
		log.Info("first history read", "from", c.History)
		defer debug.FreeOSMemory() // the table is several times the size of the history
		return engine.New(s, c.Sensors, file.Readings()), nil
	case l.daemon.influx == nil:
		log.Info("no first history; learning while running")
		return engine.New(s, c.Sensors, nil), nil
	}
	return l.awaitStoredHistory(ctx)
}

// awaitStoredHistory starts an engine on what InfluxDB holds, or on nothing if that takes writes and refuses
// the queries. After any other failure it tries again, since a network reads its first history only once.
func (l *loop) awaitStoredHistory(ctx context.Context) (e *engine.Engine, err error) {
	db, log, tracker := l.daemon.influx, l.network.Log, l.network.Status
	tracker.Raise(status.AwaitingHistory, "it is being read from InfluxDB")
	defer tracker.Clear(status.AwaitingHistory)
	err = l.retrier.Do(ctx, "reading a first history", func(ctx context.Context) error {
		var readings int
		refused, err := db.TryReading(ctx, func() (err error) {
			e, readings, err = storedHistory(ctx, db, l.share.Network)
			return err
		})
		switch {
		case refused:
			log.Warn("no first history; learning while running", "error", err)
			tracker.Raise(status.NoHistory, err.Error())
			e = engine.New(l.share.Settings, l.share.Sensors, nil)
		case err != nil:
			tracker.Raise(status.AwaitingHistory, err.Error())
			return err
		default:
			log.Info("first history read", "from", "InfluxDB", "readings", readings)
			l.writer.Protection.Readable = true
		}
		return nil
	})
	return e, err
}

// storedHistory makes one attempt to start an engine on what InfluxDB holds.
func storedHistory(ctx context.Context, db *storage.InfluxDB, c config.Network) (e *engine.Engine, readings int, failure error) {
	s := c.Settings
	e = engine.New(s, c.Sensors, func(yield func(sensor.Reading) bool) {
		// What hidden sensors report is stored aside, and trains their models. But if the series has a
		// reading at the same step, the one aside is only a part of it, unless the series is never rewritten.
		newest := map[string]time.Time{}
		for p, err := range db.Measured(ctx, s.Grid, s.HistorySteps, s.Name, s.Name+engine.ExcludedSuffix, s.Name+engine.AsideSuffix) {
			failure = err
			if err == nil && s.Rewrite && newest[p.Sensor].Equal(p.Time) { // InfluxDB sorts by measurement, so the series came first
				continue
			}
			newest[p.Sensor] = p.Time
			if err != nil || !yield(sensor.Reading{Sensor: p.Sensor, Time: p.Time, Value: p.Value, Whole: true}) {
				return
			}
			readings++
		}
	})
	return e, readings, failure
}
