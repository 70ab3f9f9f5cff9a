package broker

import (
	"encoding/json"
	"time"

	"ekmcd/storage"
)

type estimate struct {
	Network string    `json:"network"`
	Sensor  string    `json:"sensor"`
	Time    time.Time `json:"time"`
	Value   float64   `json:"value"`
	Lower   float64   `json:"lower"`
	Upper   float64   `json:"upper"`
	Method  string    `json:"method"`
	Levels  []float64 `json:"levels,omitempty"`
}

// SendEstimates publishes each of the points that is one, and awaits no answer.
func (b *Broker) SendEstimates(subject string, points []storage.Point) error {
	for _, p := range points {
		if !p.Imputed {
			continue
		}
		data, err := json.Marshal(estimate{p.Measurement, p.Sensor, p.Time, p.Value, p.Lower, p.Upper, p.Method, p.Levels})
		if err == nil {
			err = b.conn.Publish(subject, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
