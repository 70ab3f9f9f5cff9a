package table

import (
	"maps"
	"slices"
	"strings"

	"ekmcd/internal/input/valuetext"
)

// A qualifier is a column that says something of the values: their flags, their units or their quantities.
type qualifier struct {
	column int
	of     int // the column of values that it describes, or wholeRow
}

const wholeRow = -1

// A condition chooses the rows that have a value in a column.
type condition struct {
	column int
	value  string
	option string // the flag that set it
}

// qualifiers are the columns that choose or describe the values.
type qualifiers struct {
	conditions                                []condition
	flagColumns, unitColumns, quantityColumns []qualifier
	qualifierColumns                          []int // all of those, which hold neither sensors nor values
}

// maxNameLength is the length in bytes above which a column's name is not searched for another's. It bounds the work on a damaged header.
const maxNameLength = 200

// findQualifiers runs once the columns of times are known, and before those of sensors and values are chosen.
func (t *Table) findQualifiers() error {
	if err := t.findConditions(); err != nil {
		return err
	}
	given := -1
	if name := t.Values.FlagColumn; name != "" && !t.lacksOptional(name) {
		var err error
		if given, err = t.column("the flags", "flag-column", name, nil); err != nil {
			return err
		}
		t.qualifierColumns = append(t.qualifierColumns, given)
	}
	chosen := t.qualifiers
	t.findQualifiersByName()
	if _, rest := t.freeColumns(); t.looksLong(rest) && rest.width() < 2 { // the values themselves have such a name
		t.qualifiers = chosen
	}
	if given >= 0 {
		t.flagColumns = []qualifier{{given, wholeRow}}
	}
	return nil
}

// lacksOptional reports whether the file lacks a column that an option names, and may do so,
// because the option is also meant for messages or for another table.
func (t *Table) lacksOptional(name string) bool {
	return (t.InConfig || t.InWith) && !isNumber(name) && t.header.named(name, nil) < 0
}

func (t *Table) findQualifiersByName() {
	free, _ := t.freeColumns()
	byName, count := map[string]int{}, map[string]int{}
	for i, name := range t.header.cells {
		byName[normalise(name)] = i
		count[strings.TrimRight(normalise(name), "0123456789")]++
	}
	previous := wholeRow // the last column that is no qualifier
	for _, i := range free {
		name := t.header.cells[i]
		if t.sensorIndex.isListed(name) || t.isGiven(i, t.SensorColumn) || t.isGiven(i, t.ValueColumn) {
			previous = i
			continue
		}
		// A name that is repeated, as in a,flag,b,flag or a,flag1,b,flag2, describes the column before it.
		usual, of := name, wholeRow
		if stem := strings.TrimRight(normalise(name), "0123456789"); count[stem] > 1 {
			usual, of = stem, previous
		}
		switch flagged, measured := t.described(name, byName, valuetext.IsFlagNameOf), t.described(name, byName, valuetext.IsUnitNameOf); {
		case valuetext.IsFlagName(usual):
			t.flagColumns = append(t.flagColumns, qualifier{i, of})
		case valuetext.IsUnitName(usual):
			t.unitColumns = append(t.unitColumns, qualifier{i, of})
		case valuetext.MayBeQuantityName(name):
			t.quantityColumns = append(t.quantityColumns, qualifier{i, wholeRow})
		case flagged >= 0:
			t.flagColumns = append(t.flagColumns, qualifier{i, flagged})
		case measured >= 0:
			t.unitColumns = append(t.unitColumns, qualifier{i, measured})
		default:
			previous = i
			continue
		}
		t.qualifierColumns = append(t.qualifierColumns, i)
	}
}

// isGiven reports whether an option's value is the name or the number of a column.
func (t *Table) isGiven(column int, option string) bool {
	if option == "" {
		return false
	}
	i, err := t.column("", "", option, nil)
	return err == nil && i == column
}

// described returns the column whose name begins or ends this name, and for which isNameOf holds, or -1.
func (t *Table) described(name string, byName map[string]int, isNameOf func(name, value string) bool) int {
	whole := normalise(name)
	for cut := min(len(whole), maxNameLength) - 1; cut > 0; cut-- {
		for _, part := range []string{whole[:cut], whole[cut:]} {
			if i, ok := byName[part]; ok && isNameOf(name, part) {
				return i
			}
		}
	}
	return -1
}

// findConditions finds the columns that say which rows to read.
func (t *Table) findConditions() error {
	for _, name := range slices.Sorted(maps.Keys(t.Where)) {
		if t.lacksOptional(name) {
			continue
		}
		column, err := t.column("the values to choose by", WhereFlag, name, nil)
		if err != nil {
			return err
		}
		// A configuration's condition may be meant for messages alone, where the same name holds something else.
		if c := (condition{column, t.Where[name], WhereFlag}); !t.InConfig || valuetext.IsQuantityName(name) || t.someRowMeets(c) {
			t.conditions = append(t.conditions, c)
		}
	}
	if t.Quantity != "" {
		column, err := t.quantityColumn()
		if err != nil {
			return err
		}
		t.conditions = append(t.conditions, condition{column, t.Quantity, "quantity"})
	}
	for _, c := range t.conditions {
		if c.column != t.header.named(t.SensorColumn, sensorNames) {
			t.qualifierColumns = append(t.qualifierColumns, c.column)
		}
	}
	return nil
}

func (c condition) metBy(r record) bool { return strings.EqualFold(r.cell(c.column), c.value) }

func (t *Table) someRowMeets(c condition) bool {
	for r, err := range t.body() {
		if err == nil && c.metBy(r) {
			return true
		}
	}
	return false
}

// isChosen reports whether a row meets all the conditions.
func (t *Table) isChosen(r record) bool {
	return !slices.ContainsFunc(t.conditions, func(c condition) bool { return !c.metBy(r) })
}

// noRowChosen explains why the conditions have left no row.
func (t *Table) noRowChosen() error {
	for _, c := range t.conditions {
		if !t.someRowMeets(c) {
			return t.errorf(0, "%s: no row has %q in column %q", t.name(c.option), c.value, t.header.cell(c.column))
		}
	}
	return t.errorf(0, "%s: no row meets all the conditions", t.name(WhereFlag))
}
