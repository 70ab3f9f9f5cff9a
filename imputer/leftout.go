package imputer

// A leftOut sensor is one to try rules on.
type leftOut struct {
	at    Position
	sites []Position  // of its neighbours
	rows  [][]float64 // its value, then theirs
}

// leaveOut returns a sample of the sensors, each with a sample of its steps.
func (s *Survey) leaveOut(from screened) []leftOut {
	var sensors []int
	for sensor := range s.s.Sensors {
		if s.Labelled(sensor) > 0 {
			sensors = append(sensors, sensor)
		}
	}
	var trials []leftOut
	steps := spaced(from.Steps, 151) // a prime, so as not to fall in step with a cycle
	for _, sensor := range spaced(sensors, 160) {
		near := s.index.Nearest(sensor, spatialNeighbours)
		if rows := filledRows(from.panel(append([]int{sensor}, near...), steps)); len(rows) > 0 {
			trials = append(trials, leftOut{s.network.Sites[sensor], pick(s.network.Sites, near), rows})
		}
	}
	return trials
}

// filledRows returns the rows of p that have the target and a neighbour. A dark neighbour is
// given its usual difference from the mean of those that are not.
func filledRows(p panel) [][]float64 {
	var rows [][]float64
	var means []float64
	offsets := make([]mean, len(p.Sensors))
	for _, t := range p.labelledRows() {
		row := make([]float64, len(p.Sensors))
		for j, v := range p.row(t) {
			row[j] = float64(v)
		}
		var m mean
		for _, v := range row[1:] {
			if known(v) {
				m.add(v, 1)
			}
		}
		if m.weight == 0 {
			continue
		}
		rows, means = append(rows, row), append(means, m.value())
		for j, v := range row {
			if known(v) {
				offsets[j].add(v-m.value(), 1)
			}
		}
	}
	for t, row := range rows {
		for j, v := range row {
			if !known(v) {
				row[j] = means[t] + offsets[j].value()
			}
		}
	}
	return rows
}
