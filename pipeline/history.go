package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// checkHistories tries the history files of networks that have no checkpoint, and logs their warnings.
// It is called before the daemon says that it is ready, so that a bad file makes the start fail.
func checkHistories(log *slog.Logger, networks []config.Network) error {
	var all config.Problems
	for _, n := range networks {
		_, warnings, problems := n.ReadHistory()
		logWarnings(log, warnings)
		all = append(all, problems...)
	}
	if all != nil {
		return all
	}
	return nil
}

// newEngine starts an engine on its first history: the configured file, else InfluxDB, else none.
func newEngine(ctx context.Context, c config.Network, db *storage.InfluxDB, r retry.Retrier) (e *engine.Engine, err error) {
	s := c.Settings
	switch file, _, problems := c.ReadHistory(); {
	case problems != nil:
		return nil, problems
	case file != nil:
		r.Log.Info("first history read", "from", c.History)
		defer debug.FreeOSMemory() // the table is several times the size of the history
		return engine.New(s, c.Sensors, file.Readings()), nil
	case db == nil:
		r.Log.Info("no first history; learning while running")
		return engine.New(s, c.Sensors, nil), nil
	}
	err = r.Do(ctx, "reading a first history", func(ctx context.Context) (failure error) {
		var readings int
		e = engine.New(s, c.Sensors, func(yield func(sensor.Reading) bool) {
			// What hidden sensors report is stored aside, and trains their models.
			for p, err := range db.Measured(ctx, s.Grid, s.HistorySteps, s.Name, s.Name+"_aside") {
				failure = err
				if err != nil || !yield(sensor.Reading{Sensor: p.Sensor, Time: p.Time, Value: p.Value}) {
					return
				}
				readings++
			}
		})
		if errors.As(failure, new(storage.QueryError)) {
			r.Log.Warn("no first history; learning while running", "error", failure)
			e, failure = engine.New(s, c.Sensors, nil), nil
		} else if failure == nil {
			r.Log.Info("first history read", "from", "InfluxDB", "readings", readings)
		}
		return failure
	})
	return e, err
}
