package payload

import (
	"fmt"
	"strings"

	"ekmcd/internal/input/valuetext"
)

// checkUnits refuses a reading that is not in the first unit of its sensor, or in the first common unit of the
// network. Only common units are compared between sensors, since "unit" may also name a device.
func (c *comparison) checkUnits() {
	if len(c.labels) == 0 || c.Values.Unit != "" { // each record has been compared with a chosen unit
		return
	}
	c.keepFirstUnit(func(_ *memory, unit string) *memory {
		if unit == c.network.unit || !c.Values.IsUnit(unit) {
			return nil
		}
		return &c.network
	})
	// This comes second, so that a sensor is not held to a unit that the network has refused.
	c.keepFirstUnit(func(s *memory, _ string) *memory { return s })
}

// keepFirstUnit compares each unit with that of the memory that choose returns for it, if any.
// If the first message with a unit has two, nothing says which is right, so both are refused.
func (c *comparison) keepFirstUnit(choose func(ofSensor *memory, unit string) *memory) {
	each := func(visit func(label, *memory)) {
		for _, l := range c.labels {
			if s := c.memoryOf(l.reading); s != nil && l.kind == unitKey {
				if chosen := choose(s, l.value); chosen != nil {
					visit(l, chosen)
				}
			}
		}
	}
	first, second := map[*memory]string{}, map[*memory]string{}
	each(func(l label, s *memory) {
		switch {
		case s.unit != "":
		case first[s] == "":
			first[s] = l.value
		case !valuetext.SameUnit(l.value, first[s]):
			second[s] = l.value
		}
	})
	each(func(l label, s *memory) {
		if s.unit == "" && second[s] == "" {
			s.unit = strings.Clone(l.value)
		}
		a, b := s.unit, l.value
		if second[s] != "" {
			a, b = first[s], second[s]
		}
		if !valuetext.SameUnit(a, b) {
			c.refuseReading(l.reading, OtherUnit, fmt.Sprintf("the readings are in both %.40q and %.40q; choose one with unit, or one quantity with where", a, b))
		}
	})
}
