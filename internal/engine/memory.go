package engine

import "ekmcd/imputer"

// Sizes in bytes, of which those of a sensor and of a model were measured with the default method.
const (
	valueBytes   = 4  // in a history
	readingBytes = 20 // that can be revised
	// sensorBytes is for a sensor's state, open steps and status, and its share of a survey and of the survey's renewal.
	sensorBytes = 5000
	// A model grows with its window of 2L+1 steps.
	modelBytes, modelBytesPerStep = 200_000, 10_000
)

// A Footprint is how many bytes an engine holds, by what they are for.
type Footprint struct{ History, Models, Sensors int64 }

// Footprint estimates what an engine holds once it has HistorySteps steps and as many models as it may have,
// if each sensor sends one reading for each step.
func (s Settings) Footprint(sensors int) Footprint {
	histories, surveys, forms := 1, 1, 1
	if s.Kind == imputer.Direction { // its sine and its cosine each have all of these, once for estimates and once for faults
		histories, surveys, forms = 5, 3, 2
	}
	if len(s.Uses) > 0 {
		forms *= 2
	}
	revisable := s.window().Horizon
	values := (histories + len(s.Uses)) * (s.HistorySteps + revisable + 2*imputer.Reach)
	readings := (1 + len(s.Uses)) * revisable
	models := s.MaxModels
	if s.Audit {
		models += maxAuditModels
	}
	if !s.Method.HasModels() {
		models = 0
	}
	return Footprint{
		History: int64(sensors) * (valueBytes*int64(values) + readingBytes*int64(readings)),
		Models:  int64(min(models, sensors)) * int64(forms*(modelBytes+modelBytesPerStep*(2*s.Lag+1))),
		Sensors: int64(sensors) * int64(surveys*sensorBytes),
	}
}
