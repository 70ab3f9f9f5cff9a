package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/stats"
	"ekmcd/storage"
)

type kind int

const (
	stuck kind = iota
	stuckAtZero
	spike
	drift
	kinds
)

const (
	faultEvery    = 500 // steps, on average, for each sensor
	minFaults     = 400 // a small network is run again until it has had so many
	maxRounds     = 20
	recoverySteps = 48 // steps after a fault in which the sensor gets no other
)

// A fault changes a sensor's readings from one row up to another.
type fault struct {
	kind             kind
	sensor, from, to int
}

// inject returns the live steps with faults in them.
func (n network) inject(rng *rand.Rand) (sim.Series, []fault) {
	live := clone(n.live)
	var faults []fault
	for sensor, deviation := range n.deviations {
		for t := 1; t < len(live.Rows); t++ {
			if rng.IntN(faultEvery) > 0 {
				continue
			}
			f := fault{kind: kind(rng.IntN(int(kinds))), sensor: sensor, from: t}
			f.to = t + [kinds]int{stuck: 12 + rng.IntN(37), stuckAtZero: 12 + rng.IntN(37), spike: 1, drift: 48 + rng.IntN(49)}[f.kind]
			// The sensor must be reporting, from the step before the fault to the step after it.
			if f.to < len(live.Rows) && len(sim.Series{Rows: live.Rows[t-1 : f.to+1]}.Values(sensor)) == f.to-t+2 {
				f.apply(live, float64(2*rng.IntN(2)-1)*(1+rng.Float64())*deviation)
				faults, t = append(faults, f), f.to+recoverySteps
			}
		}
	}
	return live, faults
}

// apply takes a size of one to two of the sensor's deviations, of either sign.
func (f fault) apply(s sim.Series, size float64) {
	for t := f.from; t < f.to; t++ {
		v := &s.Rows[t].Values[f.sensor]
		*v = [kinds]float64{
			stuck:       s.Rows[f.from-1].Values[f.sensor],
			stuckAtZero: 0,
			spike:       *v + 4*size,
			drift:       *v + 2*size*float64(t+1-f.from)/float64(f.to-f.from),
		}[f.kind]
	}
}

// A score counts what was flagged.
type score struct {
	faults, readings [kinds]share
	untouched        share
	waits            stats.Mean // of the readings that were still flagged after the end of a flagged fault
}

// A share counts how often something was so.
type share struct{ yes, all float64 }

func (s *share) tally(yes bool) {
	s.all++
	if yes {
		s.yes++
	}
}

func (s *share) merge(other share) { s.yes, s.all = s.yes+other.yes, s.all+other.all }

func (s *share) value() float64 { return s.yes / s.all }

// round runs the network once, with new faults.
func (s *score) round(ctx context.Context, n network, rng *rand.Rand) (int, error) {
	live, faults := n.inject(rng)
	suspect, touched := map[[2]int]bool{}, map[[2]int]bool{}
	n.settings.FitsPerStep = 0 // finding faults takes no model
	grid, first := n.settings.Grid, live.Rows[0].Time
	err := batch.Run(ctx, batch.Job{
		Settings: n.settings, Sensors: live.Sensors, Train: n.history.Readings(), Readings: live.Readings(),
		First: first, Last: live.Rows[len(live.Rows)-1].Time,
	}, func(_ context.Context, points []storage.Point) error {
		for _, p := range points {
			if p.Suspect {
				suspect[[2]int{int(grid.Index(p.Time) - grid.Index(first)), n.columns[p.Sensor]}] = true
			}
		}
		return nil
	})
	for _, f := range faults {
		found, changed := false, false
		for t := f.from; t < f.to; t++ {
			cell := [2]int{t, f.sensor}
			touched[cell], found = true, found || suspect[cell]
			if live.Rows[t].Values[f.sensor] != n.live.Rows[t].Values[f.sensor] {
				changed = true
				s.readings[f.kind].tally(suspect[cell])
			}
		}
		if changed {
			s.faults[f.kind].tally(found)
		}
		if found {
			wait := 0
			for suspect[[2]int{f.to + wait, f.sensor}] {
				wait++
			}
			s.waits.Add(float64(wait), 1)
		}
	}
	for t, row := range live.Rows {
		for sensor, v := range row.Values {
			if cell := [2]int{t, sensor}; !math.IsNaN(v) && !touched[cell] {
				s.untouched.tally(suspect[cell])
			}
		}
	}
	return len(faults), err
}

func (s *score) row(name string, untouched float64) string {
	for k := range kinds {
		name += fmt.Sprintf("\t%.0f (%.0f)", 100*s.faults[k].value(), 100*s.readings[k].value())
	}
	return fmt.Sprintf("%s\t%.2f\t%.1f", name, 100*untouched, s.waits.Value())
}

// streamTable gives the percentage of faults that were flagged and, in brackets, of their readings.
func streamTable(ctx context.Context, networks []network, seed uint64) ([]string, error) {
	rows := []string{"% flagged\tstuck\tat zero\tspike\tdrift\tuntouched\tsteps to return"}
	var all score
	var untouched []float64
	for _, n := range networks {
		var s score
		rng := rand.New(rand.NewPCG(seed, 0))
		for round, faults := 0, 0; round < maxRounds && faults < minFaults; round++ {
			more, err := s.round(ctx, n, rng)
			if err != nil {
				return nil, err
			}
			faults += more
		}
		for k := range kinds {
			all.faults[k].merge(s.faults[k])
			all.readings[k].merge(s.readings[k])
		}
		all.waits.Add(s.waits.Value(), s.waits.Weight)
		untouched = append(untouched, s.untouched.value())
		rows = append(rows, s.row(n.settings.Name, s.untouched.value()))
	}
	return append(rows, all.row("all (untouched: median)", stats.Median(untouched))), nil
}
