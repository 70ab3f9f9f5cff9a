package evaluate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	unknown = "-"

	binningNote = "Binning has no probabilities: for its log loss, the binned level is given binning's accuracy, " +
		"and the other levels share the rest evenly."
)

// String gives four significant digits, with an exponent only if the figure is huge or tiny.
func (f figure) String() string {
	v := float64(f)
	switch size := math.Abs(v); {
	case !f.known():
		return unknown
	case size < 1e-4 || size >= 1e9:
		return strconv.FormatFloat(v, 'g', 4, 64)
	default:
		return strconv.FormatFloat(v, 'f', max(3-int(math.Floor(math.Log10(size))), 0), 64)
	}
}

func (f figure) percent() string {
	switch {
	case !f.known():
		return unknown
	case f >= 1e6:
		return fmt.Sprintf("%.3g%%", float64(f))
	}
	return fmt.Sprintf("%.1f%%", float64(f))
}

func (f figure) share() string { return (100 * f).percent() }

func count(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return fmt.Sprint(n, " ", thing)
}

// madeByText lists the methods that the estimates name, the commonest first.
func (m methodScore) madeByText() string {
	names := slices.SortedFunc(maps.Keys(m.MadeBy), func(a, b string) int {
		return cmp.Or(m.MadeBy[b]-m.MadeBy[a], strings.Compare(a, b))
	})
	if len(names) > 1 {
		for i, name := range names {
			names[i] += " " + mean(float64(m.MadeBy[name]), m.Count).share()
		}
	}
	return cmp.Or(strings.Join(names, ", "), unknown)
}

// verdict says in a sentence or two which method is best, and by how much.
func (r *result) verdict() string {
	best := r.Methods[0]
	text := fmt.Sprintf("%s has a mean absolute error of %s", best.Name, best.MAE)
	if len(r.Methods) > 1 && r.Methods[1].MAE.known() {
		next := r.Methods[1]
		if gain := 1 - best.MAE/next.MAE; gain >= 0.0005 { // a smaller one would print as 0.0%
			text = fmt.Sprintf("%s is best, with a mean absolute error of %s, which is %s less than that of %s", best.Name, best.MAE, gain.share(), next.Name)
		} else {
			text = fmt.Sprintf("%s and %s tie for best, with a mean absolute error of %s", best.Name, next.Name, best.MAE)
		}
	}
	text += fmt.Sprintf(". The %.4g%% intervals of %s held %s of the true values.", 100*r.Level, best.Name, best.Coverage.share())
	if method, _, _ := strings.Cut(best.Name, ":"); 2*best.MadeBy[method] < best.Count {
		text += fmt.Sprintf(" Its estimates were made by %s.", best.madeByText())
	}
	return text
}

// setting says what was hidden, and what was scored.
func (r *result) setting() string {
	how := map[Case]string{Outage: "dark throughout", Gaps: "dark in random gaps", Virtual: "dark throughout and without history"}[r.Case]
	if r.History != "" {
		how += ", with " + r.History + " of history"
	}
	if r.Rounds > 0 {
		how += ", in turn over " + count(r.Rounds, "round")
	}
	kind := "live"
	if r.Settled {
		kind = "settled"
	}
	return fmt.Sprintf("Trained on %d steps of %s and tested on %d, from %s, with %d of %d sensors %s: %s, against %s estimates.",
		r.TrainRows, r.Step, r.TestRows, r.TestFrom.Format("2006-01-02 15:04 MST"), len(r.Hidden), len(r.data.Sensors), how,
		count(r.Readings, "hidden reading"), kind)
}

// untested says that the ranking of the sensors leaves some out, or is empty if it does not.
func (r *result) untested() string {
	if len(r.Hidden) == len(r.data.Sensors) {
		return ""
	}
	text := fmt.Sprintf("The worst sensors are only among the %d of %d that were tested.", len(r.Hidden), len(r.data.Sensors))
	if r.Rounds > 0 {
		return text + " The others have too few readings."
	}
	return text + " --all-sensors tests all in turn."
}

// notes are what a reader of the table of methods must also know.
func (r *result) notes() (notes []string) {
	for _, m := range r.Methods {
		if m.Count < r.Readings {
			notes = append(notes, fmt.Sprintf("%s had no estimate for %s, which its figures leave out.", m.Name, count(r.Readings-m.Count, "hidden reading")))
		}
	}
	for _, s := range r.Skipped {
		notes = append(notes, "Skipped: "+s.Reason+".") // which names the method
	}
	return notes
}
