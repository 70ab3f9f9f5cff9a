package payload

import (
	"fmt"
	"time"

	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
)

const (
	// zoneStep and maxZoneDistance describe how far apart the clocks of two zones can be. Nepal's 45 minutes are not found.
	zoneStep, maxZoneDistance = 30 * time.Minute, 26 * time.Hour
	// zoneTolerance allows for a time that is cut to the minute, and for a message's way to the broker.
	zoneTolerance = 90 * time.Second
	// stampJitter allows for times that are cut to the second.
	stampJitter = 2 * time.Second
	// minZoneMessages in a row are more than a coincidence.
	minZoneMessages = 5
)

// A clockCheck finds a sensor whose times have no offset, and are read in the wrong zone. It changes no
// reading, so it is not saved.
type clockCheck struct {
	sensors map[string]clockRun
	finding string // about the last message
}

// A clockRun is a sensor's latest messages whose times lead their arrival by the same whole or half hours.
type clockRun struct {
	began    time.Time     // when the first was stored
	lead     time.Duration // of the first
	messages int
	others   int // how many of the sensor's messages have not fitted a run
}

func (c *clockCheck) observe(r sensor.Reading, stored time.Time) {
	run, lead := c.sensors[r.Sensor], r.Time.Sub(stored)
	shift := lead.Round(zoneStep)
	// The times of a backlog advance much faster than its messages arrive, so their lead changes.
	steady := shift == run.lead.Round(zoneStep) && (lead-run.lead).Abs() <= stored.Sub(run.began)/2+stampJitter
	switch {
	case shift.Abs() > maxZoneDistance || (lead-shift).Abs() > zoneTolerance:
		run = clockRun{others: run.others + 1}
	case run.messages > 0 && steady:
		run.messages++
	default:
		run = clockRun{began: stored, lead: lead, messages: 1, others: run.others + min(run.messages, 1)}
	}
	if c.sensors == nil {
		c.sensors = map[string]clockRun{}
	}
	c.sensors[r.Sensor] = run
	if shift != 0 && run.messages >= minZoneMessages && run.messages > run.others {
		direction := "ahead of"
		if shift < 0 {
			direction = "behind"
		}
		c.finding = fmt.Sprintf("the times of sensor %.80q have no offset, and are always %s %s their arrival; set timezone to the zone of its clock",
			r.Sensor, timetext.FormatDuration(shift.Abs()), direction)
	}
}

// WrongZone returns a line for a person if the last message came from a clock in another zone than the network's, or else "".
func (f *Feed) WrongZone() string { return f.clocks.finding }
