package imputer

import "sort"

// A Report says what a model was fitted on, and how it did on the latest steps before it had seen them.
type Report struct {
	Steps    int
	Through  int64   // the last of them
	Error    float64 // mean absolute, without the target's own readings
	Coverage float64 // of its intervals
}

// Report takes the level of the intervals.
func (m *Model) Report(level float64) Report {
	return Report{m.m.Columns, m.m.Through, m.m.Error, m.m.Audit.coverage(level)}
}

// Inputs returns the sensors that the model estimates from, and the share of each in its linear trend.
func (m *Model) Inputs() (sensors []int, shares []float64) {
	return append([]int(nil), m.m.Sensors[1:]...), m.m.Core.relevance()
}

// An audit tries intervals on trials that had no part in them: they are calibrated on the earlier
// half of a rehearsal, and these are the scaled errors of each half.
type audit struct{ Earlier, Later errorSample }

func newAudit(trials []trial, b blend) audit {
	s := fitSpread(trials[:len(trials)/2], b)
	return audit{s.Errors, s.errorsOf(trials[len(trials)/2:], b)}
}

func (a audit) coverage(level float64) float64 {
	low, high := a.Earlier.bounds(level)
	from := sort.SearchFloat64s(a.Later, low)
	to := sort.Search(len(a.Later), func(i int) bool { return a.Later[i] > high })
	return float64(to-from) / float64(max(len(a.Later), 1))
}
