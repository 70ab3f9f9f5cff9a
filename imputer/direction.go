package imputer

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"ekmcd/imputer/internal/circular"
	"ekmcd/imputer/internal/fault"
	"ekmcd/imputer/internal/series"
	"ekmcd/internal/angle"
	"ekmcd/internal/stats"
)

// A direction is estimated as a vector, whose sine and cosine parts are two continuous quantities. So
// a direction's Survey, Model, Field and Monitor each hold one of their own type for each part.

// A directionSurvey has two pairs of surveys. Faults are sought in vectors of length 1, where a stuck vane
// repeats itself. Estimates are made from vectors that grow with the speed, without those faults.
type directionSurvey struct {
	checks          [2]*Survey // nil if faults are not sought
	parts           [2]*Survey
	history, recent circular.Splitter
}

// part returns the network of a sine or a cosine.
func (n Network) part(screen bool) Network {
	n.Kind, n.Others, n.Screen, n.Method.Levels = Continuous, nil, screen, nil
	if screen {
		n.Method = Method{Name: "idw"} // which has the least to learn
	}
	return n
}

// survey returns the Survey of a direction, which counts and distrusts readings as its parts do.
func (d *directionSurvey) survey(n Network, speed circular.Speed) *Survey {
	d.history.Speed, d.recent.Speed = speed, speed
	return &Survey{network: n, survey: d.parts[0].survey, direction: d}
}

// newDirectionSurvey renews a previous survey, which may be nil.
func newDirectionSurvey(ctx context.Context, n Network, h History, absent []bool, previous *Survey) (_ *Survey, err error) {
	d, speed := &directionSurvey{}, circular.FindSpeed(series.History(h), n.spatial().Others, len(n.Sites))
	earlier := &directionSurvey{}
	if previous != nil {
		earlier = previous.direction
	}
	if old := earlier.history.Speed; old.Typical > 0 && speed.Typical > 0 && old.Other == speed.Other {
		speed = old // so that the models in service can be compared with new ones
	}
	distrusted := make([]series.Spans, len(n.Sites))
	if n.Screen {
		for p, part := range new(circular.Splitter).Split(series.History(h)) {
			d.checks[p], err = earlier.checks[p].successor(ctx, n.part(true), History(part), absent)
			if err != nil {
				return nil, err
			}
			for sensor := range distrusted {
				distrusted[sensor] = distrusted[sensor].Union(d.checks[p].profile(sensor).Distrusted)
			}
		}
	}
	d.history.Speed = speed
	for p, part := range d.history.Split(series.History(h)) {
		d.parts[p], err = earlier.parts[p].successor(ctx, n.part(false), History(circular.Without(part, distrusted)), absent)
		if err != nil {
			return nil, err
		}
		for sensor, count := range series.History(h).Count(len(n.Sites)) {
			profile := &d.parts[p].survey.Profiles[sensor]
			profile.Readings, profile.Distrusted = int(count), distrusted[sensor]
		}
	}
	return d.survey(n, speed), nil
}

// successor renews a survey, or makes a new one if s is nil.
func (s *Survey) successor(ctx context.Context, n Network, h History, absent []bool) (*Survey, error) {
	if s == nil {
		return NewSurvey(ctx, n, h, absent)
	}
	return s.Renew(ctx, h, absent)
}

type directionModel struct {
	parts [2]*Model
	speed circular.Speed
}

// brief returns the brief for one part. An incumbent that was weighted otherwise is of no use.
func (d *directionSurvey) brief(b Brief, p int) Brief {
	incumbent := b.Incumbent
	b.Incumbent = nil
	if incumbent != nil && incumbent.direction.speed == d.history.Speed {
		b.Incumbent = incumbent.direction.parts[p]
	}
	return b
}

func (d *directionSurvey) fit(h History, b Brief) *Model {
	m := &directionModel{speed: d.history.Speed}
	for p, part := range d.history.Split(series.History(h)) {
		m.parts[p] = d.parts[p].Fit(History(part), d.brief(b, p))
		if m.parts[p] == nil {
			return nil
		}
	}
	return &Model{direction: m}
}

// review reviews each part by itself.
func (d *directionSurvey) review(h History, b Brief, since int64) (*Model, Verdict) {
	if d.brief(b, 0).Incumbent == nil {
		if m := d.fit(h, b); m != nil {
			return m, Replaced
		}
		return b.Incumbent, Current
	}
	m, verdicts := &directionModel{speed: d.history.Speed}, [2]Verdict{}
	for p, part := range d.history.Split(series.History(h)) {
		m.parts[p], verdicts[p] = d.parts[p].Review(History(part), d.brief(b, p), since)
	}
	if verdict := max(verdicts[0], verdicts[1]); verdict != Replaced {
		return b.Incumbent, verdict
	}
	return &Model{direction: m}, Replaced
}

// estimate converts only the model's own sensors, at the steps within its reach.
func (d *directionModel) estimate(recent History, first, last int64, early int, level float64) []Estimate {
	var parts [2][]Estimate
	for p, part := range d.parts {
		m := *part.model
		reach := int64(Reach + m.Core.Lag)
		near := circular.Pick(series.History(recent).Between(first-reach, last+reach), d.speed, m.Sensors)[p]
		m.Sensors = stats.UpTo(len(m.Sensors))
		for _, e := range m.Estimate(near, first, last, early, level) {
			parts[p] = append(parts[p], Estimate(e))
		}
	}
	for i, sine := range parts[0] {
		parts[0][i] = joinParts(sine, parts[1][i], level)
	}
	return parts[0]
}

func joinParts(sine, cosine Estimate, level float64) Estimate {
	band := func(e Estimate) circular.Band { return circular.Band{Value: e.Value, Lower: e.Lower, Upper: e.Upper} }
	b := circular.Join(band(sine), band(cosine), level)
	return Estimate{Value: b.Value, Lower: b.Lower, Upper: b.Upper, Method: sine.Method}
}

// report takes the parts' errors as that of a vector of length 1, across its direction.
func (d *directionModel) report(level float64) Report {
	r, cosine := d.parts[0].Report(level), d.parts[1].Report(level)
	r.Error, r.Coverage = angle.FromRadians(math.Hypot(r.Error, cosine.Error)/math.Sqrt2), (r.Coverage+cosine.Coverage)/2
	return r
}

// joinInputs returns the inputs of either part, with the mean of their shares.
func joinInputs[Part interface{ *Model | *Field }](parts [2]Part, inputs func(Part) ([]int, []float64)) (sensors []int, shares []float64) {
	joined := map[int]float64{}
	for _, part := range parts {
		sensors, shares := inputs(part)
		for j, sensor := range sensors {
			joined[sensor] += shares[j] / 2
		}
	}
	sensors = slices.Sorted(maps.Keys(joined))
	for _, sensor := range sensors {
		shares = append(shares, joined[sensor])
	}
	return sensors, shares
}

// directionFields returns the fields of the two parts, which are made when they are first needed.
func directionFields(n Network, s *Survey, recent History) func() [2]*Field {
	return sync.OnceValue(func() (fields [2]*Field) {
		d := &directionSurvey{}
		if s != nil {
			d = s.direction
		}
		for p, part := range d.recent.Split(series.History(recent)) {
			fields[p] = NewField(n.part(false), d.parts[p], History(part))
		}
		return fields
	})
}

func (m *Monitor) screensDirections(s *Survey) bool {
	return s == nil && m.Kind == Direction || s != nil && s.direction != nil
}

// screenDirections finds a reading faulty if either part is, or if it is no direction.
func (m *Monitor) screenDirections(s *Survey, values []float64) (faults []Fault) {
	readings := make([]int, len(values))
	if m.parts == nil {
		m.parts = new([2]Monitor)
	}
	for p := range m.parts {
		if s == nil || s.direction.checks[p] == nil {
			continue
		}
		part := make([]float64, len(values))
		for sensor, v := range values {
			part[sensor] = circular.Parts(v)[p]
		}
		for _, f := range m.parts[p].Screen(s.direction.checks[p], part) {
			readings[f.Sensor] = max(readings[f.Sensor], f.Readings)
		}
	}
	m.states = make(fault.Monitor, len(values)) // it only says who is suspect
	for sensor, v := range values {
		if stats.Known(v) && !angle.Valid(v) {
			readings[sensor], m.states[sensor].Absurd = 1, true
		}
		m.states[sensor].Suspect = readings[sensor] > 0 || m.parts[0].Suspect(sensor) || m.parts[1].Suspect(sensor)
		if readings[sensor] > 0 {
			faults = append(faults, Fault{sensor, readings[sensor]})
		}
	}
	return faults
}

func (m *Monitor) screenLateDirection(s *Survey, sensor int, value func(sensor int) float64) bool {
	faulty := func(p int) bool {
		return s != nil && s.direction.checks[p] != nil && m.parts != nil &&
			m.parts[p].ScreenLate(s.direction.checks[p], sensor, func(j int) float64 { return circular.Parts(value(j))[p] })
	}
	return !angle.Valid(value(sensor)) || faulty(0) || faulty(1)
}
