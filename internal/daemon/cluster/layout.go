package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"ekmcd/internal/sensor"
	"ekmcd/internal/space"
)

// A Layout cuts space into shards. Cut i separates shard i from shard i+1: it splits the shards [from, to),
// whose middle is i+1, along an axis. The first daemon stores it, so that a new sensor moves no other.
type Layout []cut

type cut struct {
	axis int
	at   float64 // what is below belongs to the earlier shards
}

// NewLayout gives the shards equal numbers of sensors, as far as their positions differ.
func NewLayout(sensors []sensor.Sensor, shards int) Layout {
	l := make(Layout, shards-1)
	l.split(positions(sensors), 0, shards)
	return l
}

func positions(sensors []sensor.Sensor) []space.Point {
	points := make([]space.Point, len(sensors))
	for i, s := range sensors {
		points[i] = s.Position()
	}
	return points
}

func (l Layout) split(points []space.Point, from, to int) {
	if to-from < 2 || len(points) == 0 {
		return
	}
	along := func(axis int) func(p, q space.Point) int {
		return func(p, q space.Point) int { return cmp.Compare(p[axis], q[axis]) }
	}
	middle := (from + to) / 2
	c, widest := &l[middle-1], 0.0
	for axis := range len(space.Point{}) {
		if width := slices.MaxFunc(points, along(axis))[axis] - slices.MinFunc(points, along(axis))[axis]; width > widest {
			c.axis, widest = axis, width
		}
	}
	slices.SortFunc(points, along(c.axis))
	first := points[len(points)*(middle-from)/(to-from)]
	below, _ := slices.BinarySearchFunc(points, first, along(c.axis))
	c.at = first[c.axis]
	if below > 0 { // midway, so that no rounding can move a sensor across
		c.at = (c.at + points[below-1][c.axis]) / 2
	}
	l.split(points[:below], from, middle)
	l.split(points[below:], middle, to)
}

// Of returns the shard that a sensor belongs to.
func (l Layout) Of(s sensor.Sensor) int {
	p, from, to := s.Position(), 0, len(l)+1
	for to-from > 1 {
		if middle := (from + to) / 2; p[l[middle-1].axis] < l[middle-1].at {
			to = middle
		} else {
			from = middle
		}
	}
	return from
}

// Owners returns the shard of each sensor, by its id.
func (l Layout) Owners(sensors []sensor.Sensor) map[string]int {
	owners := make(map[string]int, len(sensors))
	for _, s := range sensors {
		owners[s.ID] = l.Of(s)
	}
	return owners
}

// Moved returns the ids of the sensors that are in both lists, but not in the same shard.
func (l Layout) Moved(before, after []sensor.Sensor) (ids []string) {
	owners := l.Owners(before)
	for _, s := range after {
		if owner, listed := owners[s.ID]; listed && owner != l.Of(s) {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// Sensors returns a shard's own sensors and, marked as foreign, those others that are among the
// halo nearest to any of them. Hidden sensors are no use as neighbours.
func (l Layout) Sensors(all []sensor.Sensor, shard, halo int) []sensor.Sensor {
	if len(l) == 0 {
		return slices.Clone(all)
	}
	index, needed := space.NewIndex(positions(all), func(i int) bool { return !all[i].Hidden }), make([]bool, len(all))
	for i, s := range all {
		if l.Of(s) == shard {
			for _, j := range append(index.Nearest(i, halo), i) {
				needed[j] = true
			}
		}
	}
	var sensors []sensor.Sensor
	for i, s := range all {
		if needed[i] {
			s.Foreign = l.Of(s) != shard
			sensors = append(sensors, s)
		}
	}
	return sensors
}

// Layout returns the cluster's layout of a network, which is made from these sensors if there is none yet.
func (m *Member) Layout(ctx context.Context, network string, sensors []sensor.Sensor, shards int) (Layout, error) {
	key, l := fmt.Sprintf("layout.%s.%d", networkKey(network), shards), NewLayout(sensors, shards)
	text, err := l.encode()
	if err != nil {
		return nil, err
	}
	if _, err := m.records.Create(ctx, key, text); !conflict(err) {
		return l, err
	}
	entry, err := m.records.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	return decodeLayout(entry.Value())
}
