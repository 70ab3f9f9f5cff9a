package fault

import (
	"cmp"
	"context"
	"maps"
	"math"
	"runtime"
	"slices"

	"ekmcd/imputer/internal/series"
	"ekmcd/internal/parallel"
	"ekmcd/internal/space"
)

// MinReadings is how many a sensor needs for a check: a few for each of its neighbours.
const MinReadings = 24

// A renewal profiles so many sensors for each new step, so that its cost follows the new steps and
// not the history. It profiles at least minProfiled, so that a small network is always done afresh.
const profiledPerStep, minProfiled = 4, 100

// groupColumns is about how many sensors' histories are copied at a time: 20 MB for 10,000 steps.
const groupColumns = 500

// A Screening says which of a history to trust, and how each sensor relates to its neighbours.
type Screening struct {
	Through  int64 // the last step that it saw
	Profiles []Profile
	limits   Limits
	amount   bool
}

// A Profile is what a screening knows of one sensor.
type Profile struct {
	Readings   int          // steps with any value
	Labelled   int          // steps with a value to trust
	Distrusted series.Spans // steps that are not to be trained on
	Check      Check        // of size 0 if the history is too short

	FittedOn int   // how many readings it had when the check was fitted
	Age      int   // renewals since then
	Screened bool  // whether the check has been run over the readings
	Seen     int64 // up to this step
	State    State // and what it remembered then
}

var noProfile Profile

// Profile returns what is not to be changed. A sensor that was added later has an empty one.
func (s *Screening) Profile(sensor int) *Profile {
	if sensor >= len(s.Profiles) {
		return &noProfile
	}
	return &s.Profiles[sensor]
}

// Labelled returns at how many steps a sensor has a value to trust.
func (s *Screening) Labelled(sensor int) int { return s.Profile(sensor).Labelled }

// Distrusted returns the steps at which a sensor was faulty.
func (s *Screening) Distrusted(sensor int) series.Spans { return s.Profile(sensor).Distrusted }

// Trusted returns as much of a history as the screening has seen and trusts.
func (s *Screening) Trusted(h series.History) series.Screened {
	return series.Screened{History: h.Between(math.MinInt64, s.Through), Distrusted: s.Distrusted}
}

// Count returns the screening of a history that is not empty, before any check: it trusts every reading.
func Count(h series.History, sensors int) Screening {
	s := Screening{Through: h.Steps[len(h.Steps)-1], Profiles: make([]Profile, sensors)}
	for sensor, count := range h.Count(sensors) {
		s.Profiles[sensor].Readings, s.Profiles[sensor].Labelled = int(count), int(count)
	}
	return s
}

// A Screener completes the screening that [Count] began.
type Screener struct {
	History series.History  // without its absurd values
	Absurd  map[int][]int64 // the steps of those, by sensor
	Others  []series.Kind   // of the other quantities in the history
	Index   *space.Index    // of the sensors that have readings
	Held    bool            // whether a reading is repeated in the steps for which it stands
	Absent  []bool          // by sensor: not to be relied on as a neighbour
	Detect  bool            // whether to look for faults, or only to fit the checks
	Amount  bool            // whether the quantity is one
}

// Complete profiles the sensors of s, on all processors. If there is an earlier screening, it uses one,
// and most sensors of a large network keep their checks, which are only run over the new steps.
func (r Screener) Complete(ctx context.Context, s, earlier *Screening) error {
	var fresh, kept []int
	for sensor := range s.Profiles {
		switch readings := s.Profiles[sensor].Readings; {
		case readings < MinReadings:
		case earlier != nil && earlier.Profile(sensor).stillFits(readings, r.Detect):
			kept = append(kept, sensor)
		default:
			fresh = append(fresh, sensor)
		}
	}
	workers := runtime.GOMAXPROCS(0)
	if earlier != nil {
		workers, fresh = 1, append(fresh, r.renew(ctx, s, earlier, kept)...)
	}
	r.profileInGroups(ctx, s, fresh, workers)
	for sensor, steps := range r.Absurd {
		s.Profiles[sensor].Distrusted = s.Profiles[sensor].Distrusted.With(steps)
	}
	s.SetLimits()
	if r.Amount {
		s.SetAmount()
	}
	return ctx.Err()
}

// profileInGroups profiles some sensors. Those that are near each other share one copy of their neighbours' columns.
func (r Screener) profileInGroups(ctx context.Context, s *Screening, sensors []int, workers int) {
	wanted := make([]bool, len(s.Profiles))
	for _, sensor := range sensors {
		wanted[sensor] = true
	}
	sensors = slices.DeleteFunc(r.Index.Members(), func(sensor int) bool { return !wanted[sensor] })
	for len(sensors) > 0 && ctx.Err() == nil {
		var group [][]int // each sensor, and then its candidates
		needed := map[int]bool{}
		for ; len(sensors) > 0 && len(needed) < groupColumns; sensors = sensors[1:] {
			near := append([]int{sensors[0]}, slices.DeleteFunc(r.Index.Nearest(sensors[0], candidates), func(j int) bool { return r.Absent[j] })...)
			group = append(group, near)
			for _, sensor := range near {
				needed[sensor] = true
			}
		}
		columns := r.History.Columns(slices.Sorted(maps.Keys(needed)))
		parallel.For(len(group), workers, func(n int) {
			if ctx.Err() == nil {
				s.Profiles[group[n][0]] = r.profile(columns, group[n])
			}
		})
	}
}

// stillFits reports whether a profile will do for a sensor that now has so many readings: not half as many again.
func (p *Profile) stillFits(readings int, detect bool) bool {
	grown := 2*readings >= 3*p.FittedOn || p.FittedOn < minScreened && readings != p.FittedOn
	return p.Check.Size > 0 && !grown && p.Screened == (detect && readings >= minScreened)
}

// renew brings the earlier profiles of some sensors up to date, and returns those to profile afresh, within
// the budget: the urgent, then the oldest. The oldest get a quarter of it, or sensors that stay faulty would take all.
func (r Screener) renew(ctx context.Context, s, earlier *Screening, sensors []int) []int {
	newSteps := r.History.Between(earlier.Through+1, max(earlier.Through, s.Through)).Steps
	budget := max(minProfiled, profiledPerStep*len(newSteps))
	if len(sensors) <= budget {
		return sensors
	}
	slices.SortFunc(sensors, func(a, b int) int { return cmp.Or(earlier.Profiles[b].Age-earlier.Profiles[a].Age, a-b) })
	var first, rest []int
	for _, sensor := range sensors {
		if ctx.Err() != nil {
			return nil
		}
		p := &s.Profiles[sensor]
		p.inherit(earlier.Profile(sensor), r.History)
		oftenFaulty := p.extend(r.History, r.evidence(), earlier.Through)
		if (oftenFaulty || p.Check.lostNeighbours(r.Absent)) && 4*len(first) < 3*budget {
			first = append(first, sensor)
		} else {
			rest = append(rest, sensor)
		}
	}
	return append(first, rest...)[:budget]
}

// lostNeighbours reports whether a quarter of a check's neighbours are absent.
func (c *Check) lostNeighbours(absent []bool) bool {
	lost := 0
	for _, sensor := range c.Neighbours() {
		if absent[sensor] {
			lost++
		}
	}
	return lost > 0 && 4*lost >= c.Size-1
}

// inherit takes over an earlier profile, less the spans that have left the history.
func (p *Profile) inherit(old *Profile, h series.History) {
	readings := p.Readings
	*p = *old
	p.Readings, p.Labelled, p.Age = readings, readings, old.Age+1
	p.Distrusted = slices.DeleteFunc(slices.Clone(old.Distrusted), func(s series.Span) bool { return s.Last < h.Steps[0] })
}

// extend runs the check on from the last reading that it saw, and reports whether a quarter of the new
// ones are faulty. Of the readings that came too late for the last screening, it sees those within reach of its end.
func (p *Profile) extend(h series.History, e *Evidence, through int64) (oftenFaulty bool) {
	if !p.Screened {
		return false
	}
	sensor, readings, faults := int(p.Check.Sensors[0]), 0, 0
	from, _ := slices.BinarySearch(h.Steps, max(p.Seen, through-series.Reach)+1)
	for t := from; t < len(h.Rows); t++ {
		if !h.Has(t, sensor) {
			continue
		}
		values := p.Check.values(h.Rows[t])
		if faulty := p.Check.detectWith(e, h.Steps[t], &p.State, &values, values); faulty > 0 {
			p.distrust(h, t, faulty)
			faults += min(faulty, readings+1)
		}
		p.Seen, readings = h.Steps[t], readings+1
	}
	for _, s := range p.Distrusted {
		distrusted, _ := h.Between(s.First, s.Last).Readings(sensor)
		p.Labelled -= len(distrusted)
	}
	return faults > 0 && 4*faults >= readings
}

// distrust marks the sensor's newest readings up to row t. A stuck run may reach back into an earlier screening.
func (p *Profile) distrust(h series.History, t, readings int) {
	s, before := series.Span{First: h.Steps[t], Last: h.Steps[t]}, p.Seen // before is the step of the reading before s
	for t--; t >= 0 && readings > 1; t-- {
		if h.Has(t, int(p.Check.Sensors[0])) {
			s.First, readings = h.Steps[t], readings-1
		}
	}
	for last := len(p.Distrusted) - 1; last >= 0 && p.Distrusted[last].Last >= min(before, s.First); last-- {
		s.First, p.Distrusted = min(s.First, p.Distrusted[last].First), p.Distrusted[:last]
	}
	p.Distrusted = append(p.Distrusted, s)
}
