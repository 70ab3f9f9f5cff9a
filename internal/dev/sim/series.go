package sim

import (
	"bytes"
	"encoding/csv"
	"iter"
	"math"
	"slices"
	"strconv"
	"time"

	"ekmcd/internal/sensor"
)

// A Row is one step. It has a value for each sensor, NaN for a dark one.
type Row struct {
	Time   time.Time
	Values []float64
}

// A Series is a run of steps.
type Series struct {
	Sensors []sensor.Sensor
	Rows    []Row
}

// Split returns the first steps and the rest.
func (s Series) Split(steps int) (Series, Series) {
	return Series{s.Sensors, s.Rows[:steps]}, Series{s.Sensors, s.Rows[steps:]}
}

// Fail returns a series in which a sensor is dark from one row up to another.
func (s Series) Fail(sensor, from, to int) Series {
	s.Rows = slices.Clone(s.Rows)
	for i := from; i < to; i++ {
		s.Rows[i].Values = slices.Clone(s.Rows[i].Values)
		s.Rows[i].Values[sensor] = math.NaN()
	}
	return s
}

// Values returns the readings of one sensor, without its gaps.
func (s Series) Values(sensor int) (values []float64) {
	for _, row := range s.Rows {
		if v := row.Values[sensor]; !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

// Readings yields what the sensors send, in time order.
func (s Series) Readings() iter.Seq[sensor.Reading] {
	return func(yield func(sensor.Reading) bool) {
		for _, row := range s.Rows {
			for i, v := range row.Values {
				if !math.IsNaN(v) && !yield(sensor.Reading{Sensor: s.Sensors[i].ID, Time: row.Time, Value: v}) {
					return
				}
			}
		}
	}
}

// SensorsCSV returns the list of sensors, which must lie on a plane.
func (s Series) SensorsCSV() []byte {
	records := [][]string{{"id", "x", "y", "hidden"}}
	for _, sensor := range s.Sensors {
		records = append(records, []string{sensor.ID, cell(sensor.X), cell(sensor.Y), strconv.FormatBool(sensor.Hidden)})
	}
	return encode(records)
}

// CSV returns the series as a wide table.
func (s Series) CSV() []byte {
	records := [][]string{{"time"}}
	for _, sensor := range s.Sensors {
		records[0] = append(records[0], sensor.ID)
	}
	for _, row := range s.Rows {
		record := []string{row.Time.Format(time.RFC3339Nano)}
		for _, v := range row.Values {
			record = append(record, cell(v))
		}
		records = append(records, record)
	}
	return encode(records)
}

func cell(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

func encode(records [][]string) []byte {
	var b bytes.Buffer
	_ = csv.NewWriter(&b).WriteAll(records) // a buffer takes everything
	return b.Bytes()
}
