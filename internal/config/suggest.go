package config

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"ekmcd/internal/angle"
	"ekmcd/internal/input/table"
	"ekmcd/internal/sensor"
)

// A wrong suggestion does more harm than none, so each of these is set where the evidence is plain.
const (
	minSuggestReadings = 48  // two days of hours: in less, a temperature may only rise
	risesPerReset      = 25  // a meter is seldom reset, and anything else falls about as often as it rises
	minZeroShare       = 0.6 // above the half of all hours in which sunlight is zero
	wrapJump           = 270 // degrees between two readings, from one side of north to the other
	minWraps           = 5   // more than a few spikes would give
	readingsPerWrap    = 200 // and in a long history, at least one in so many readings
)

// suggest notes the keys that the network's files call for, unless they are set. The history may be nil.
func (c *Config) suggest(s *section, n *Network, history *table.Table) {
	if history != nil && !s.has("kind") {
		if cause := suggestKind(history.Readings()); cause != "" {
			c.Suggestions = append(c.Suggestions, Problem{s.file, s.place("kind"), cause})
		}
	}
	if s.has("attributes") || n.Sensors == nil {
		return
	}
	var path string
	set(s, "sensors", &path, s.path)
	if column := table.HeightColumn(path, n.Table); column != "" {
		p := Problem{s.file, s.place("attributes"),
			fmt.Sprintf("the sensor list's column %q is not used; if height matters, set attributes = [%[1]q]", column)}
		if s.inherited["sensors"] {
			p.Key = defaultsPrefix + "attributes"
		}
		if !slices.Contains(c.Suggestions, p) {
			c.Suggestions = append(c.Suggestions, p)
		}
	}
}

// suggestKind says which kind some readings in time order plainly are, and why, or returns "".
func suggestKind(readings iter.Seq[sensor.Reading]) string {
	var all, zeros, rises, falls, wraps int
	least, greatest, last := math.Inf(1), math.Inf(-1), map[string]float64{}
	for r := range readings {
		all, least, greatest = all+1, min(least, r.Value), max(greatest, r.Value)
		if r.Value == 0 {
			zeros++
		}
		if before, ok := last[r.Sensor]; ok {
			if r.Value > before {
				rises++
			} else if r.Value < before {
				falls++
			}
			if math.Abs(r.Value-before) >= wrapJump {
				wraps++
			}
		}
		last[r.Sensor] = r.Value
	}
	switch {
	case all < minSuggestReadings*len(last) || least < 0 || greatest <= 0:
		return ""
	case rises >= risesPerReset*(falls+1):
		return `its history hardly ever decreases; if it is a meter's running total, set kind = "counter"`
	case float64(zeros) >= minZeroShare*float64(all):
		return fmt.Sprintf(`%d%% of its history is zero; if it is an amount in each step, such as rain, set kind = "amount"`, 100*zeros/all)
	case greatest <= angle.Circle && wraps >= max(minWraps, all/readingsPerWrap):
		return `its history wraps from 360 to 0; if it is an angle, set kind = "direction"`
	}
	return ""
}
