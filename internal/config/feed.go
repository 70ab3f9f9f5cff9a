package config

import (
	"maps"
	"slices"

	"ekmcd/internal/input/payload"
)

// readFeed reads how messages become readings. The keys that files have too have been read.
func (n *Network) readFeed(s *section) {
	o := payload.Options{
		Format: payload.JSON, Zone: n.Table.Zone, Missing: n.Table.Missing, Rule: n.Table.Rule, Values: n.Table.Values, Where: map[string]string{},
		Network: n.Settings.Name, Subjects: n.Subjects, Step: n.Settings.Grid.Step,
	}
	oneOf(s, "format", &o.Format, payload.JSON, payload.Influx, payload.SenML, payload.Value)
	onlyFor := func(key string, formats ...payload.Format) string {
		if s.has(key) && !slices.Contains(formats, o.Format) {
			s.inapplicable(key, "does not apply to format %q", o.Format)
		}
		return key
	}
	s.preferOwn("sensor_token", "sensor_path")
	s.integer("sensor_token", &o.SensorToken, -64, 64)
	s.text(onlyFor("sensor_path", payload.JSON, payload.Influx), &o.SensorPath)
	s.text(onlyFor("value_path", payload.JSON, payload.Influx, payload.SenML), &o.ValuePath)
	s.text(onlyFor("time_path", payload.JSON), &o.TimePath)
	s.text(onlyFor("records_path", payload.JSON), &o.RecordsPath)
	s.table(onlyFor("where", payload.JSON, payload.Influx), func(s *section) { readWhere(s, "", o.Where) })
	s.boolean(onlyFor("require_time", payload.JSON, payload.Influx, payload.SenML), &o.RequireTime)
	s.duration("early", &o.Early, 0, o.Step/2)
	s.each("ignore_keys", func(key string) error {
		o.IgnoreKeys = append(o.IgnoreKeys, key)
		return nil
	})
	if o.SensorToken != 0 {
		s.exclusive("sensor_token", "sensor_path")
	}
	n.Decoder, n.Table.Where = payload.NewDecoder(o), o.Where
}

// readWhere takes tags.site = "a", which TOML makes a nested table, as the path "tags.site".
func readWhere(s *section, path string, where map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		if _, nested := s.values[key].(map[string]any); nested {
			s.table(key, func(s *section) { readWhere(s, path+key+".", where) })
			continue
		}
		s.parse(key, func(text string) error {
			where[path+key] = text
			return nil
		})
	}
}
