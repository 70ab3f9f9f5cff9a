package fault

// The causes for which a sensor is suspect.
const (
	Absurd = "absurd"
	Stuck  = "stuck"
	Drift  = "drift"
	Spike  = "spike"
)

// Cause returns why a sensor is suspect, and how many of its latest readings are known to share that cause.
// It returns "" for a sensor that is not suspect.
func (m Monitor) Cause(sensor int) (cause string, readings int) {
	if sensor >= len(m) {
		return "", 0
	}
	switch s := &m[sensor]; {
	case !s.Suspect:
		return "", 0
	case s.Absurd:
		return Absurd, 1
	case s.stuck():
		return Stuck, s.Run
	case s.Drifting:
		return Drift, 1
	}
	return Spike, 1
}
