// Package advise says which sensors a network can do without, and where new ones would help most.
package advise

import (
	"context"
	"fmt"
	"math"
	"slices"

	"ekmcd/imputer"
	"ekmcd/internal/command/batch"
	"ekmcd/internal/command/holdout"
	"ekmcd/internal/sensor"
)

// MaxCount is how many removals, and how many new sites, may be asked for. It bounds the time.
const MaxCount = 100

// minSteps leaves imputer.MinSurvey steps to be tested on.
const minSteps = 80

// Advice is what [Advise] finds. Its lists are never nil, and its numbers are finite.
type Advice struct {
	Remove     []Removal    `json:"remove"`
	Add        []Site       `json:"add"`
	PassedOver []PassedOver `json:"passed_over"`
	Notes      []string     `json:"notes"` // how a kind is measured, and why a list is shorter than was asked for
}

// A Removal is a sensor to do without, and how well the engine estimates it when all of them are gone.
type Removal struct {
	Sensor    string  `json:"sensor"`
	MAE       float64 `json:"mae"`
	Variation float64 `json:"variation"` // the mean distance of its tested readings from their mean
	Share     float64 `json:"share"`     // MAE over Variation
	Nearest           // of those that stay
}

// Nearest is the working sensor nearest to a place.
type Nearest struct {
	ID       string  `json:"nearest"`
	Distance float64 `json:"distance"` // in metres
}

// A Site is a place for a new sensor, in the coordinates of the list.
type Site struct {
	Lat *float64 `json:"lat,omitempty"`
	Lon *float64 `json:"lon,omitempty"`
	X   *float64 `json:"x,omitempty"`
	Y   *float64 `json:"y,omitempty"`
	Nearest
	Error  float64 `json:"expected_mae"` // of an estimate there, without the new sensor
	Fall   float64 `json:"fall"`         // the share by which the expected error within Radius falls
	Radius float64 `json:"radius"`       // in metres
}

// PassedOver is a sensor that is neither judged nor relied on.
type PassedOver struct {
	Sensor string `json:"sensor"`
	Reason string `json:"reason"` // "hidden", "few readings" or "stuck"
	Detail string `json:"detail"`
}

// A network is the data, and which of its sensors work.
type network struct {
	holdout.Data
	working []bool
	sites   []imputer.Position
}

// Advise chooses up to so many sensors to remove, and sites to add to the network as it is.
// Its time is n·log²n in the sensors.
func Advise(ctx context.Context, job batch.Job, remove, add int) (Advice, error) {
	a := Advice{[]Removal{}, []Site{}, []PassedOver{}, []string{}}
	n := network{Data: holdout.Load(job), working: make([]bool, len(job.Sensors)), sites: sensor.Positions(job.Sensors)}
	if n.Note != "" {
		a.Notes = append(a.Notes, n.Note)
	}
	if len(n.Rows) < minSteps {
		return a, fmt.Errorf("the readings have %d steps, and advice needs %d", len(n.Rows), minSteps)
	}
	for i, s := range job.Sensors {
		reason, detail := n.unusable(i)
		if s.Hidden {
			reason, detail = "hidden", "the list says so"
		}
		n.working[i] = reason == ""
		if reason != "" {
			a.PassedOver = append(a.PassedOver, PassedOver{s.ID, reason, detail})
		}
	}
	working := len(job.Sensors) - len(a.PassedOver)
	if working < 2 {
		a.Notes = append(a.Notes, "Advice needs two working sensors.")
		return a, nil
	}

	if remove > working/2 {
		remove = working / 2
		a.Notes = append(a.Notes, fmt.Sprintf("No more than half of the %d working sensors are removed.", working))
	}
	if remove > 0 {
		chosen, err := n.chooseRemovals(ctx, remove)
		if err != nil {
			return a, err
		}
		if a.Remove, err = n.measureRemovals(ctx, chosen); err != nil {
			return a, err
		}
	}
	if add > 0 {
		sites, err := n.newSites(ctx, add)
		if err != nil {
			return a, err
		}
		a.Add = append(a.Add, sites...)
		if len(sites) < add {
			a.Notes = append(a.Notes, "No further site within the network's outline is expected to help.")
		}
	}
	return a, nil
}

// unusable returns why a sensor cannot be judged, if it cannot. A stuck one is easy to estimate, but not redundant.
func (n network) unusable(sensor int) (reason, detail string) {
	for _, part := range []struct {
		name     string
		from, to int
	}{{"earlier 70%", 0, n.Cut()}, {"last 30%", n.Cut(), len(n.Rows)}} {
		values := n.values(sensor, part.from, part.to)
		if len(values) < imputer.MinSurvey {
			return "few readings", fmt.Sprintf("%d in the %s of the steps", len(values), part.name)
		}
		for start, i := 0, 0; i < len(values); i++ {
			if values[i] != values[start] {
				start = i
			}
			if 2*(i+1-start) > len(values) {
				return "stuck", fmt.Sprintf("at %v for most of the %s of the steps", values[i], part.name)
			}
		}
	}
	return "", ""
}

// values returns a sensor's readings in the rows [from, to).
func (n network) values(sensor, from, to int) (values []float64) {
	for _, t := range n.Reported(sensor, from, to) {
		values = append(values, n.Rows[t][sensor])
	}
	return values
}

// rows returns at most so many of the rows [from, to) in which a sensor has a reading. They are spread
// evenly, with a jitter so that they do not all fall on the same phase of a cycle.
func (n network) rows(sensor, from, to, most int) []int {
	rows := n.Reported(sensor, from, to)
	if len(rows) <= most {
		return rows
	}
	some := make([]int, most)
	for i := range some {
		_, jitter := math.Modf(float64(i) * math.Phi)
		some[i] = rows[int((float64(i)+jitter)*float64(len(rows))/float64(most))]
	}
	return slices.Compact(some)
}
