package table

import (
	"fmt"
	"slices"
	"strings"

	"ekmcd/internal/angle"
	"ekmcd/internal/input/valuetext"
)

// The usual names of columns, normalised.
var (
	siteTraitNames = strings.Fields("field species component element") // of quantities, or of what a sensor is attached to
	heightNames    = strings.Fields("elevation altitude height elev alt elevationm altitudem heightm höhe altitud")
	calendarNames  = strings.Fields("year month minute second weekday index")
)

// A Quantity is one of several in a table.
type Quantity struct {
	Name    string // of its column or, if InRows, in the column of quantities
	InRows  bool
	Compass bool // its values are compass points
}

// Select returns the options that read this quantity alone.
func (q Quantity) Select(o Options) Options {
	if q.InRows {
		o.Quantity = q.Name
	} else {
		o.ValueColumn = q.Name
	}
	return o
}

// quantityColumn returns the column that the options or its name mark as that of the quantities.
func (t *Table) quantityColumn() (int, error) {
	if i := slices.IndexFunc(t.header.cells, valuetext.IsQuantityName); i >= 0 && t.QuantityColumn == "" {
		return i, nil
	}
	return t.column("the quantities", "quantity-column", t.QuantityColumn, nil)
}

// columnsNamingQuantities returns the columns without a usual name that say what a long table's "value" is, as with NO2 and O3.
// Beside a column such as "aqi", they may only name its main cause.
func (t *Table) columnsNamingQuantities() []int {
	if !t.long() || !slices.Contains(valueNames, normalise(t.header.cell(t.valueColumns[0]))) {
		return nil
	}
	free, _ := t.freeColumns()
	head := t.head()
	return slices.DeleteFunc(free, func(column int) bool {
		return column == t.sensorColumn || !slices.ContainsFunc(head, func(r record) bool {
			return r.line > t.header.line && valuetext.QuantityCalled(r.cell(column)) != ""
		})
	})
}

// A quantityTally collects the names in a column that may say which quantity a row has.
type quantityTally struct {
	tally
	column    int
	ofSensor  map[int]string // each sensor's first
	mixedLine int            // where a sensor first has another, or 0
}

func (t *Table) noteQuantities(r record, sensor int) {
	for k := range t.quantities {
		q := &t.quantities[k]
		name := r.cell(q.column)
		if name == "" {
			continue
		}
		q.add(name, r.line)
		if first, ok := q.ofSensor[sensor]; !ok {
			q.ofSensor[sensor] = strings.Clone(name)
		} else if q.mixedLine == 0 && !strings.EqualFold(first, name) {
			q.mixedLine = r.line
		}
	}
}

// checkQuantities refuses several quantities at one sensor. If the column's name leaves no doubt, sensors may not differ either.
func (t *Table) checkQuantities() error {
	for _, q := range t.quantities {
		name, line := t.header.cell(q.column), q.mixedLine
		other := slices.IndexFunc(q.texts, func(text string) bool { return !strings.EqualFold(text, q.texts[0]) })
		if other >= 0 && valuetext.IsQuantityName(name) && !slices.Contains(siteTraitNames, strings.ToLower(name)) {
			line = q.lines[other]
		}
		if line > 0 && (!q.holdsMeasurements() || !isNumber(q.texts[0]) && valuetext.IsQuantityName(name)) {
			example := fmt.Sprintf("--where %.80q", name+"="+q.texts[0])
			if t.InConfig {
				example = fmt.Sprintf("where = { %q = %.60q }, or for this file alone with quantity and quantity_column", name, q.texts[0])
			}
			return t.errorf(line, "column %q names several quantities: %s; choose one with %s; if they are all the same quantity, add the column to %s",
				name, quoted(q.texts), example, t.name("ignore-columns"))
		}
	}
	return nil
}

// Quantities returns those of a table that has several: in a column each, or named in one column.
// It returns none if the table has only one, or the options choose one. LeftOut names the columns that it takes for no quantity.
func Quantities(path string, o Options) (found []Quantity, leftOut []string, err error) {
	s, err := openCSV(path, o)
	if err != nil || o.Quantity != "" {
		return nil, nil, err
	}
	t := &Table{csvFile: s, sensorIndex: newSensorIndex(s.Sensors)}
	if err := t.findHeader(); err != nil {
		return nil, nil, err
	}
	if err := t.findTimeColumns(); err != nil {
		return nil, nil, err
	}
	if err := t.findQualifiers(); err != nil {
		return nil, nil, err
	}
	if err := t.findIDColumns(); err != nil {
		return nil, nil, err
	}
	columns, rest := t.freeColumns()
	named := slices.IndexFunc(t.quantityColumns, func(q qualifier) bool { return valuetext.IsQuantityName(t.header.cell(q.column)) })
	if t.QuantityColumn != "" || named >= 0 {
		found, err = t.quantitiesInRows(columns)
		return found, nil, err
	}
	if !t.looksLong(rest) || o.ValueColumn != "" || rest.named("", valueNames) >= 0 {
		return nil, nil, nil
	}
	return t.quantitiesInColumns(columns)
}

// A cellCount says what a quantity's cells hold.
type cellCount struct{ numbers, compass, text int }

func (c *cellCount) add(s *csvFile, cell string) {
	switch _, compass := angle.Compass(cell); {
	case isMissing(cell) || s.declaredMissing(cell):
	case isNumber(cell):
		c.numbers++
	case compass:
		c.compass++
	default:
		c.text++
	}
}

func (c *cellCount) mostlyValues() bool { return c.numbers+c.compass > c.text }

func (t *Table) quantitiesInRows(columns []int) (found []Quantity, err error) {
	named, err := t.quantityColumn()
	if err != nil {
		return nil, err
	}
	if i := t.header.named(t.ValueColumn, valueNames); i >= 0 {
		columns = []int{i}
	}
	var counts []cellCount
	for r, err := range t.body() {
		if err != nil {
			return nil, err
		}
		name := r.cell(named)
		if name == "" || !t.isChosen(r) || !hasDigit(t.timeText(r)) {
			continue
		}
		k := slices.IndexFunc(found, func(q Quantity) bool { return strings.EqualFold(q.Name, name) })
		if k < 0 {
			k, found, counts = len(found), append(found, Quantity{Name: strings.Clone(name), InRows: true}), append(counts, cellCount{})
		}
		if len(found) > maxTexts {
			return nil, t.errorf(r.line, "column %q names more than %d quantities; if it names none, add it to %s", t.header.cell(named), maxTexts, t.name("ignore-columns"))
		}
		for _, column := range columns {
			counts[k].add(t.csvFile, r.cell(column))
		}
		found[k].Compass = counts[k].compass > counts[k].numbers
	}
	if len(found) == 1 && t.QuantityColumn == "" && t.header.named(t.SensorColumn, sensorNames) >= 0 {
		return nil, nil
	}
	return found, nil
}

// quantitiesInColumns takes the columns of values, but for those that describe the site or the time.
func (t *Table) quantitiesInColumns(columns []int) (found []Quantity, leftOut []string, err error) {
	sensorColumn, err := t.column("the sensors", "sensor-column", t.SensorColumn, sensorNames)
	if err != nil {
		return nil, nil, err
	}
	describing := slices.Concat(sensorNames, latNames, lonNames, xNames, yNames, heightNames, calendarNames, dateNames, clockNames, timestampNames)
	columns = slices.DeleteFunc(columns, func(i int) bool { return i == sensorColumn || t.header.cells[i] == "" })
	if len(columns) == 1 {
		return nil, nil, nil
	}
	counts := make([]cellCount, len(columns))
	for r, err := range t.body() {
		if err != nil {
			return nil, nil, err
		}
		for k, column := range columns {
			counts[k].add(t.csvFile, r.cell(column))
		}
	}
	for k, column := range columns {
		name := t.header.cells[column]
		numbersRows := strings.TrimSuffix(name, ".") == "No" // NO is nitric oxide
		if numbersRows || slices.Contains(describing, normalise(name)) || !counts[k].mostlyValues() {
			leftOut = append(leftOut, name)
		} else {
			found = append(found, Quantity{Name: name, Compass: counts[k].compass > counts[k].numbers})
		}
	}
	return found, leftOut, nil
}

// HeightColumn returns the name of a sensor list's column of heights, if it has one whose numbers differ.
func HeightColumn(path string, o Options) string {
	s, err := openCSV(path, o)
	if err != nil {
		return ""
	}
	l := sensorFile{csvFile: s}
	if l.findHeader() != nil {
		return ""
	}
	name := l.header.cell(l.header.named("", heightNames))
	s.Attributes = []string{name}
	if name == "" || l.findAttributeColumns() != nil {
		return ""
	}
	heights := map[float64]bool{}
	for r, err := range l.body() {
		if v, ok := l.attributeMark.parse(r.cell(l.attributes[0])); err == nil && ok {
			heights[v] = true
		}
	}
	if len(heights) < 2 {
		return ""
	}
	return name
}
