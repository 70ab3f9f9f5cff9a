package payload

import (
	"fmt"
	"maps"
	"slices"

	"ekmcd/internal/stateformat"
)

// selection describes the options that choose the readings. What a feed remembers holds only while they stay the same.
func (o *Options) selection() string {
	return fmt.Sprintf("%s %d %q %q %q %q %q %q %q", o.Format, o.SensorToken, o.SensorPath, o.ValuePath, o.RecordsPath, o.Where, o.Subjects,
		o.IgnoreKeys, o.Values.Unit)
}

// Save returns what the feed remembers.
func (f *Feed) Save() stateformat.FeedMemoryV1 {
	saved := stateformat.FeedMemoryV1{Selection: f.decoder.options.selection(), Flag: f.flag, Network: f.network.save("")}
	for _, id := range slices.Sorted(maps.Keys(f.sensors)) {
		if s := f.sensors[id]; s.values.known || s.unit != "" || len(s.quantities) > 0 {
			saved.Sensors = append(saved.Sensors, s.save(id))
		}
	}
	return saved
}

// Restore gives a new feed what another remembered of its sensors, unless that one chose its readings differently.
func (f *Feed) Restore(saved stateformat.FeedMemoryV1) {
	if saved.Selection != f.decoder.options.selection() {
		return
	}
	f.flag = saved.Flag
	f.network.restore(saved.Network)
	for _, s := range saved.Sensors {
		if listed := f.sensors[s.Sensor]; listed != nil {
			listed.restore(s)
		}
	}
}

func (s *memory) save(id string) stateformat.ReadingsMemoryV1 {
	saved := stateformat.ReadingsMemoryV1{Sensor: id, Unit: s.unit, HasRange: s.values.known, Low: s.values.low, High: s.values.high}
	for _, q := range s.quantities {
		saved.Quantities = append(saved.Quantities, stateformat.QuantityMemoryV1{Key: q.key, Last: q.last, Other: q.other, LastAt: q.lastAt, OtherAt: q.otherAt})
	}
	return saved
}

func (s *memory) restore(saved stateformat.ReadingsMemoryV1) {
	s.unit, s.values = saved.Unit, valueRange{saved.Low, saved.High, saved.HasRange}
	for _, q := range saved.Quantities {
		s.quantities = append(s.quantities, quantity{q.Key, q.Last, q.Other, q.LastAt, q.OtherAt})
	}
}
