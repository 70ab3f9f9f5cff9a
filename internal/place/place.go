// Package place answers questions about places that have no sensor: the estimate at one position, or a grid of them.
//
// The daemon's routes and the commands on files share it, so a question has one form: the parameters of a URL.
// query.go reads them, extent.go knows where a network is, this file estimates, and write.go has the formats.
package place

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// A Network is what a question is put to. It never changes.
type Network struct {
	Name       string
	Sensors    []sensor.Sensor
	Attributes []string       // the names of the sensors' attributes
	Zone       *time.Location // of a time without an offset; nil is UTC
	// Shards has one snapshot, unless the daemon is in a cluster: then one for each shard that it serves.
	// A query can be parsed without them.
	Shards []*engine.Places
}

// A RefusalError says why a question has no answer.
type RefusalError struct {
	Status int // of HTTP
	Cause  string
}

func (r RefusalError) Error() string { return r.Cause }

func refusef(status int, format string, args ...any) error {
	return RefusalError{status, fmt.Sprintf(format, args...)}
}

// malformedf refuses a question that no network could answer as it is written.
func malformedf(format string, args ...any) error {
	return refusef(http.StatusBadRequest, format, args...)
}

// unanswerablef refuses a question that is beyond what the network knows.
func unanswerablef(format string, args ...any) error {
	return refusef(http.StatusUnprocessableEntity, format, args...)
}

// An Answer has the estimates that a query asked for.
type Answer struct {
	query    Query
	network  *Network
	settings engine.Settings
	step     time.Time // its start
	places   []sensor.Sensor
	points   []storage.Point // of each place; without a method if another daemon serves it
}

// Answer estimates a query's places. An error that is the question's fault is a [RefusalError].
func (n *Network) Answer(ctx context.Context, q Query) (*Answer, error) {
	places := q.places()
	owned := make([][]int, len(n.Shards)) // by shard, the numbers of its places
	for i, place := range places {
		if shard := slices.IndexFunc(n.Shards, func(s *engine.Places) bool { return s.Owns(place) }); shard >= 0 {
			owned[shard] = append(owned[shard], i)
		}
	}
	step, err := n.chooseStep(q.Time, owned)
	if err != nil {
		return nil, err
	}
	a := &Answer{query: q, network: n, settings: n.Shards[0].Settings(), step: step, places: places, points: make([]storage.Point, len(places))}
	for shard, numbers := range owned {
		if len(numbers) == 0 {
			continue
		}
		if err := a.estimate(ctx, n.Shards[shard], numbers); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// chooseStep returns the start of the step that holds a time or, for the zero time, of the newest that all the shards in use have closed.
func (n *Network) chooseStep(t time.Time, owned [][]int) (time.Time, error) {
	var oldest, newest []time.Time
	for i, shard := range n.Shards {
		if len(owned[i]) == 0 {
			continue
		}
		first, last, ok := shard.Span()
		if !ok {
			return t, refusef(http.StatusServiceUnavailable, "network %s has not yet closed a step with a reading", n.Name)
		}
		oldest, newest = append(oldest, first), append(newest, last)
	}
	if len(newest) == 0 {
		return t, unanswerablef("another daemon of the cluster serves that part of network %s; ask that one", n.Name)
	}
	first, last := slices.MaxFunc(oldest, time.Time.Compare), slices.MinFunc(newest, time.Time.Compare)
	if t.IsZero() {
		return last, nil
	}
	grid := n.Shards[0].Settings().Grid
	switch step := grid.Start(grid.Index(t)); {
	case step.After(last):
		return t, unanswerablef("the step of %s has not closed; the newest that has starts at %s", stamp(t), stamp(last))
	case step.Before(first):
		return t, unanswerablef("%s is out of reach: the oldest step at hand starts at %s; for an earlier one, give ekmcd estimate or ekmcd grid the readings as a file",
			stamp(t), stamp(first))
	default:
		return step, nil
	}
}

// estimate has a shard estimate the places with the given numbers.
func (a *Answer) estimate(ctx context.Context, shard *engine.Places, numbers []int) error {
	places := make([]sensor.Sensor, len(numbers))
	for k, i := range numbers {
		places[k] = a.places[i]
	}
	if first := places[0]; first.Road != "" || first.HasAlong {
		if err := shard.CheckRoad(first); err != nil {
			return unanswerablef("%v", err)
		}
	}
	points, err := shard.Estimate(ctx, places, a.step)
	if errors.Is(err, engine.ErrNoEstimate) {
		return unanswerablef("%s: %v", stamp(a.step), err)
	} else if err != nil {
		return err
	}
	for k, i := range numbers {
		a.points[i] = points[k]
	}
	return nil
}

// ElsewhereHeader is the HTTP header that has [Answer.Elsewhere], unless that is 0.
const ElsewhereHeader = "Ekmcd-Cells-Elsewhere"

// Elsewhere returns how many cells have no estimate, because another daemon of the cluster serves them.
func (a *Answer) Elsewhere() (cells int) {
	for _, p := range a.points {
		if p.Method == "" {
			cells++
		}
	}
	return cells
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }
