package table

import (
	"fmt"
	"math"
	"slices"

	"ekmcd/internal/sensor"
)

// maxAttribute is beyond any real attribute, and keeps the powers that kriging takes of one finite.
const maxAttribute = 1e15

// findAttributeColumns finds the columns that the option names, and their decimal mark.
func (l *sensorFile) findAttributeColumns() (err error) {
	if len(l.Attributes) > sensor.MaxAttributes {
		return l.errorf(0, "%s names %d columns; at most %d are allowed", l.name("attributes"), len(l.Attributes), sensor.MaxAttributes)
	}
	for _, name := range l.Attributes {
		column, err := l.column("an attribute", "attributes", name, nil)
		if err != nil {
			return err
		}
		if slices.Contains(l.attributes, column) {
			return l.errorf(l.header.line, "%s names the column %q twice", l.name("attributes"), name)
		}
		l.attributes = append(l.attributes, column)
	}
	if len(l.attributes) > 0 {
		l.attributeMark, err = l.chooseMark(l.attributes)
	}
	return err
}

// readAttributes leaves an attribute unknown if its cell is empty, or has a word for no value.
// A numeric marker is a code of the readings: a probe's 85 says nothing of a site that is 85 m high.
func (l *sensorFile) readAttributes(r record) (sensor.Attributes, error) {
	values := make([]float64, len(l.attributes))
	for i, column := range l.attributes {
		cell := r.cell(column)
		if isMissing(cell) || l.declaredMissing(cell) && !isNumber(cell) {
			values[i] = math.NaN()
			continue
		}
		v, ok := l.attributeMark.parse(cell)
		if !ok || !(math.Abs(v) <= maxAttribute) {
			return sensor.Attributes{}, fmt.Errorf("its %s is %.40q, not a number up to %g; leave the cell empty if it is unknown", l.header.cells[column], cell, maxAttribute)
		}
		values[i] = v
	}
	return sensor.NewAttributes(values), nil
}
