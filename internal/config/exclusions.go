package config

import (
	"strings"

	"ekmcd/internal/input/table"
)

// readExclusions reads the network's file of exclusions, which names the sensors of its list. Each malformed row is a problem of its own.
func (n *Network) readExclusions(s *section) (warnings Problems) {
	s.parse("exclusions", func(path string) error {
		if path == "" || n.Sensors == nil { // a list that cannot be read would make every row wrong
			return nil
		}
		n.ExclusionsFile = s.resolve(path)
		exclusions, doubts, err := table.ReadExclusions(n.ExclusionsFile, n.Table)
		n.Settings.Exclusions = exclusions
		for _, doubt := range doubts {
			warnings = append(warnings, Problem{s.file, s.place("exclusions"), doubt.Error()})
		}
		if err != nil {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				s.problems = append(s.problems, Problem{s.file, s.place("exclusions"), line})
			}
		}
		return nil
	})
	return warnings
}
