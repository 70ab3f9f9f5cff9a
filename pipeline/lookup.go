package pipeline

import (
	"context"
	"time"

	"ekmcd/internal/daemon/status"
	"ekmcd/storage"
)

// A lookup asks InfluxDB for the measured values of a step: see [engine.Lookup]. It keeps the answers
// for one step, since a backlog often brings that step for one sensor after another.
type lookup struct {
	loop    *loop
	start   time.Time                     // of the step
	asked   time.Time                     // when
	answers map[string]map[string]float64 // by measurement and sensor
	refused time.Time                     // when InfluxDB last refused to be read
}

const (
	answerLifetime  = time.Second // short, since backfill can write to the step meanwhile
	refusalLifetime = time.Minute // so that a backlog does not ask in vain for each of its steps
)

func (k *lookup) values(ctx context.Context, measurement string, start time.Time) (map[string]float64, error) {
	if !start.Equal(k.start) || time.Since(k.asked) > answerLifetime {
		k.start, k.asked, k.answers = start, time.Now(), map[string]map[string]float64{}
	}
	if values, ok := k.answers[measurement]; ok || time.Since(k.refused) < refusalLifetime {
		return values, nil
	}
	l := k.loop
	if err := l.writer.Flush(ctx); err != nil { // so that the answer includes the network's own points
		return nil, err
	}
	defer l.network.Status.Clear(status.WriteFailing) // no write is in progress, so only the lookup can have raised it
	var values map[string]float64
	err := l.retrier.Do(ctx, "looking up a stored step", func(ctx context.Context) error {
		selection := storage.Selection{Measurement: measurement, Tag: "sensor", Field: "value", Measured: true}
		var points []storage.Point
		refused, err := l.daemon.influx.TryReading(ctx, func() (err error) {
			points, err = l.daemon.influx.Read(ctx, selection, start, start.Add(1))
			return err
		})
		if refused {
			k.refused = time.Now()
			l.network.Status.Raise(status.Unprotected, err.Error())
			l.network.Log.Warn("InfluxDB cannot be read, so a late reading may replace a value that backfill wrote", "error", err)
			return nil
		} else if err != nil {
			l.network.Status.Raise(status.WriteFailing, "looking up a stored step: "+err.Error())
			return err
		}
		values = make(map[string]float64, len(points))
		for _, p := range points {
			values[p.Sensor] = p.Value
		}
		return nil
	})
	k.answers[measurement] = values
	return values, err
}
