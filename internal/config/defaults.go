package config

import (
	"maps"
	"slices"
	"strings"

	"ekmcd/internal/engine"
)

const defaultsPrefix = "defaults."

// keys says where a table's keys are written, for messages.
type keys struct {
	prefix    string
	inherited map[string]bool // those that a network takes from [defaults]
}

func (k keys) place(key string) string {
	if k.inherited[key] {
		return defaultsPrefix + key
	}
	return k.prefix + key
}

// defaults is the table [defaults], with the problems that networks have found in it.
type defaults struct {
	values   map[string]any
	networks int
	foundBy  map[Problem][]string
}

func readDefaults(s *section) *defaults {
	values, ok := s.take("defaults").(map[string]any)
	if !ok && s.has("defaults") {
		s.problem("defaults", "must be a table, such as [defaults]")
	}
	return &defaults{values: values, foundBy: map[Problem][]string{}}
}

// readNetwork has a function read a network's table, with the defaults in place of the keys that it lacks.
func (d *defaults) readNetwork(l *loader, label string, own map[string]any, read func(*section)) {
	values, inherited := maps.Clone(own), map[string]bool{}
	for key, value := range d.values {
		if own[key] == nil {
			values[key], inherited[key] = value, true
		}
	}
	earlier := l.problems
	l.problems = nil
	l.read("network["+label+"].", values, func(s *section) {
		s.inherited = inherited
		read(s)
	})
	for _, p := range l.problems {
		if strings.HasPrefix(p.Key, defaultsPrefix) {
			d.foundBy[p] = append(d.foundBy[p], label)
		}
		if !slices.Contains(earlier, p) {
			earlier = append(earlier, p)
		}
	}
	l.problems = earlier
	d.networks++
}

// nameNetworks adds to each problem of a default which networks have it, unless all do.
func (d *defaults) nameNetworks(problems Problems) {
	for i, p := range problems {
		if labels := d.foundBy[p]; 0 < len(labels) && len(labels) < d.networks {
			problems[i].Cause += " (for network " + strings.Join(labels, ", ") + ")"
		}
	}
}

// dropDefault forgets a key if it is only a default, and reports whether it was.
func (s *section) dropDefault(key string) bool {
	if !s.inherited[key] {
		return false
	}
	delete(s.values, key)
	return true
}

// inapplicable refuses a key that means nothing for this network, or drops it if it is only a default.
func (s *section) inapplicable(key, format string, args ...any) {
	if !s.dropDefault(key) {
		s.problem(key, format, args...)
	}
}

// preferOwn drops the default of either key if the network itself sets the other.
func (s *section) preferOwn(a, b string) {
	if s.has(a) && s.has(b) && s.inherited[a] != s.inherited[b] {
		s.dropDefault(a)
		s.dropDefault(b)
	}
}

// dropUnusableDefaults takes the network itself, and networks on another grid, out of a uses that is only a default.
func (n *Network) dropUnusableDefaults(all []Network) {
	if !n.inherited["uses"] {
		return
	}
	n.Settings.Uses = slices.DeleteFunc(n.Settings.Uses, func(used engine.Used) bool {
		return used.Name == n.Settings.Name || slices.ContainsFunc(all, func(other Network) bool {
			return other.Settings.Name == used.Name && other.Settings.Grid != n.Settings.Grid
		})
	})
}
