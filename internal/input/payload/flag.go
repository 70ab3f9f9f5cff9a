package payload

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ekmcd/internal/input/valuetext"
)

// badFlag returns the flag for which the record is refused, if there is one. A key that was found by its name
// may be about something else, such as the connection. So a flag that is not plainly bad counts only if it is
// at flag_column, or if accept_flags is set and the record has none of those.
func (m *message) badFlag() note {
	var unaccepted note
	var anyAccepted bool
	for i, n := range m.notes {
		if n.kind != flagKey || m.overridden(i) {
			continue
		}
		plain, listed := plainQuality(n), len(m.Values.AcceptFlags) > 0
		switch {
		case listed && m.Values.Quality(n.value) == valuetext.Good:
			anyAccepted = true
		case plain == valuetext.Bad || m.Values.FlagColumn != "" && (listed || plain == valuetext.Unknown):
			return n
		case listed && (plain == valuetext.Unknown || !strings.EqualFold(n.key, "status")):
			unaccepted = n
		}
	}
	if anyAccepted {
		return note{}
	}
	return unaccepted
}

// plainQuality is what a flag means to anyone, whatever accept_flags lists.
func plainQuality(flag note) valuetext.Quality {
	return new(valuetext.Options).QualityAt(flag.key, flag.value)
}

// unknownFlag returns a record's flag whose meaning only accept_flags can give. It passes over keys that are as
// often about the device or its radio: a status, an error, and a quality that is a number.
func (m *message) unknownFlag() note {
	if len(m.Values.AcceptFlags) > 0 {
		return note{}
	}
	for _, n := range slices.Backward(m.notes) {
		if n.kind != flagKey {
			continue
		}
		key := strings.ToLower(n.key)
		if strings.Contains(key, "status") || strings.Contains(key, "error") || plainQuality(n) != valuetext.Unknown {
			continue
		}
		if _, err := strconv.ParseFloat(n.value, 64); key != "quality" || err != nil {
			return n
		}
	}
	return note{}
}

// checkFlags refuses a reading with a flag of unknown meaning, unless the readings have had that flag from the start.
func (c *comparison) checkFlags() {
	var flags []label
	for _, l := range c.labels {
		if l.kind == flagKey && c.memoryOf(l.reading) != nil {
			flags = append(flags, l)
		}
	}
	if len(flags) == 0 && c.flag == "" {
		return
	}
	checked := 0
	for i := range c.readings {
		if c.memoryOf(i) != nil {
			checked++
		}
	}
	switch {
	case len(flags) < checked: // where some readings have no flag, any flag marks an exception
		c.flag = ""
	case c.flag == "" && !c.network.values.known && !slices.ContainsFunc(flags, func(l label) bool { return !strings.EqualFold(l.value, flags[0].value) }):
		c.flag = strings.Clone(flags[0].value)
	}
	for _, l := range flags {
		if !strings.EqualFold(l.value, c.flag) {
			c.refuseReading(l.reading, Flagged, fmt.Sprintf("%.40q is %.40q, and the flags vary; list the good ones in accept_flags", l.key, l.value))
		}
	}
}
