package page

import (
	"context"
	"math"
	"slices"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/internal/stored"
)

// A stepKind says what a point's value is. It is shown, and is a class of the style sheet.
type stepKind string

const (
	measured  stepKind = "measured"
	estimated stepKind = "estimated"
	suspect   stepKind = "suspect"
	excluded  stepKind = "excluded"
)

// A stepRow is a stored point.
type stepRow struct {
	stored.Point
	Sent float64 // the reading that was kept out of the series, or NaN
	X    float64 // its place across the chart, in percent

	step int64
}

// Kind returns what its value is.
func (s stepRow) Kind() stepKind {
	switch {
	case s.Excluded:
		return excluded
	case s.Suspect:
		return suspect
	case s.Imputed:
		return estimated
	}
	return measured
}

// Note returns what the other columns do not say.
func (s stepRow) Note() (note string) {
	if s.Imputed {
		note = "by " + s.Method
	} else if s.Suspect {
		note = "its neighbours suggest " + significant(s.Expected, 5)
	}
	if s.Imputed && s.EstimatedShare > 0 && s.EstimatedShare < 1 {
		note += ", for " + percent(s.EstimatedShare) + " of the step"
	}
	if !math.IsNaN(s.Sent) {
		note += "; the sensor sent " + reading(s.Sent)
	}
	return note
}

// readSteps returns a sensor's points in a range, with the readings that are stored beside the series.
func (d Daemon) readSteps(ctx context.Context, n *network, s sensorRow, r stepRange) ([]stepRow, error) {
	points, err := d.Storage.read(ctx, n.config, n.Name, s.ID, r.first, r.last)
	if err != nil {
		return nil, err
	}
	sent := map[time.Time]float64{}
	for _, beside := range []struct {
		suffix string
		has    func(stored.Point) bool
	}{
		{engine.AsideSuffix, func(p stored.Point) bool { return s.State == engine.Hidden || p.Suspect && p.Imputed }},
		{engine.ExcludedSuffix, func(p stored.Point) bool { return p.Excluded }},
	} {
		if !slices.ContainsFunc(points, beside.has) {
			continue
		}
		readings, err := d.Storage.read(ctx, n.config, n.Name+beside.suffix, s.ID, r.first, r.last)
		if err != nil {
			return nil, err
		}
		for _, p := range readings {
			sent[p.Time] = p.Value
		}
	}
	rows := make([]stepRow, len(points))
	for i, p := range points {
		step := r.grid.Index(p.Time)
		rows[i] = stepRow{Point: p, Sent: math.NaN(), X: r.across(float64(step)), step: step}
		if v, ok := sent[p.Time]; ok && p.Imputed {
			rows[i].Sent = v
		}
	}
	return rows, nil
}

// NewestFirst returns the steps in the table's order.
func (v *sensorView) NewestFirst() []stepRow {
	rows := slices.Clone(v.Steps)
	slices.Reverse(rows)
	return rows
}
