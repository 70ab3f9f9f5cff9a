package imputer

import "ekmcd/imputer/internal/fault"

// Cause returns why a sensor's last reading was suspect: "absurd", "stuck", "drift" or "spike", or "" if it was not.
// It also returns how many of the latest readings have that cause: a stuck sensor's repeats, and otherwise 1.
// A monitor that has been decoded calls an absurd reading a spike, until it has screened the sensor's next.
func (m *Monitor) Cause(sensor int) (cause string, readings int) {
	cause, readings = m.states.Cause(sensor)
	if m.parts == nil || cause != fault.Spike {
		return cause, readings
	}
	for p := range m.parts { // only they know of a direction's lasting faults
		if c, n := m.parts[p].Cause(sensor); c == fault.Stuck && n >= readings || c == fault.Drift && cause == fault.Spike {
			cause, readings = c, n
		}
	}
	return cause, readings
}
