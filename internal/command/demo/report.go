package demo

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// A report prints each step once its estimates are stored, and keeps the score.
type report struct {
	*Scenario
	out    io.Writer
	sites  []imputer.Position
	points map[cell]storage.Point // the first stored for each: the live estimate
	shown  int                    // rows

	scored, covered int
	absError, idw   float64 // sums of absolute errors
}

type cell struct {
	sensor string
	step   int64
}

func newReport(s *Scenario, out io.Writer) *report {
	r := &report{Scenario: s, out: out, sites: sensor.Positions(s.truth.Sensors), points: map[cell]storage.Point{}}
	fmt.Fprintf(out, "%d sensors with %d steps of history publish to NATS, and %d of them fail.\n", len(r.sites), len(s.history.Rows), len(s.failed))
	if s.hasHumidity() {
		fmt.Fprintln(out, "They measure temperature at stations in hills, whose humidity still reports.")
	}
	fmt.Fprintf(out, "\n%19s", "")
	for _, i := range s.failed {
		fmt.Fprintf(out, "%20.17s", s.truth.Sensors[i].ID)
	}
	fmt.Fprintf(out, "\n%-19s%s\n", "time (UTC)", strings.Repeat("     truth  estimate", len(s.failed)))
	return r
}

// add takes stored points, and reports whether every step has been shown.
func (r *report) add(points []storage.Point) (done bool) {
	for _, p := range points {
		c := cell{p.Sensor, r.grid.Index(p.Time)}
		if _, seen := r.points[c]; !seen && p.Measurement == Measurement {
			r.points[c] = p
		}
	}
	for r.shown < shownSteps && r.show(r.shown) {
		r.shown++
	}
	return r.shown == shownSteps
}

// show prints and scores a row, if all its points are in.
func (r *report) show(row int) bool {
	truth := r.truth.Rows[row]
	var points []storage.Point
	for _, i := range r.failed {
		p, ok := r.points[cell{r.truth.Sensors[i].ID, r.grid.Index(truth.Time)}]
		if !ok {
			return false
		}
		points = append(points, p)
	}

	fmt.Fprint(r.out, truth.Time.UTC().Format(time.DateTime))
	for k, i := range r.failed {
		p, actual, estimate := points[k], truth.Values[i], math.NaN()
		if p.Imputed {
			estimate = p.Value
			r.score(p, actual, imputer.IDW(r.sites[i], r.sites, r.sent.Rows[row].Values))
		}
		fmt.Fprint(r.out, number(actual), number(estimate))
	}
	fmt.Fprintln(r.out)
	return true
}

func number(v float64) string {
	if math.IsNaN(v) {
		return fmt.Sprintf("%10s", "-")
	}
	return fmt.Sprintf(" %9.2f", v)
}

func (r *report) score(p storage.Point, actual, idw float64) {
	if math.IsNaN(actual) || math.IsNaN(idw) {
		return
	}
	r.scored++
	r.absError += math.Abs(p.Value - actual)
	r.idw += math.Abs(idw - actual)
	if p.Lower <= actual && actual <= p.Upper {
		r.covered++
	}
}

func (r *report) summarise() error {
	if r.scored == 0 {
		return errors.New("the demo ended before an estimate was stored")
	}
	if r.shown < shownSteps {
		fmt.Fprintf(r.out, "Stopped after %d of %d steps.\n", r.shown, shownSteps)
	}
	n := float64(r.scored)
	_, err := fmt.Fprintf(r.out, `
Mean absolute error of %d estimates
  ekmcd                       %.3g
  inverse-distance weighting  %.3g
The %.0f%% intervals held the truth %.0f%% of the time.
`, r.scored, r.absError/n, r.idw/n, 100*r.settings(Measurement).Level, 100*float64(r.covered)/n)
	return err
}
