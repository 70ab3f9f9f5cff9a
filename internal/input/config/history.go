package config

import (
	"fmt"

	"ekmcd/internal/input/table"
	"ekmcd/internal/input/timetext"
)

// ReadHistory reads the network's history file. Its error is [Problems].
func (n *Network) ReadHistory() (*table.Table, error) {
	history, err := table.ReadReadings(n.History, n.Table)
	if err != nil {
		return nil, Problems{n.historyProblem(err)}
	}
	return history, nil
}

// CheckHistories reads the history of each network that has one, and keeps none. Its error is [Problems].
func CheckHistories(networks []Network) (warnings Problems, err error) {
	var problems Problems
	for _, n := range networks {
		n.checkHistory(&problems, &warnings)
	}
	if len(problems) > 0 {
		return warnings, problems
	}
	return warnings, nil
}

func (n *Network) checkHistory(problems, warnings *Problems) {
	if n.History == "" {
		return
	}
	history, err := table.ReadReadings(n.History, n.Table)
	if err != nil {
		*problems = append(*problems, n.historyProblem(err))
		return
	}
	if g, err := history.Grid(); err == nil && g.Step > n.Settings.Grid.Step {
		history.Warnings = append(history.Warnings, fmt.Errorf("its rows are %s apart, so it leaves most steps empty", timetext.FormatDuration(g.Step)))
	}
	for _, warning := range history.Warnings {
		*warnings = append(*warnings, n.historyProblem(warning))
	}
}

func (n *Network) historyProblem(err error) Problem {
	return Problem{n.file, n.prefix + "history", err.Error()}
}
