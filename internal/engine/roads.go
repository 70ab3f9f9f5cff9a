package engine

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
)

// Check returns why the method cannot serve the sensors, or nil if it can.
func (s Settings) Check(sensors []sensor.Sensor) error {
	if !s.Method.NeedsRoads() {
		return nil
	}
	if _, err := roadPositions(sensors); err != nil {
		return fmt.Errorf("%s needs positions along a road, but %w", s.Method.Name, err)
	}
	return nil
}

// roadPositions places the sensors of each road as the list says or, if it does not, along their
// straight line. Those that cannot be placed are at NaN, and the error tells of the first.
func roadPositions(sensors []sensor.Sensor) (positions []imputer.RoadPosition, err error) {
	positions = make([]imputer.RoadPosition, len(sensors))
	members := map[string][]int{}
	for i, s := range sensors {
		positions[i] = imputer.RoadPosition{Road: s.Road, Along: math.NaN()}
		members[s.Road] = append(members[s.Road], i)
	}
	for i, s := range sensors {
		if road := members[s.Road]; road[0] == i {
			err = cmp.Or(err, placeRoad(sensors, road, positions))
		}
	}
	return positions, err
}

func placeRoad(sensors []sensor.Sensor, road []int, positions []imputer.RoadPosition) (err error) {
	if s := sensors[road[0]]; len(road) == 1 { // most likely a misspelt name
		return fmt.Errorf("sensor %.60q is alone on road %.60q", s.ID, s.Road)
	}
	if slices.ContainsFunc(road, func(i int) bool { return sensors[i].HasAlong }) {
		for _, i := range road {
			if sensors[i].HasAlong {
				positions[i].Along = sensors[i].Along
			} else if err == nil {
				err = fmt.Errorf("sensor %.60q has no number in the sensor list's column along", sensors[i].ID)
			}
		}
		return err
	}
	sites := make([]imputer.Position, len(road))
	for n, i := range road {
		sites[n] = sensors[i].Position()
	}
	along, straight := imputer.AlongLine(sites)
	if !straight {
		which := "the sensors"
		if name := sensors[road[0]].Road; name != "" {
			which += fmt.Sprintf(" of road %.60q", name)
		}
		return fmt.Errorf("%s are not on a straight line; give the sensor list a column along, of metres in the direction of travel", which)
	}
	for n, i := range road {
		positions[i].Along = along[n]
	}
	return nil
}

// roads returns the place of each sensor that the engine knows. Those not in the list are on no road.
func (e *Engine) roads(listed []sensor.Sensor) []imputer.RoadPosition {
	all := slices.Repeat([]imputer.RoadPosition{{Along: math.NaN()}}, len(e.sensors))
	positions, _ := roadPositions(listed) // a sensor without a place is estimated by IDW
	for n, s := range listed {
		all[e.indices[s.ID]] = positions[n]
	}
	return all
}
