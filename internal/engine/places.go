package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// ErrNoEstimate says that the recent steps have no reading to estimate a place from.
var ErrNoEstimate = errors.New("no sensor has a sound reading at or before that time")

// Places estimates places that are not in the sensor list, as the engine would estimate virtual sensors there.
// It is a snapshot: it never changes, and any goroutine may use it while the engine moves on.
type Places struct {
	settings Settings
	network  imputer.Network
	survey   *imputer.Survey
	recent   imputer.History
	newest   int64 // the newest closed step, or longAgo

	// The sensors in service and their indices, if the method needs their roads.
	listed  []sensor.Sensor
	indices []int
}

// Places returns a snapshot of the newest closed step, and of those before it. It copies no readings.
func (d *Driver) Places() *Places {
	e := d.engine
	p := &Places{settings: e.settings, network: e.network, survey: e.currentSurvey(), recent: e.recentSnapshot(), newest: longAgo}
	if e.started {
		p.newest = min(e.now, e.end)
	}
	if e.settings.Method.NeedsRoads() {
		for i := range e.sensors {
			if !e.sensors[i].retired {
				p.listed, p.indices = append(p.listed, e.sensors[i].Sensor), append(p.indices, i)
			}
		}
	}
	return p
}

// Settings returns the network's.
func (p *Places) Settings() Settings { return p.settings }

// Span returns the starts of the oldest and the newest step that can be estimated, or false if there is none yet.
func (p *Places) Span() (oldest, newest time.Time, ok bool) {
	if len(p.recent.Steps) == 0 || p.newest < p.recent.Steps[0] {
		return oldest, newest, false
	}
	return p.settings.Grid.Start(p.recent.Steps[0]), p.settings.Grid.Start(p.newest), true
}

// Owns reports whether a sensor at a place would belong to this shard.
func (p *Places) Owns(place sensor.Sensor) bool {
	return p.settings.Owns == nil || p.settings.Owns(place)
}

// CheckRoad returns why the method cannot put a place on a road, or nil if it can or has no need to.
func (p *Places) CheckRoad(place sensor.Sensor) error {
	return p.settings.Check(append(slices.Clip(p.listed), place))
}

// Estimate returns a point for each place, at the step that holds t, which must be within the span.
// The places must have as many attributes as the sensors do. For a counter, a point has what a meter
// there gains in the step, since a place has no total. Only a single place is put on a road.
func (p *Places) Estimate(ctx context.Context, places []sensor.Sensor, t time.Time) (points []storage.Point, err error) {
	if panicked := contain(func() { points, err = p.estimate(ctx, places, p.settings.Grid.Index(t)) }); panicked != nil {
		return nil, fmt.Errorf("an estimate failed; please report this: %w", panicked)
	}
	return points, err
}

func (p *Places) estimate(ctx context.Context, places []sensor.Sensor, step int64) ([]storage.Point, error) {
	// A virtual sensor's estimate is made when the lag has passed, so it has no use of later steps.
	end, _ := slices.BinarySearch(p.recent.Steps, step+int64(p.settings.Lag)+1)
	recent := imputer.History{Steps: p.recent.Steps[:end], Rows: p.recent.Rows[:end], Others: p.recent.Others}
	field, points := imputer.NewField(p.networkWith(places), p.survey, recent), make([]storage.Point, len(places))
	for n, place := range places {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		v, ok := field.Estimate(len(p.network.Sites)+n, step, p.settings.Level)
		if !ok || !finite(v) {
			return nil, ErrNoEstimate
		}
		if p.settings.Kind != imputer.Counter { // whose bounds are those of its totals
			v.Value, v.Lower, v.Upper = p.settings.bound(v.Value), p.settings.bound(v.Lower), p.settings.bound(v.Upper)
		}
		points[n] = storage.Point{
			Measurement: p.settings.Name, Sensor: place.ID, Time: p.settings.Grid.Start(step), Imputed: true, Method: v.Method,
			Value: v.Value, Lower: v.Lower, Upper: v.Upper, Expected: v.Value, Levels: p.settings.Method.Grade(v, p.settings.Level),
		}
		p.settings.boundLevels(points[n].Levels)
	}
	return points, nil
}

// networkWith returns the network with a site for each place after those of the sensors.
func (p *Places) networkWith(places []sensor.Sensor) imputer.Network {
	n := p.network
	n.Sites = slices.Concat(n.Sites, sensor.Positions(places))
	n.Attributes = slices.Concat(n.Attributes, sensor.AttributeTable(places))
	n.Roads = slices.Concat(n.Roads, slices.Repeat([]imputer.RoadPosition{{Along: math.NaN()}}, len(places)))
	if len(places) != 1 || len(p.listed) == 0 {
		return n
	}
	// A place beyond the end of a road moves the point from which all its sensors are measured.
	if positions, err := roadPositions(slices.Concat(p.listed, places)); err == nil {
		for k, i := range append(slices.Clip(p.indices), len(p.network.Sites)) {
			n.Roads[i] = positions[k]
		}
	}
	return n
}
