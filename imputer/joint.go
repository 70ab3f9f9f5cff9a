package imputer

import "slices"

// maxJoint bounds both the sensors in one Y and their inputs, since the cost is cubic in them.
const maxJoint = 32

// jointSensors returns the sensors that are dark or absent like the target and have a history, and inputs
// for them all: in turn, each one's nearest reporting sensor that is not yet taken.
func (s *Survey) jointSensors(b Brief, from source, steps []int64) (fellows, inputs []int) {
	hidden := func(sensor int) bool {
		return sensor == b.Target || b.Absent[sensor] || b.Dark != nil && b.Dark[sensor]
	}
	overlaps := func(sensor int) bool { return 5*len(from.panel([]int{sensor}, steps).labelledRows()) >= len(steps) }
	for _, sensor := range s.index.Nearest(b.Target, candidates) {
		if hidden(sensor) && s.Labelled(sensor) >= MinColumns && overlaps(sensor) && len(fellows) < maxJoint-1 {
			fellows = append(fellows, sensor)
		}
	}
	var queues [][]int
	for _, sensor := range slices.Sorted(slices.Values(append([]int{b.Target}, fellows...))) {
		queues = append(queues, slices.DeleteFunc(s.index.Nearest(sensor, candidates), hidden))
	}
	for turn := range maxJoint {
		for _, queue := range queues {
			if turn < len(queue) && len(inputs) < maxJoint && !slices.Contains(inputs, queue[turn]) && overlaps(queue[turn]) {
				inputs = append(inputs, queue[turn])
			}
		}
	}
	return fellows, inputs
}
