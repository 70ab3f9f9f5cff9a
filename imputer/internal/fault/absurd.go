package fault

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/stats"
)

// A value that is absurd for the network, such as −9999 among temperatures, would spoil whatever is computed
// from it, the checks included. So it is found first, by the network's range alone.

const (
	absurdWidths = 10   // of the range, beyond its end. Weather does not get there, and smoke only at several sensors
	eventWidths  = 100  // the same, for a value that only some neighbours share. Smoke stays below it, and a reading in thousandths does not
	firstWidths  = 1000 // the same, when one step is all that is known of the range
	minDistinct  = 5    // values that it takes to tell a range from them
	// A range counts as at least this share of its magnitude wide, since a short history may not have varied yet.
	minWidthShare = 0.1
	rangeSample   = 151 // steps, and sensors, from which the range of a history is taken
	// A sensor really is beyond the range if most of its last readings are, with a quarter as many distinct values.
	lastReadings = 48
)

// Limits are the range of a network's ordinary values. The zero value says that nothing is known.
type Limits struct {
	Low, High float64
	widths    float64 // how far beyond them a value is absurd; 0 if only error codes are
	known     bool
}

// limitsOf returns the quartiles of the distinct values, each moved out by their distance. Repeated
// values count once, so that neither an error code nor a dry spell can be most of them.
func limitsOf(values []float64, widths float64) Limits {
	values = slices.DeleteFunc(values, func(v float64) bool { return !stats.Known(v) })
	slices.Sort(values)
	values = slices.DeleteFunc(slices.Compact(values), LooksLikeCode)
	if len(values) == 0 {
		return Limits{}
	}
	if len(values) < minDistinct {
		return Limits{values[0], values[len(values)-1], 0, true}
	}
	low, high := values[len(values)/4], values[len(values)-1-len(values)/4]
	l := Limits{low - (high - low), high + (high - low), widths, true}
	if values[0] >= 0 {
		l.Low = max(l.Low, 0)
	}
	return l
}

// negativeCodes are those of one-wire probes (−127), of data loggers (−6999, −7999) and of weather archives.
var negativeCodes = []float64{-127, -6999, -7999, -777, -7777, -888, -8888}

// LooksLikeCode reports whether a value is one that devices send in place of a reading: a run of nines
// such as −99 or 999.9, the end of a 16-bit integer with any decimal point, or one of negativeCodes.
func LooksLikeCode(v float64) bool {
	const negativeFrom, positiveFrom, smallest16Bit = -99, 999, 327
	if !(v <= negativeFrom || v >= smallest16Bit) {
		return false
	}
	digits := strings.Replace(strconv.FormatFloat(math.Abs(v), 'f', -1, 32), ".", "", 1)
	nines := strings.Trim(digits, "9") == "" && (v < 0 || v >= positiveFrom)
	return nines || slices.Contains(negativeCodes, v) || slices.Contains([]string{"32767", "32768", "65535"}, digits)
}

// excess returns how many widths a value is beyond the range; at most 0 for one within it.
func (l Limits) excess(v float64) float64 {
	return max(l.Low-v, v-l.High) / max(l.High-l.Low, minWidthShare*max(-l.Low, l.High), 1e-30)
}

func (l Limits) far(v float64) bool { return l.widths > 0 && l.excess(v) > l.widths }

// isCode reports whether a value is an error code, given the values of the other sensors at its step.
// It is not if they are near it, as when the air pressure falls through 999.
func (l Limits) isCode(v float64, sensors int, value func(sensor int) float64) bool {
	if l.known && !(v < l.Low || v > l.High) || !LooksLikeCode(v) {
		return false
	}
	for sensor := range sensors {
		if other := value(sensor); stats.Known(other) && !l.far(other) && !LooksLikeCode(other) {
			if !l.known {
				l.Low, l.High, l.known = other, other, true
			}
			l.Low, l.High = min(l.Low, other), max(l.High, other)
		}
	}
	if !l.known {
		const neverMeasured = 9999 // 999 may be a pressure
		return v < 0 || v >= neverMeasured
	}
	return l.excess(v) > 1 || v < 0 && l.Low >= 0
}

// SetLimits takes them from the checks, whose ranges have neither absurd values nor spikes.
func (s *Screening) SetLimits() {
	l := Limits{Low: math.Inf(1), High: math.Inf(-1)}
	for i := range s.Profiles {
		if c := &s.Profiles[i].Check; c.Size > 0 {
			l.Low, l.High, l.known = min(l.Low, c.Low), max(l.High, c.High), true
		}
	}
	if l.High > l.Low {
		l.widths = widthsFor(s.amount, l.Low)
	}
	s.limits = l
}

// limitsAt returns the screening's limits or, if it has none, those of some of the values at one step.
func (s *Screening) limitsAt(sensors int, value func(sensor int) float64) Limits {
	if s.limits.known {
		return s.limits
	}
	var values []float64
	for sensor := 0; sensor < sensors; sensor += 1 + sensors/rangeSample {
		values = append(values, value(sensor))
	}
	return limitsOf(values, firstWidths)
}

// absurd reports whether a sensor's value is, given those of the others at its step.
// One far above the range is not if some neighbours share it, as in smoke.
// One far below, or beyond eventWidths, is not if most do, as at the first sunrise after a history of one night.
func (s *Screening) absurd(l Limits, sensor, sensors int, value func(sensor int) float64) bool {
	v := value(sensor)
	if l.isCode(v, sensors, value) {
		return true
	}
	if !l.far(v) {
		return false
	}
	c := &s.Profile(sensor).Check
	values := c.gather(value)
	if c.Size == 0 || !c.shared(&values, 0) {
		return true
	}
	needsMost := v < l.Low || l.excess(v) > eventWidths
	return needsMost && c.medianZ(&values)/c.z(&values, 0) < 1.0/eventRatio
}

// WithoutAbsurd returns a history in which the absurd values are dark, and the steps of those, by sensor. It does not change h.
func WithoutAbsurd(h series.History, sensors int, amount bool) (series.History, map[int][]int64) {
	var sample []float64
	for _, v := range h.Sample(stats.Spaced(stats.UpTo(sensors), rangeSample), stats.Spaced(stats.UpTo(len(h.Rows)), rangeSample)).Values {
		sample = append(sample, float64(v))
	}
	l, found, exempt := limitsOf(sample, absurdWidths), map[int][]int64{}, map[int]bool{}
	if l.widths > 0 {
		l.widths = widthsFor(amount, l.Low)
	}
	clean, low, high := series.History{Steps: h.Steps, Rows: slices.Clone(h.Rows), Others: h.Others}, float32(l.Low), float32(l.High)
	for t, row := range h.Rows {
		for sensor, v := range row[:min(len(row), sensors)] {
			if !(v < low || v > high) {
				continue
			}
			code := l.isCode(float64(v), len(row), func(j int) float64 { return float64(row[j]) })
			if !code && l.far(float64(v)) {
				if _, asked := exempt[sensor]; !asked {
					exempt[sensor] = l.staysBeyond(h, sensor)
				}
				code = !exempt[sensor]
			}
			if code {
				if &clean.Rows[t][0] == &row[0] {
					clean.Rows[t] = slices.Clone(row)
				}
				clean.Rows[t][sensor], found[sensor] = float32(math.NaN()), append(found[sensor], h.Steps[t])
			}
		}
	}
	return clean, found
}

// staysBeyond reports whether a sensor measures something far from the others, as a large river's gauge may.
func (l Limits) staysBeyond(h series.History, sensor int) bool {
	_, values := h.Readings(sensor)
	last := values[max(len(values)-lastReadings, 0):]
	far := slices.DeleteFunc(slices.Clone(last), func(v float32) bool { return !l.far(float64(v)) })
	most := 2*len(far) > len(last)
	slices.Sort(far)
	return most && len(slices.Compact(far)) >= lastReadings/4
}

// AbsurdAmong returns the indices of the values of one series that are absurd beside the rest of it.
func AbsurdAmong(values []float64) (indices []int) {
	l := limitsOf(slices.Clone(stats.Spaced(values, rangeSample*rangeSample)), absurdWidths)
	for i, v := range values {
		if l.far(v) || l.isCode(v, 0, nil) {
			indices = append(indices, i)
		}
	}
	return indices
}
