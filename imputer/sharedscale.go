package imputer

import "ekmcd/internal/space"

// ownScales returns each sensor's mean and deviation. Its mean is that of the network plus its usual
// difference from that, so a sensor that saw only a summer is not taken for a warm one.
func ownScales(h stretch) []scale {
	means, column := make([]float64, len(h.survey.s.Sensors)), make([]float64, len(h.Rows))
	common := make([]mean, len(h.Rows)) // by how much each step is above the usual
	for range 3 {
		next := make([]mean, len(h.Rows))
		for sensor := range means {
			var m mean
			for t := range column {
				if column[t] = h.value(t, sensor); known(column[t]) {
					m.add(column[t]-common[t].value(), 1)
				}
			}
			means[sensor] = m.value()
			for t, v := range column {
				if known(v) {
					next[t].add(v-means[sensor], 1)
				}
			}
		}
		common = next
	}

	scales := make([]scale, len(means))
	var deviations []float64
	for sensor := range scales {
		count := 0
		for t := range column {
			if column[t] = h.value(t, sensor); known(column[t]) {
				count++
			}
		}
		if _, deviation := moments(column); count >= MinSurvey/2 {
			scales[sensor], deviations = scale{Mean: means[sensor], Deviation: deviation}, append(deviations, deviation)
		}
	}
	least := median(deviations) / 20 // or the first change of a constant sensor would be enormous
	for sensor, s := range scales {
		if s.Deviation > 0 {
			scales[sensor].Deviation = max(s.Deviation, least)
		}
	}
	return scales
}

// A scaler gives every site a scale, provided that some sensor has its own.
type scaler struct {
	survey   *Survey
	own      []scale
	index    *space.Index // of the sensors that have their own
	borrowed map[int]*scale
}

func newScaler(s *Survey, own []scale) *scaler {
	c := &scaler{survey: s, own: own, borrowed: map[int]*scale{}}
	c.index = space.NewIndex(s.network.Sites, c.has)
	return c
}

func (c *scaler) has(sensor int) bool { return sensor < len(c.own) && c.own[sensor].Deviation > 0 }

func (c *scaler) of(sensor int) *scale {
	if c.has(sensor) {
		return &c.own[sensor]
	}
	return c.borrow(sensor)
}

func (c *scaler) z(h stretch, t, sensor int) float64 {
	return min(max(c.of(sensor).to(h.value(t, sensor)), -maxZ), maxZ)
}

// borrow kriges a site's mean from those of the others. Its deviation, which must stay positive, is by IDW.
func (c *scaler) borrow(sensor int) *scale {
	if c.borrowed[sensor] != nil {
		return c.borrowed[sensor]
	}
	near := c.index.Nearest(sensor, spatialNeighbours)
	if len(near) == 0 {
		return &c.own[sensor] // it is the only one that has any
	}
	means, deviations := make([]float64, len(near)), make([]float64, len(near))
	for n, j := range near {
		means[n], deviations[n] = c.own[j].Mean, c.own[j].Deviation
	}
	k, at, sites := &c.survey.s.Kriging, c.survey.network.Sites[sensor], pick(c.survey.network.Sites, near)
	z, _ := k.estimate(k.weights(at, sites), means)
	c.borrowed[sensor] = &scale{Mean: k.Rules[0].Scale.from(z), Deviation: IDW(at, sites, deviations)}
	return c.borrowed[sensor]
}
