package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"ekmcd/storage"
	"ekmcd/window"
)

// asText keeps a spreadsheet from running an id as a formula, by the apostrophe that marks text.
func asText(id string) string {
	if id != "" && strings.ContainsAny(id[:1], "=+-@") && !isNumber(id) {
		return "'" + id
	}
	return id
}

// WriteLong writes a row for each estimate, with columns for the levels if there are several.
func WriteLong(w io.Writer, estimates []storage.Point, levels int) error {
	out, cells := csv.NewWriter(w), []string{"time", "sensor", "value", "lower", "upper", "method"}
	if levels > 1 {
		cells = append(cells, "level", "level_expected")
		for k := range levels {
			cells = append(cells, "level_p"+strconv.Itoa(k+1))
		}
	}
	_ = out.Write(cells) // Error reports every failure
	for _, p := range estimates {
		cells = append(cells[:0], p.Time.UTC().Format(time.RFC3339Nano), asText(p.Sensor), point.format(p.Value), point.format(p.Lower), point.format(p.Upper), p.Method)
		if levels > 1 {
			likeliest, expected := p.Level()
			cells = append(cells, strconv.Itoa(likeliest))
			for _, v := range append([]float64{expected}, p.Levels...) {
				cells = append(cells, strconv.FormatFloat(v, 'f', 6, 64))
			}
		}
		_ = out.Write(cells)
	}
	out.Flush()
	return out.Error()
}

// A wideWriter writes a value for each listed sensor at each step.
type wideWriter struct {
	*Table
	grid      window.Grid
	estimates []storage.Point // by time
	place     map[string]int  // each sensor's place in the list

	step    int64 // the step that values holds
	values  []float64
	suspect []int // the places of the sensors whose estimates in that step replace a suspect reading
}

// WriteWide writes the table with its gaps filled from estimates, which are in time order. The
// table must have been read with a sensor list.
//
// A wide table is written back as it was, with a column added for each listed sensor that it lacks.
// For a long table, a logger's file, several files or all steps, the result is a new table with a row for each step.
func (t *Table) WriteWide(w io.Writer, g window.Grid, estimates []storage.Point, allSteps bool) error {
	f := wideWriter{Table: t, grid: g, estimates: estimates, place: map[string]int{}}
	for i, s := range t.Sensors {
		f.place[s.ID] = i
	}
	out := bufio.NewWriter(w) // keeps its first error for Flush
	if t.hasBOM {
		_, _ = out.WriteString("\ufeff")
	}
	if t.long() || t.logger != "" || t.joined || allSteps {
		f.writeSteps(out, allSteps)
	} else if err := f.writeInPlace(out); err != nil {
		return err
	}
	return out.Flush()
}

// at returns each listed sensor's aggregated readings in a step, or its estimate if it has none or that completes or replaces them.
func (f *wideWriter) at(step int64) []float64 {
	if f.values != nil && f.step == step {
		return f.values
	}
	start, end := f.grid.Start(step), f.grid.Start(step+1)
	f.step, f.values = step, slices.Repeat([]float64{math.NaN()}, len(f.place))
	f.suspect = f.suspect[:0]
	superseded := make([]bool, len(f.place))
	for _, p := range between(f.estimates, start, end, func(p storage.Point) time.Time { return p.Time }) {
		f.values[f.place[p.Sensor]], superseded[f.place[p.Sensor]] = p.Value, p.Suspect || p.Count > 0
		if p.Suspect && p.Count == 0 { // a completed step is made from its readings
			f.suspect = append(f.suspect, f.place[p.Sensor])
		}
	}
	readings := make([][]float64, len(f.place))
	inStep := entryList{between(f.entries.runs, start, end, func(r run) time.Time { return fromNanos(f.timeOf(r)) }), f.entries.values}
	for e := range inStep.all() {
		i := f.place[f.sensorIndex.ids[e.sensor]]
		readings[i] = append(readings[i], e.value)
	}
	for i, values := range readings {
		if len(values) > 0 && !superseded[i] {
			f.values[i] = cmp.Or(f.Aggregate, window.Mean).Of(values)
		}
	}
	return f.values
}

// between returns the part of a slice in time order that lies in [start, end).
func between[T any](items []T, start, end time.Time, timeOf func(T) time.Time) []T {
	compare := func(item T, t time.Time) int { return timeOf(item).Compare(t) }
	from, _ := slices.BinarySearchFunc(items, start, compare)
	to, _ := slices.BinarySearchFunc(items, end, compare)
	return items[from:to]
}

// cellText writes text as a cell of this table.
func (t *Table) cellText(text string) string {
	if strings.ContainsRune(text, t.delimiter) || strings.Contains(text, `"`) {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

func (t *Table) numberText(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return t.cellText(t.mark.format(v))
}

func (f *wideWriter) writeSteps(out *bufio.Writer, allSteps bool) {
	ending := "\n"
	if bytes.HasSuffix(f.text[:f.header.end], []byte("\r\n")) {
		ending = "\r\n"
	}
	cells := []string{"time"}
	for _, s := range f.Sensors {
		cells = append(cells, f.cellText(asText(s.ID)))
	}
	_, _ = out.WriteString(strings.Join(cells, string(f.delimiter)) + ending)
	steps := f.Steps(f.grid)
	if allSteps {
		steps = f.AllSteps(f.grid)
	}
	for _, step := range steps {
		cells[0] = f.grid.Start(step).Format(time.RFC3339Nano)
		for i, v := range f.at(step) {
			cells[1+i] = f.numberText(v)
		}
		_, _ = out.WriteString(strings.Join(cells, string(f.delimiter)) + ending)
	}
}

// writeInPlace copies the file's text, changing only the empty cells, the replaced ones and the ends of the rows.
func (f *wideWriter) writeInPlace(out *bufio.Writer) error {
	var lacking []int
	for i, s := range f.Sensors {
		if _, ok := f.sensorIndex.number[s.ID]; !ok {
			lacking = append(lacking, i)
		}
	}
	edit, rows := newEditor(f.csvFile, out), f.rows
	for r, err := range f.records() {
		if err != nil {
			return err
		}
		if r.line == f.header.line {
			for _, i := range lacking {
				edit.add(r, f.cellText(asText(f.Sensors[i].ID)))
			}
		}
		if len(rows) == 0 || rows[0].line != r.line {
			continue
		}
		at := rows[0].time
		rows = rows[1:]
		if at == skippedTime {
			continue
		}
		step := f.grid.Index(fromNanos(at))
		filled := f.filledCells(r, func(i int) float64 { return f.at(step)[f.place[f.sensorIndex.ids[f.sensorOfColumn[i]]]] })
		f.replaceSuspect(step, filled)
		for _, column := range slices.Sorted(maps.Keys(filled)) {
			edit.replace(r, column, filled[column])
		}
		for _, i := range lacking {
			edit.add(r, f.valueText(f.at(step)[i]))
		}
	}
	edit.copyTo(len(f.text))
	return nil
}

// replaceSuspect adds to a row's changed cells those whose readings an estimate replaces.
func (f *wideWriter) replaceSuspect(step int64, changed map[int]string) {
	if len(between(f.estimates, f.grid.Start(step), f.grid.Start(step+1), func(p storage.Point) time.Time { return p.Time })) == 0 {
		return // which spares a row without estimates the work of at
	}
	values := f.at(step)
	for i, column := range f.valueColumns {
		if place := f.place[f.sensorIndex.ids[f.sensorOfColumn[i]]]; slices.Contains(f.suspect, place) {
			changed[column] = f.valueText(values[place])
		}
	}
}
