package status

import (
	"fmt"
	"slices"
	"time"

	"ekmcd/internal/engine"
)

// maxNamed is how many sensors of a network a check names in each state. The others are counted.
const maxNamed = 10

// A Check says what counts as trouble in a report: a daemon that is not ready, a problem, or a dark or suspect sensor.
type Check struct {
	DarkFor time.Duration // how long before the newest step a gap must have begun
	Ignore  []string      // some of [Ignorable]
}

// Ignorable returns the kinds of trouble that a check can ignore.
func Ignorable() []string {
	names := []string{string(engine.Dark), string(engine.Suspect)}
	for _, kind := range Kinds() {
		names = append(names, string(kind))
	}
	return names
}

// Troubles returns a line for each, which begins with its network and its kind.
func (c Check) Troubles(r Report) (lines []string) {
	if r.Stalled != "" {
		lines = append(lines, r.Stalled)
	}
	if r.NotReady != "" {
		lines = append(lines, "not ready: "+r.NotReady)
	}
	for _, n := range r.Networks {
		byKind := c.sensorTroubles(n)
		var names []string
		for _, p := range n.Problems {
			names, byKind[string(p.Kind)] = append(names, string(p.Kind)), []string{p.String()}
		}
		for _, kind := range append(names, string(engine.Dark), string(engine.Suspect)) {
			if slices.Contains(c.Ignore, kind) {
				continue
			}
			troubles := byKind[kind]
			if more := len(troubles) - maxNamed; more > 0 {
				troubles = append(troubles[:maxNamed], fmt.Sprintf("and %d more", more))
			}
			for _, trouble := range troubles {
				lines = append(lines, fmt.Sprintf("%s: %s: %s", n.Label(), kind, printable(trouble)))
			}
		}
	}
	return lines
}

// sensorTroubles describes the dark and the suspect sensors, by their state.
func (c Check) sensorTroubles(n Network) map[string][]string {
	var dark, suspect []string
	for _, s := range n.Sensors {
		switch {
		case s.State == engine.Dark && n.Step.Sub(s.DarkSince) >= c.DarkFor:
			dark = append(dark, fmt.Sprintf("%s since %s", Quoted(s.ID), stamp(s.DarkSince)))
		case s.State == engine.Suspect:
			suspect = append(suspect, Quoted(s.ID))
		}
	}
	return map[string][]string{string(engine.Dark): dark, string(engine.Suspect): suspect}
}
