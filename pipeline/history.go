package pipeline

import (
	"context"
	"errors"
	"runtime/debug"

	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// newEngine starts an engine on its first history: the configured file, else InfluxDB, else none.
func (n *network) newEngine(ctx context.Context) (*engine.Engine, error) {
	file, err := n.ReadHistory()
	switch {
	case err != nil:
		return nil, err
	case file != nil:
		n.log.Info("first history read", "from", n.History)
		defer debug.FreeOSMemory() // the table is several times the size of the history
		return engine.New(n.Settings, n.Sensors, file.Readings()), nil
	case n.daemon.influx == nil:
		n.log.Info("no first history; learning while running")
		return engine.New(n.Settings, n.Sensors, nil), nil
	}

	var e *engine.Engine
	err = n.retry(ctx, "reading a first history", func(ctx context.Context) (err error) {
		e, err = n.newEngineFromInfluxDB(ctx)
		if errors.As(err, new(storage.QueryError)) {
			n.log.Warn("no first history; learning while running", "error", err)
			e, err = engine.New(n.Settings, n.Sensors, nil), nil
		}
		return err
	})
	return e, err
}

func (n *network) newEngineFromInfluxDB(ctx context.Context) (*engine.Engine, error) {
	s := n.Settings
	var readings int
	var failure error
	e := engine.New(s, n.Sensors, func(yield func(sensor.Reading) bool) {
		// What hidden sensors report is stored aside, and trains their models.
		for p, err := range n.daemon.influx.Measured(ctx, s.Grid, s.HistorySteps, s.Name, s.Name+"_aside") {
			if failure = err; err != nil || !yield(sensor.Reading{Sensor: p.Sensor, Time: p.Time, Value: p.Value}) {
				return
			}
			readings++
		}
	})
	if failure != nil {
		return nil, failure
	}
	n.log.Info("first history read", "from", "InfluxDB", "readings", readings)
	return e, nil
}
