package table

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"ekmcd/imputer"
	"ekmcd/internal/angle"
	"ekmcd/internal/input/valuetext"
)

// A cell is what the text of a reading says.
type cell struct {
	value      float64 // NaN if there is no reading; with a bound it is the limit, or NaN if that is not given
	bound      valuetext.Bound
	unit, flag string
	plain      bool // the text is a number, with at most a unit
}

func (c cell) isEmpty() bool { return math.IsNaN(c.value) && c.bound == valuetext.Exact }

// parseCell reports false if the text is not that of a reading, nor says that there is none.
func (t *Table) parseCell(text string) (c cell, ok bool) {
	if text == "" || t.declaredMissing(text) {
		return cell{value: math.NaN()}, true
	}
	c.value, c.plain = t.mark.parseAnySize(text)
	if !c.plain {
		c, ok = t.parseOtherCell(text)
		if !ok {
			return c, false
		}
	}
	if slices.Contains(t.missingValues, c.value) {
		return cell{value: math.NaN()}, true
	}
	return c, true
}

// parseOtherCell reads a text that is not just a number.
func (t *Table) parseOtherCell(text string) (c cell, ok bool) {
	if isMissing(text) {
		return cell{value: math.NaN()}, true
	}
	if v, ok := angle.Compass(text); ok && t.Rule.Kind == imputer.Direction {
		return cell{value: v}, true
	}
	if i := strings.LastIndexByte(text, ','); i > 0 && (t.flagsAfterComma || !hasDigit(text[i:])) {
		text, c.flag = text[:i], strings.TrimSpace(text[i+1:])
	}
	parts, ok := valuetext.Split(text)
	c.value, c.bound = math.NaN(), parts.Bound
	if parts.Number != "" {
		c.value, ok = t.mark.parseAnySize(parts.Number)
	}
	if t.Values.IsUnit(parts.Suffix) {
		c.unit = parts.Suffix
	} else {
		c.flag = cmp.Or(parts.Suffix, c.flag)
	}
	c.plain = c.flag == "" && c.bound == valuetext.Exact
	return c, ok
}

// An omission is a reason why a value is no reading. It completes "left out ...".
type omission string

const (
	forFlag  omission = "for their quality flags"
	forUnit  omission = "for their units"
	forLimit omission = "as beyond the detection limit"
)

// reading returns what the ith value of a row counts as, which is NaN for no reading. For a value
// that is left out, it also returns why, and the text that shows it.
func (t *Table) reading(r record, i int, c cell) (v float64, why omission, shown string, err error) {
	column := t.valueColumns[i]
	for _, source := range t.flagsOf[i] {
		if flag := source.flag(r, c); boundOf(flag) != valuetext.Exact {
			c.bound = boundOf(flag)
		} else if t.Values.QualityAt(t.header.cell(source.column), flag) == valuetext.Bad {
			return math.NaN(), forFlag, flag, nil
		}
	}
	if unit := t.unitOf(r, i, c); !t.Values.AcceptsUnit(unit) {
		return math.NaN(), forUnit, unit, nil
	}
	v, ok := t.Values.BelowLimit.Value(c.bound, c.value)
	switch {
	case !ok && math.IsNaN(c.value):
		err = t.errorf(r.line, "%.40q in column %q means less than a detection limit, which it does not give; set %s to missing or zero, or add it to %s",
			r.cell(column), t.header.cell(column), t.name("below-limit"), t.name("missing"))
	case !ok:
		err = t.errorf(r.line, "%.40q in column %q is a detection limit, not a measured value; set %s to missing, zero, half or limit",
			r.cell(column), t.header.cell(column), t.name("below-limit"))
	case math.IsNaN(v):
		why, shown = forLimit, r.cell(column)
	}
	return v, why, shown, err
}

// boundOf tells the flags which say that the value beside them is a detection limit.
func boundOf(flag string) valuetext.Bound {
	switch flag {
	case "<":
		return valuetext.Below
	case ">":
		return valuetext.Above
	}
	return valuetext.Exact
}

// unitOf returns the unit of a row's ith value: the one in its cell, or else in its column of units.
func (t *Table) unitOf(r record, i int, c cell) string {
	if unit := r.cell(t.unitColumnOf[i]); c.unit == "" && unit != "" && !isMissing(unit) {
		return unit
	}
	return c.unit
}

func (t *Table) notANumber(r record, column int) error {
	advice := "if it means no reading, add it to " + t.name("missing")
	if _, ok := angle.Compass(r.cell(column)); ok {
		fix := "set " + t.name("kind") + " to direction"
		if t.InWith {
			fix = "give the file as --with direction=FILE"
		}
		advice = "if it is a compass point, " + fix + "; " + advice
	}
	return t.errorf(r.line, "%.40q in column %q is not a number with a decimal %s; %s", r.cell(column), t.header.cell(column), t.mark, advice)
}

// filledCells returns the new texts, by column, of the cells that change when a row of a wide table is
// written back. Estimate returns the value for the sensor of the ith value column.
func (t *Table) filledCells(r record, estimate func(i int) float64) map[int]string {
	changed := map[int]string{}
	for i, column := range t.valueColumns {
		c, _ := t.parseCell(r.cell(column))
		v, why, _, _ := t.reading(r, i, c)
		if math.IsNaN(v) || t.Rule.Check(v) != "" || t.isCode(t.sensorOfColumn[i], v) || t.excluded[place{r.line, t.sensorOfColumn[i]}] {
			v = estimate(i)
		} else if c.plain && v == c.value { // any other text, such as a compass point, would not match the estimates
			continue
		}
		changed[column] = t.valueText(v)
		if why == forUnit && t.unitColumnOf[i] >= 0 {
			changed[t.unitColumnOf[i]] = t.cellText(asText(t.Values.Unit))
		}
	}
	return changed
}

// valueText writes a value as the table's cells have it: with their unit, if they have one.
func (t *Table) valueText(v float64) string {
	if t.cellUnit == "" || math.IsNaN(v) {
		return t.numberText(v)
	}
	return t.cellText(t.mark.format(v) + " " + t.cellUnit)
}
