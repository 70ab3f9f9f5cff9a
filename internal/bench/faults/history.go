package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"ekmcd/internal/command/batch"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/stats"
)

const (
	targets     = 3   // of each network
	outageSteps = 300 // that are scored
)

// A historyFault changes a reading v, given the first reading that it changes and the sensor's deviation.
type historyFault struct {
	name  string
	apply func(v, first, deviation float64) float64
}

var historyFaults = []historyFault{
	{"low", func(v, _, _ float64) float64 { return v / 5 }},
	{"offset", func(v, _, deviation float64) float64 { return v + 2*deviation }},
	{"stuck", func(_, first, _ float64) float64 { return first }},
}

// chooseTargets returns a few sensors that report most of the time.
func (n network) chooseTargets(rng *rand.Rand) []int {
	sensors := slices.DeleteFunc(rng.Perm(len(n.live.Sensors)), func(i int) bool {
		return 4*len(n.history.Values(i)) < 3*len(n.history.Rows) || 2*len(n.live.Values(i)) < len(n.live.Rows)
	})
	return sensors[:min(targets, len(sensors), len(n.live.Sensors)/3)]
}

// faultyHistory returns the history with a fault in the first (0) or last (1) half of the sensors' readings.
func (n network) faultyHistory(sensors []int, f historyFault, half int) sim.Series {
	history := clone(n.history)
	rows := history.Rows[half*len(history.Rows)/2 : (half+1)*len(history.Rows)/2]
	for _, i := range sensors {
		first := sim.Series{Rows: rows}.Values(i)[0]
		for _, row := range rows {
			if !math.IsNaN(row.Values[i]) {
				row.Values[i] = f.apply(row.Values[i], first, n.deviations[i])
			}
		}
	}
	return history
}

func without(s sim.Series, sensors []int) sim.Series {
	for _, i := range sensors {
		s = s.Fail(i, 0, len(s.Rows))
	}
	return s
}

// outageError returns the mean absolute error for sensors that are hidden in all the live steps.
func (n network) outageError(ctx context.Context, history sim.Series, targets []int) (float64, error) {
	sensors, grid := slices.Clone(n.live.Sensors), n.settings.Grid
	for i := range sensors {
		sensors[i].Hidden = slices.Contains(targets, i)
		sensors[i].Foreign = !sensors[i].Hidden // so that no model is fitted for the others' own gaps
	}
	first := n.live.Rows[0].Time
	estimates, err := batch.Impute(ctx, batch.Job{
		Settings: n.settings, Sensors: sensors, Live: true, Train: history.Readings(), Readings: without(n.live, targets).Readings(),
		First: first, Last: n.live.Rows[len(n.live.Rows)-1].Time,
	})
	var mae stats.Mean
	for _, p := range estimates {
		if v := n.live.Rows[grid.Index(p.Time)-grid.Index(first)].Values[n.columns[p.Sensor]]; !math.IsNaN(v) {
			mae.Add(math.Abs(p.Value-v), 1)
		}
	}
	return mae.Value(), err
}

// historyTable gives the error in an outage as a multiple of kriging's, which has no history of the targets.
func historyTable(ctx context.Context, networks []network, seed uint64) ([]string, error) {
	rows := []string{"MAE / kriging's\tclean"}
	for _, f := range historyFaults {
		rows[0] += fmt.Sprintf("\t%s, first\t%[1]s, last", f.name)
	}
	logs := make([]stats.Mean, 1+2*len(historyFaults))
	for _, n := range networks {
		n.live, _ = n.live.Split(min(outageSteps, len(n.live.Rows)))
		sensors := n.chooseTargets(rand.New(rand.NewPCG(seed, 0)))
		kriging, err := n.outageError(ctx, without(n.history, sensors), sensors)
		if err != nil {
			return nil, err
		}
		histories := []sim.Series{n.history}
		for _, f := range historyFaults {
			histories = append(histories, n.faultyHistory(sensors, f, 0), n.faultyHistory(sensors, f, 1))
		}
		row := []string{n.settings.Name}
		for c, history := range histories {
			mae, err := n.outageError(ctx, history, sensors)
			if err != nil {
				return nil, err
			}
			logs[c].Add(math.Log(mae/kriging), 1)
			row = append(row, fmt.Sprintf("%.2f", mae/kriging))
		}
		rows = append(rows, strings.Join(row, "\t"))
	}
	row := []string{"geometric mean"}
	for _, m := range logs {
		row = append(row, fmt.Sprintf("%.2f", math.Exp(m.Value())))
	}
	return append(rows, strings.Join(row, "\t")), nil
}
