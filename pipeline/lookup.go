package pipeline

import (
	"context"
	"errors"
	"net/http"
	"time"

	"ekmcd/storage"
)

// A lookup asks InfluxDB for the measured values of a step: see [engine.Lookup]. It keeps the answers
// for one step, since a backlog often brings that step for one sensor after another.
type lookup struct {
	loop    *loop
	start   time.Time                     // of the step
	asked   time.Time                     // when
	answers map[string]map[string]float64 // by measurement and sensor
}

// answerLifetime is short, since backfill can write to the step meanwhile.
const answerLifetime = time.Second

func (k *lookup) values(ctx context.Context, measurement string, start time.Time) (map[string]float64, error) {
	if !start.Equal(k.start) || time.Since(k.asked) > answerLifetime {
		k.start, k.asked, k.answers = start, time.Now(), map[string]map[string]float64{}
	}
	if values, ok := k.answers[measurement]; ok {
		return values, nil
	}
	l := k.loop
	if err := l.writer.Flush(ctx); err != nil { // so that the answer includes the network's own points
		return nil, err
	}
	var values map[string]float64
	err := l.retrier.Do(ctx, "looking up a stored step", func(ctx context.Context) error {
		selection := storage.Selection{Measurement: measurement, Tag: "sensor", Field: "value", Measured: true}
		points, err := l.daemon.influx.Read(ctx, selection, start, start.Add(1))
		if isTemporary(err) {
			return err
		} else if err != nil {
			l.network.WarnRarely("lookup", "InfluxDB cannot be read, so a late reading may replace a value that backfill wrote", "error", err)
			return nil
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

// isTemporary reports whether a query failed because InfluxDB is unreachable or overloaded.
func isTemporary(err error) bool {
	u, ok := errors.AsType[*storage.UnavailableError](err)
	return ok && (u.Status == 0 || u.Status == http.StatusTooManyRequests || u.Status >= http.StatusInternalServerError && u.Status != http.StatusNotImplemented)
}
