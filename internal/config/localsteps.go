package config

import (
	"fmt"
	"time"

	"ekmcd/internal/input/timetext"
)

// applyLocalSteps puts the grid on the clocks of the network's zone, if local_steps asks for that.
func (n *Network) applyLocalSteps(s *section) {
	if !n.Table.LocalSteps {
		return
	}
	if err := n.Table.CheckLocalSteps(n.Settings.Grid.Step); err != nil {
		s.inapplicable("local_steps", "%v", err)
		n.Table.LocalSteps = false
		return
	}
	n.Settings.Grid = n.Settings.Grid.In(n.Table.Zone)
}

// suggestLocalSteps notes a network of whole days that are not those of its zone, now or after the next clock change.
func (c *Config) suggestLocalSteps(s *section, n *Network) {
	zone := n.Table.Zone
	if s.has("local_steps") || zone == nil || n.Settings.Grid.Step%(24*time.Hour) != 0 {
		return
	}
	_, ahead := time.Now().In(zone).Zone()
	if timetext.ClocksChangeAfter(time.Now(), zone) || ahead != 0 && !s.has("offset") {
		c.Suggestions = append(c.Suggestions, Problem{s.file, s.place("local_steps"),
			fmt.Sprintf("the steps are days of UTC; for those of %s, set local_steps = true, which moves the times of new points", zone)})
	}
}
