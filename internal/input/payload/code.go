package payload

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"ekmcd/imputer"
	"ekmcd/internal/input/valuetext"
)

// An error code has to be found before the readings of a step are combined, which would hide it in their mean.
// Most codes can be real values too, so one counts as a code only if the readings before it were far from it.

const (
	// Everyday codes such as 99 and 255 are also counts and concentrations, which can jump. So, unless they are
	// temperatures, they must be everydayCodeFactor times the readings of the whole network.
	everydayCodeFactor = 4
	// leastFirstCode is the least positive code that is refused before there is any reading. 999 may be a pressure.
	leastFirstCode = 9999
	// rangeDecay is the share by which the ends of a range move towards each reading, so that it forgets an outlier.
	rangeDecay = 0.01
)

// A valueRange holds the recent readings. The zero value has seen none.
type valueRange struct {
	low, high float64
	known     bool
}

func (r *valueRange) add(v float64) {
	if !r.known {
		*r = valueRange{v, v, true}
	}
	// The conversions keep a processor from fusing the operations, so that every machine has the same range.
	r.low, r.high = min(v, r.low+float64(rangeDecay*(v-r.low))), max(v, r.high+float64(rangeDecay*(v-r.high)))
}

// checkCodes refuses the error codes. The message's other readings count among the recent ones.
func (c *comparison) checkCodes() {
	var codes []int
	for i, r := range c.readings {
		switch s := c.memoryOf(i); {
		case s == nil:
		case valuetext.IsCode(r.Value) && !c.mayBeReal(r.Value):
			codes = append(codes, i)
		default:
			s.values.add(r.Value)
			c.network.values.add(r.Value)
		}
	}
	for _, i := range codes {
		if v := c.readings[i].Value; c.isErrorCode(v, c.memoryOf(i)) {
			c.refuseReading(i, ErrorCode, fmt.Sprintf("%v is a usual error code, and no recent reading is near it; if it is real, set valid", v))
		}
	}
}

// mayBeReal reports whether the network's keys vouch for a value that looks like a code: valid ends on its side of
// zero, or it is an everyday number and the kind is one that jumps.
func (m *message) mayBeReal(v float64) bool {
	least, greatest := m.Rule.Valid.Ends()
	if v < 0 {
		return !math.IsInf(least, 0)
	}
	jumps := m.Rule.Kind == imputer.Amount || m.Rule.Kind == imputer.Counter || m.Rule.Kind == imputer.Direction
	return !math.IsInf(greatest, 0) || jumps && v < valuetext.LeastRareCode
}

// isErrorCode judges a sensor's value that looks like a code.
func (f *Feed) isErrorCode(v float64, s *memory) bool {
	recent := cmp.Or(s.values, f.network.values)
	inCelsius := valuetext.SameUnit(cmp.Or(s.unit, f.decoder.options.Values.Unit), "°C")
	thermometer := inCelsius || f.thermometer && s.unit == "" && f.decoder.options.Values.Unit == ""
	switch {
	case !recent.known:
		return v < 0 || v >= leastFirstCode || thermometer && (v == valuetext.ProbeReset || v >= valuetext.LeastRareCode)
	case v < 0:
		return v < valuetext.CodeFactor*recent.low
	case v < valuetext.LeastRareCode && !thermometer:
		return v > everydayCodeFactor*max(recent.high, f.network.values.high)
	}
	return v > valuetext.CodeFactor*recent.high
}

// namesTemperature reports whether the network's name or the value's path says that it is a temperature.
func namesTemperature(o *Options) bool {
	return strings.Contains(strings.ToLower(o.Network+" "+o.ValuePath), "temp")
}
