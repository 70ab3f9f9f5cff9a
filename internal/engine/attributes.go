package engine

import "ekmcd/internal/sensor"

// loadAttributes gives the sensors the attributes that were saved with them.
func (e *Engine) loadAttributes(rows [][]float64) {
	for i, row := range rows[:min(len(rows), len(e.sensors))] {
		e.sensors[i].Attributes = sensor.NewAttributes(row)
	}
}

// adoptAttributes comes before the given sensors are put in service. If they change the attributes of a sensor
// that is known, it asks for a new survey. If they have another number of them, the retired sensors lose theirs.
func (e *Engine) adoptAttributes(sensors []sensor.Sensor) {
	given := make(map[string]*sensor.Attributes, len(sensors))
	for i := range sensors {
		given[sensors[i].ID] = &sensors[i].Attributes
	}
	for i := range e.sensors {
		switch s := &e.sensors[i]; {
		case given[s.ID] != nil:
			e.surveyOutdated = e.surveyOutdated || s.Attributes != *given[s.ID]
		case len(sensors) > 0 && s.Attributes.Len() != sensors[0].Attributes.Len():
			s.Attributes = sensor.Attributes{}
		}
	}
}
