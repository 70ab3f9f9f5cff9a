package table

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"ekmcd/internal/input/valuetext"
)

// values holds what is needed to read the values of a table, and what was found in and beside them.
type values struct {
	mark            mark
	flagsAfterComma bool           // as in "+0232,1"
	missingValues   []float64      // the declared markers that are numbers
	flagsOf         [][]flagSource // for each value column
	unitColumnOf    []int          // for each value column, or -1
	unqualified     bool           // no column holds flags, units or names of quantities

	flags      []*tally // the first has those in the cells
	units      tally
	quantities []quantityTally
	cellUnit   string // the first unit that a reading has in its cell
	readCount  int    // how many values were not left out
	omitted    map[omission]*tally
	extents    extents
}

// A flagSource is a place where a value may have a flag.
type flagSource struct {
	column int // or inCell
	found  *tally
}

const inCell = -1

func (s flagSource) flag(r record, c cell) string {
	if s.column == inCell {
		return c.flag
	}
	return r.cell(s.column)
}

// A tally collects the distinct texts of one kind, such as the flags in a column.
type tally struct {
	place string // where they are, for messages
	texts []string
	lines []int // where each is first found
	count int   // with repetitions
}

// maxTexts is far more flags, units or quantities than one table has. A column with more holds something else.
const maxTexts = 64

func (y *tally) add(text string, line int) {
	y.count++
	if len(y.texts) <= maxTexts && !slices.Contains(y.texts, text) {
		y.texts, y.lines = append(y.texts, strings.Clone(text)), append(y.lines, line)
	}
}

// holdsMeasurements reports whether the texts are too many or too fine to be names, as in a column of signal quality.
func (y *tally) holdsMeasurements() bool {
	return len(y.texts) > maxTexts || slices.ContainsFunc(y.texts, func(text string) bool {
		v, ok := point.parse(strings.Replace(text, ",", ".", 1))
		return ok && v != math.Trunc(v)
	})
}

// prepareValues runs once the layout is known.
func (t *Table) prepareValues() (err error) {
	if t.QuantityColumn != "" && t.Quantity == "" {
		return t.errorf(0, "%s needs %s too, to say which rows to read", t.name("quantity-column"), t.name("quantity"))
	}
	if t.flagsAfterComma, err = t.hasFlagsAfterComma(); err != nil {
		return err
	}
	if t.flagsAfterComma {
		t.mark = point
	} else if t.mark, err = t.chooseMark(t.valueColumns); err != nil {
		return err
	}
	for _, marker := range t.Missing {
		if v, ok := point.parseAnySize(marker); ok {
			t.missingValues = append(t.missingValues, v)
		}
	}
	t.omitted = map[omission]*tally{forFlag: {}, forUnit: {}, forLimit: {}}
	for _, q := range t.quantityColumns {
		t.quantities = append(t.quantities, quantityTally{column: q.column, ofSensor: map[int]string{}})
	}
	for _, column := range t.columnsNamingQuantities() {
		t.quantities = append(t.quantities, quantityTally{column: column, ofSensor: map[int]string{}})
	}
	t.assignQualifiers()
	t.unqualified = len(t.flagColumns)+len(t.unitColumns)+len(t.quantities) == 0
	return nil
}

// assignQualifiers gives each value column its flags and its units.
func (t *Table) assignQualifiers() {
	newTally := func(place string) *tally {
		t.flags = append(t.flags, &tally{place: place})
		return t.flags[len(t.flags)-1]
	}
	inCells, ofSensors := newTally("after the numbers"), newTally("")
	for _, column := range t.valueColumns {
		t.flagsOf, t.unitColumnOf = append(t.flagsOf, []flagSource{{inCell, inCells}}), append(t.unitColumnOf, -1)
		for _, q := range t.unitColumns {
			if q.of == column || q.of == wholeRow {
				t.unitColumnOf[len(t.unitColumnOf)-1] = q.column
			}
		}
	}
	for _, q := range t.flagColumns {
		found, place := ofSensors, "in column "+quoted([]string{t.header.cell(q.column)})
		if q.of == wholeRow || t.long() {
			found = newTally(place)
		} else { // the flags of a wide table's sensors are compared with each other
			found.place = cmp.Or(found.place, place+" and those like it")
		}
		for i, column := range t.valueColumns {
			if q.of == column || q.of == wholeRow {
				t.flagsOf[i] = append(t.flagsOf[i], flagSource{q.column, found})
			}
		}
	}
}

// readValue returns the ith value of a row, or NaN if it is no reading, and notes what stands in and beside it.
func (t *Table) readValue(r record, i, sensor int) (float64, error) {
	c, ok := t.parseCell(r.cell(t.valueColumns[i]))
	if !ok {
		return 0, t.notANumber(r, t.valueColumns[i])
	}
	if c.isEmpty() {
		return math.NaN(), nil
	}
	if t.unqualified && c.plain && c.unit == "" && !valuetext.IsCertainCode(c.value) { // nearly all values: the rest would do no more
		t.flags[0].add("", r.line)
		t.readCount++
		return c.value, nil
	}
	v, why, shown, err := t.reading(r, i, c)
	if why != forUnit { // choosing a unit may be what leaves one quantity
		t.noteQuantities(r, sensor)
	}
	if why != "" {
		t.omitted[why].add(shown, r.line)
	}
	if err != nil || why != "" || valuetext.IsCertainCode(v) { // the flag and the unit of a code say nothing of the readings
		return v, err
	}
	for _, source := range t.flagsOf[i] {
		flag := source.flag(r, c)
		if t.Values.Quality(flag) == valuetext.Unknown && t.Values.QualityAt(t.header.cell(source.column), flag) == valuetext.Good {
			flag = "" // it is good by its column's name, as true is in "valid"
		}
		if boundOf(flag) == valuetext.Exact {
			source.found.add(flag, r.line)
		}
	}
	if unit := t.unitOf(r, i, c); unit != "" {
		t.units.add(unit, r.line)
	}
	if t.cellUnit == "" && c.unit != "" {
		t.cellUnit = strings.Clone(c.unit)
	}
	t.readCount++
	return v, nil
}

// checkValues refuses a table whose values may not all be good readings of one quantity in one unit.
func (t *Table) checkValues() error {
	return cmp.Or(t.checkQuantities(), t.checkUnits(), t.checkFlags())
}

func (t *Table) checkUnits() error {
	if t.Values.Unit != "" || t.units.holdsMeasurements() || t.unitsAreDevices() {
		return nil
	}
	for k, unit := range t.units.texts {
		if !valuetext.SameUnit(unit, t.units.texts[0]) {
			var otherwise string
			if len(t.unitColumns) > 0 && !t.Values.IsUnit(unit) {
				otherwise = "; if these are no units, add their column to " + t.name("ignore-columns")
			}
			return t.errorf(t.units.lines[k], "the unit is %.40q, but %.40q %s; convert the values, or set %s to the one to read%s",
				unit, t.units.texts[0], t.onLine(t.units.lines[0]), t.name("unit"), otherwise)
		}
	}
	if t.cellUnit != "" && 2*t.units.count < t.readCount {
		return t.errorf(t.units.lines[0], "the unit is %.40q, but most values have none; set %s to the unit of those", t.cellUnit, t.name("unit"))
	}
	return nil
}

// unitsAreDevices reports whether a column "unit" names the devices, as with PA-1 and PA-2.
func (t *Table) unitsAreDevices() bool {
	return !slices.ContainsFunc(t.units.texts, func(text string) bool { return t.Values.IsUnit(text) || !deviceName.MatchString(text) })
}

var deviceName = regexp.MustCompile(`^\pL{2,}[-_ #]?\d+$`)

// checkUnitRow refuses a wide table's row of units if the sensors differ in it. Any other note passes.
func (t *Table) checkUnitRow(r record) error {
	filled := slices.DeleteFunc(slices.Clone(t.valueColumns), func(column int) bool { return isMissing(r.cell(column)) })
	if slices.ContainsFunc(filled, func(column int) bool { return !valuetext.IsCommonUnit(r.cell(column)) }) {
		return nil
	}
	for _, column := range filled {
		if unit, first := r.cell(column), filled[0]; !valuetext.SameUnit(unit, r.cell(first)) {
			return t.errorf(r.line, "column %q is in %q, but %q is in %q; convert the values, or add the columns of one unit to %s",
				t.header.cell(column), unit, t.header.cell(first), r.cell(first), t.name("ignore-columns"))
		}
	}
	return nil
}

// checkFlags refuses flags that vary, unless all are plainly good. Those that are plainly bad are left out already.
func (t *Table) checkFlags() error {
	for _, found := range t.flags {
		inCells := found == t.flags[0]
		unknown := slices.IndexFunc(found.texts, func(flag string) bool { return t.Values.Quality(flag) == valuetext.Unknown })
		if unknown < 0 || len(found.texts) == 1 || !inCells && found.holdsMeasurements() {
			continue
		}
		otherwise := "if they are no flags, add the column to " + t.name("ignore-columns")
		if inCells {
			otherwise = "if one is the unit, set " + t.name("unit")
		}
		return t.errorf(found.lines[unknown], "the quality flags %s are %s, and it is not known what %.40q means; list those of good readings with %s; %s",
			found.place, quoted(found.texts), found.texts[unknown], t.name("accept-flags"), otherwise)
	}
	return nil
}

// warnOfOmitted says how many values were left out for each reason.
func (t *Table) warnOfOmitted() {
	for _, why := range slices.Sorted(maps.Keys(t.omitted)) {
		if found := t.omitted[why]; found.count > 0 {
			t.Warnings = append(t.Warnings, t.errorf(found.lines[0], "values left out %s (%s): %d", why, quoted(found.texts), found.count))
		}
	}
}
