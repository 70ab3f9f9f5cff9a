package evaluate

import (
	_ "embed" // the page
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"slices"

	"ekmcd/internal/command/evaluate/chart"
	"ekmcd/internal/command/holdout"
	"ekmcd/window"
)

// Limits that keep the page small, whatever the network.
const (
	maxTableRows = 200 // in the table of sensors
	maxBars      = 16  // of sensors
	seriesSteps  = 240
)

//go:embed report.html
var reportHTML string

type page struct {
	File, Verdict, Setting, Best, Level string
	Notes                               []string
	Descriptions                        []description
	Untested                            string
	Methods, Levels, Sensors            table
	LevelsTitle, BinningNote            string
	Hidden, MostBars                    int
	ByMethod, BySensor, Map, Scatter    template.HTML
	Series                              []seriesPanel
}

type seriesPanel struct {
	ID, Rank string
	MAE      figure
	Chart    template.HTML
}

// writeReport writes a page that needs no other file.
func (r *result) writeReport(w io.Writer, readings string) error {
	best, sensors := r.Methods[0], r.sensorTable()
	p := page{
		File: filepath.Base(readings), Verdict: r.verdict(), Setting: r.setting(), Notes: r.notes(),
		Best: best.Name, Level: fmt.Sprintf("%.4g%%", 100*r.Level), Hidden: len(r.Hidden), MostBars: maxBars,
		Methods: r.methodTable(), Levels: r.levelTable(), Sensors: sensors[:min(len(sensors), 1+maxTableRows)],
		LevelsTitle: r.levelsTitle(), BinningNote: binningNote, Descriptions: r.describeMethods(), Untested: r.untested(),
	}

	var byMethod, bySensor []chart.Bar
	for _, m := range r.Methods {
		byMethod = append(byMethod, chart.Bar{Name: m.Name, Value: m.MAE.or(0), Text: m.MAE.String(), Marked: m.Name == best.Name})
	}
	var scored []sensorScore
	for _, k := range best.worstFirst() {
		if s := best.Sensors[k]; s.MAE.known() {
			scored = append(scored, s)
			bySensor = append(bySensor, chart.Bar{Name: printable(s.ID), Value: float64(s.MAE), Text: s.MAE.String(), Marked: true})
		}
	}
	p.ByMethod, p.BySensor = chart.Bars(byMethod, chart.Wide), chart.Bars(bySensor[:min(len(bySensor), maxBars)], chart.Narrow)
	p.Map, p.Scatter, p.Series = r.siteMap(scored), r.scatter(), r.seriesPanels(scored)

	t, err := template.New("report").Parse(reportHTML)
	if err != nil {
		return err
	}
	return t.Execute(w, p)
}

func (r *result) siteMap(scored []sensorScore) template.HTML {
	sites := make([]chart.Site, len(r.data.Sensors))
	for i, s := range r.data.Sensors {
		sites[i] = chart.Site{Name: printable(s.ID), X: s.X, Y: s.Y}
	}
	for _, s := range scored {
		sites[s.sensor].Marked, sites[s.sensor].Value = true, float64(s.MAE)
	}
	return chart.Map(sites, r.data.Sensors[0].Geographic)
}

func (r *result) scatter() template.HTML {
	pairs := make([]chart.Pair, len(r.outcomes))
	for k, o := range r.outcomes {
		pairs[k] = chart.Pair{X: o.Truth, Y: o.Estimate.Value}
	}
	return chart.Scatter(pairs, "true value", "estimate")
}

// seriesPanels draws the best, the median and the worst of the sensors, which come worst first.
func (r *result) seriesPanels(scored []sensorScore) (panels []seriesPanel) {
	add := func(rank string, s sensorScore) {
		panels = append(panels, seriesPanel{printable(s.ID), rank, s.MAE, r.series(s.sensor)})
	}
	n := len(scored)
	if n == 1 {
		add("the only one", scored[0])
	}
	if n > 1 {
		add("the best of those tested", scored[n-1])
	}
	if n > 2 {
		add("the median", scored[n/2])
	}
	if n > 1 {
		add("the worst of those tested", scored[0])
	}
	return panels
}

// series draws the earliest stretch of the tested rows that has the most estimates of a sensor.
func (r *result) series(sensor int) template.HTML {
	d := r.data
	own := slices.DeleteFunc(slices.Clone(r.outcomes), func(o holdout.Outcome) bool { return o.Sensor != sensor })
	var busiest []holdout.Outcome
	for from, to := 0, 0; from < len(own); from++ {
		for to < len(own) && d.Steps[own[to].Row] < d.Steps[own[from].Row]+seriesSteps {
			to++
		}
		if to-from > len(busiest) {
			busiest = own[from:to]
		}
	}
	first := min(d.Steps[busiest[0].Row], d.Steps[len(d.Steps)-1]-seriesSteps+1)

	var truth, estimates []chart.Sample
	for row := d.Cut(); row < len(d.Rows); row++ {
		if step, v := d.Steps[row], d.Rows[row][sensor]; first <= step && step < first+seriesSteps && figure(v).known() {
			truth = append(truth, sample(d.Settings.Grid, step, v, v, v))
		}
	}
	for _, o := range busiest {
		estimates = append(estimates, sample(d.Settings.Grid, d.Steps[o.Row], o.Estimate.Value, o.Estimate.Lower, o.Estimate.Upper))
	}
	return chart.Series(truth, estimates, d.Settings.Grid.Step)
}

func sample(grid window.Grid, step int64, value, lower, upper float64) chart.Sample {
	return chart.Sample{Time: grid.Start(step), Value: value, Lower: lower, Upper: upper}
}
