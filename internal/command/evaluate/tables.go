package evaluate

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"ekmcd/internal/command/console"
	"ekmcd/internal/stats"
)

// comparedMethods is how many methods after the best have a column in the table of sensors.
const comparedMethods = 4

// A table is text in rows, of which the first is the heading. The terminal and the page show the same ones.
type table [][]string

func (s score) cells() []string {
	return []string{s.MAE.String(), s.RMSE.String(), s.MAPE.percent(), s.Coverage.share()}
}

func (r *result) methodTable() table {
	t := table{{"method", "MAE", "RMSE", "MAPE", "coverage", "width", "seconds", "made by"}}
	for _, m := range r.Methods {
		t = append(t, slices.Concat([]string{m.Name}, m.cells(), []string{m.Width.String(), fmt.Sprintf("%.2f", m.Seconds), m.madeByText()}))
	}
	return t
}

// levelTable is nil without levels.
func (r *result) levelTable() table {
	if len(r.Bounds) == 0 {
		return nil
	}
	t := table{{"method", "estimates", "log loss: field", "prior", "binned", "accuracy: field", "prior", "binned"}}
	for _, m := range r.Methods {
		l := m.Levels
		t = append(t, []string{
			m.Name, strconv.Itoa(l.Count), l.Field.LogLoss.String(), l.Prior.LogLoss.String(), l.Binned.LogLoss.String(),
			l.Field.Accuracy.share(), l.Prior.Accuracy.share(), l.Binned.Accuracy.share(),
		})
	}
	return t
}

// sensorTable has the best method's figures and the next methods' MAE, for the worst sensor first.
func (r *result) sensorTable() table {
	best, others := r.Methods[0], r.Methods[1:min(len(r.Methods), 1+comparedMethods)]
	t := table{{"sensor", "readings", "MAE", "RMSE", "MAPE", "coverage"}}
	for _, m := range others {
		t[0] = append(t[0], "MAE of "+m.Name)
	}
	for _, k := range best.worstFirst() {
		s := best.Sensors[k]
		row := append([]string{printable(s.ID), strconv.Itoa(s.Count)}, s.cells()...)
		for _, m := range others {
			row = append(row, m.Sensors[k].MAE.String())
		}
		t = append(t, row)
	}
	return t
}

// worstFirst returns the places in m.Sensors by falling MAE, and last those that have none.
func (m methodScore) worstFirst() []int {
	order := stats.UpTo(len(m.Sensors))
	slices.SortStableFunc(order, func(a, b int) int { return byError(-m.Sensors[a].MAE, -m.Sensors[b].MAE) })
	return order
}

// printable quotes an id that could break a row or control a terminal.
func printable(id string) string {
	if strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.Quote(id)
	}
	return id
}

func (t table) String() string {
	var text strings.Builder
	for _, row := range t {
		text.WriteString(strings.Join(row, "\t") + "\n")
	}
	return console.Align(text.String(), 2)
}

func (r *result) levelsTitle() string {
	return "Levels with bounds at " + strings.ReplaceAll(strings.Trim(fmt.Sprint(r.Bounds), "[]"), " ", ", ")
}

func (r *result) writeText(w io.Writer) error {
	parts := []string{r.setting() + "\n", r.methodTable().String(), strings.Join(append(r.notes(), r.verdict()), "\n") + "\n"}
	if levels := r.levelTable(); levels != nil {
		parts = append(parts, fmt.Sprintf("%s:\n%s%s\n", r.levelsTitle(), levels, binningNote))
	}
	if note := r.untested(); note != "" {
		parts = append(parts, note+"\n")
	}
	parts = append(parts, fmt.Sprintf("%s by sensor, worst first:\n%s", r.Methods[0].Name, r.sensorTable()))
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}
