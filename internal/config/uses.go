package config

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"

	"ekmcd/internal/engine"
	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
)

// A Used is a network whose readings are inputs of another. Its own Used is empty.
type Used struct {
	Network
	inputs map[string]bool // the ids of its sensors that are not hidden
}

// IsInput reports whether a sensor's readings are inputs: its network lists it, and does not hide it.
func (u Used) IsInput(id string) bool { return u.inputs[id] }

// Inputs returns those of the network's readings that are inputs, with their Quantity set.
func (u Used) Inputs(readings iter.Seq[sensor.Reading]) iter.Seq[sensor.Reading] {
	return func(yield func(sensor.Reading) bool) {
		for r := range readings {
			r.Quantity = u.Settings.Name
			if u.IsInput(r.Sensor) && !yield(r) {
				return
			}
		}
	}
}

// readUses reads the names of the used networks. They are looked up by linkUses, when all networks have been read.
func readUses(s *section) (uses []engine.Used) {
	s.each("uses", func(name string) error {
		if slices.Contains(uses, engine.Used{Name: name}) {
			return fmt.Errorf("%q is listed twice", name)
		}
		uses = append(uses, engine.Used{Name: name})
		return nil
	})
	slices.SortFunc(uses, func(a, b engine.Used) int { return strings.Compare(a.Name, b.Name) })
	return uses
}

// linkUses gives each network what it must know of those that it uses.
func (c *Config) linkUses(s *section) {
	unlinked := slices.Clone(c.Networks)
	for i := range c.Networks {
		n := &c.Networks[i]
		n.dropUnusableDefaults(unlinked)
		names := n.Settings.Uses
		n.Settings.Uses = nil
		for _, named := range names {
			other, err := n.findUsed(unlinked, named.Name)
			if err == nil && len(n.Used) == engine.MaxUses {
				err = fmt.Errorf("a network can use at most %d others; list those that say most about it", engine.MaxUses)
			}
			if err != nil {
				if p := (Problem{n.file, n.place("uses"), err.Error()}); !slices.Contains(s.problems, p) {
					s.problems = append(s.problems, p)
				}
				continue
			}
			n.Use(other)
			used := n.Used[len(n.Used)-1]
			if len(n.Sensors) > 0 && len(used.Sensors) > 0 && !slices.ContainsFunc(n.Sensors, func(own sensor.Sensor) bool { return used.IsInput(own.ID) }) {
				c.Warnings = append(c.Warnings, Problem{n.file, n.prefix + "uses",
					fmt.Sprintf("network %s has no reporting sensor with an id of this network, so it adds nothing; the same id is the same site", named.Name)})
			}
		}
	}
}

// findUsed returns the network of a name, if n can use it.
func (n *Network) findUsed(all []Network, name string) (Network, error) {
	var others []string
	for _, other := range all {
		if other.Settings.Name != n.Settings.Name || n.inherited["uses"] {
			others = append(others, other.Settings.Name)
		}
	}
	at := slices.IndexFunc(all, func(other Network) bool { return other.Settings.Name == name })
	switch {
	case name == n.Settings.Name:
		return Network{}, fmt.Errorf("%q is this network itself; list only others", name)
	case at < 0:
		return Network{}, fmt.Errorf("no network is named %q; the others are %q", name, others)
	}
	used, format := all[at], timetext.FormatDuration
	switch own, other := n.Settings.Grid, used.Settings.Grid; {
	case own.Step != other.Step:
		return Network{}, fmt.Errorf("network %s has step %s, and this one %s; they must be the same", name, format(other.Step), format(own.Step))
	case own.Zone() != other.Zone():
		return Network{}, fmt.Errorf("network %s has the steps of %s, and this one of %s; local_steps and timezone must be the same", name, other.Zone(), own.Zone())
	case own.Offset != other.Offset:
		return Network{}, fmt.Errorf("network %s has offset %s, and this one %s; they must be the same", name, format(other.Offset), format(own.Offset))
	}
	return used, nil
}

// Use makes another network's readings inputs of this one. Several are added in the order of their names.
func (n *Network) Use(other Network) {
	used, s := Used{other, map[string]bool{}}, other.Settings
	for _, listed := range other.Sensors {
		used.inputs[listed.ID] = !listed.Hidden
	}
	n.Used = append(n.Used, used)
	n.Settings.Uses = append(n.Settings.Uses, engine.Used{Name: s.Name, Kind: s.Kind, Aggregate: s.Aggregate, Valid: s.Valid})
	if len(s.Exclusions) > 0 {
		n.Settings.Uses[len(n.Used)-1].Exclusions = &s.Exclusions
	}
}

// AllSubjects returns the network's subjects, and those of the networks that it uses.
func (n *Network) AllSubjects() []string {
	all := slices.Clone(n.Subjects)
	for _, used := range n.Used {
		for _, subject := range used.Subjects {
			if !slices.Contains(all, subject) {
				all = append(all, subject)
			}
		}
	}
	return all
}

// AllSubjectsOf is [Network.SubjectsOf] with the messages of the used networks. It returns nil unless the subjects of each
// name the sensor at a known place. That must be the same where they overlap, or one sensor's filter could cover another's.
func (n *Network) AllSubjectsOf(sensors []sensor.Sensor) [][]string {
	filters, earlier := n.SubjectsOf(sensors), []*Network{n}
	for _, used := range n.Used {
		more := used.SubjectsOf(sensors)
		if filters == nil || more == nil || slices.ContainsFunc(earlier, used.namesSensorsOtherwise) {
			return nil
		}
		for i := range filters {
			filters[i] = append(filters[i], more[i]...)
		}
		earlier = append(earlier, &used.Network)
	}
	return filters
}

// namesSensorsOtherwise reports whether two networks share subjects, and take the sensor from different tokens of them.
func (n *Network) namesSensorsOtherwise(other *Network) bool {
	return n.Decoder.SensorToken() != other.Decoder.SensorToken() && slices.ContainsFunc(n.Subjects, func(a string) bool {
		return slices.ContainsFunc(other.Subjects, func(b string) bool { return server.SubjectsCollide(a, b) })
	})
}
