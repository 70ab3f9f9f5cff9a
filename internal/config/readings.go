package config

import (
	"slices"

	"github.com/nats-io/nats-server/v2/server"

	"ekmcd/internal/engine"
	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// readValid reads the range of valid readings. The bounds on estimates have been read.
func readValid(s *section, e *engine.Settings) {
	var ends []string
	s.each("valid", func(text string) error {
		ends = append(ends, text)
		return nil
	})
	if !s.has("valid") {
		return
	}
	var err error
	e.Valid, err = sensor.ParseRange(ends)
	if least, greatest := e.Bounds(); err != nil {
		s.problem("valid", "%v", err)
	} else if least > greatest && e.Min <= e.Max {
		s.problem("valid", "has no value between min and max")
	}
}

// readAggregate reads how the readings of a step are combined. A default that suits only other kinds is dropped.
func readAggregate(s *section, e *engine.Settings) {
	choices := engine.Aggregates(e.Kind)
	if name, _ := s.values["aggregate"].(string); window.Aggregate(name).Valid() && !slices.Contains(choices, window.Aggregate(name)) {
		s.dropDefault("aggregate")
	}
	oneOf(s, "aggregate", &e.Aggregate, choices...)
}

// readHold reads for how long a reading stands. The step, the kind and the aggregate have been read.
func readHold(s *section, e *engine.Settings) {
	set(s, "hold", &e.Hold, timetext.Interval)
	if cause := e.CheckHold(); cause != "" {
		s.inapplicable("hold", "%s", cause)
	} else if e.Grid.Steps(e.Hold) > engine.MaxHoldSteps {
		s.problem("hold", "is more than %d steps", engine.MaxHoldSteps)
	}
}

// markSharedMessages tells the decoder of each network whether another network reads some of its messages.
func (c *Config) markSharedMessages() {
	for i := range c.Networks {
		n := &c.Networks[i]
		for j, other := range c.Networks {
			if j != i && slices.ContainsFunc(other.Subjects, n.overlaps) {
				n.Decoder = n.Decoder.Sharing()
				break
			}
		}
	}
}

// overlaps reports whether the network receives some message that matches a pattern.
func (n *Network) overlaps(pattern string) bool {
	return slices.ContainsFunc(n.Subjects, func(own string) bool { return server.SubjectsCollide(own, pattern) })
}
