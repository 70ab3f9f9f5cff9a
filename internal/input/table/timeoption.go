package table

import (
	"slices"
	"strings"
)

// given reads the option time-column. An item such as doy=JD says which part a column holds.
// Otherwise its name says so or, failing that, its place.
func (f *timeFinder) given() (timeParts, error) {
	var columns []int
	labelled := timeParts{}
	for _, item := range f.TimeColumn {
		part, name, isLabelled := cutPart(item)
		i, err := f.column("the times", "time-column", name, nil)
		if err != nil {
			return nil, err
		}
		if isLabelled {
			labelled[part] = i
		}
		columns = append(columns, i)
	}
	f.candidates = slices.DeleteFunc(f.candidates, func(i int) bool { return slices.Contains(columns, i) })
	if len(labelled) == 0 && (len(columns) == 1 || f.holds(columns[0], isTime) && f.holds(columns[1], isTime)) {
		return timeParts{datePart: columns[0], endPart: columns[len(columns)-1]}, nil
	}
	named := labelled
	for _, i := range columns {
		part, ok := named.freePartCalled(f.header.cell(i))
		if f.holds(i, isTime) {
			part, ok = datePart, !named.has(datePart)
		}
		if ok && !slices.Contains(named.columns(), i) {
			named[part] = i
		}
	}
	if len(named) == len(columns) && (named.has(datePart) || named.hasCalendarDate()) {
		return named, nil
	}
	return f.byPlace(columns)
}

// byPlace takes columns to run from the largest part of a time to the smallest.
func (f *timeFinder) byPlace(columns []int) (timeParts, error) {
	order := []timePart{datePart, clockPart, minutePart, secondPart}
	switch {
	case f.holds(columns[0], isYear) && len(columns) > 2:
		order = []timePart{yearPart, monthPart, dayPart, clockPart, minutePart, secondPart}
	case f.holds(columns[0], isTime) && (len(columns) == 2 || len(columns) > 2 && f.holds(columns[2], isDigits)):
	case len(columns) > 2 && !strings.Contains(strings.Join(f.TimeColumn, ""), "="): // such as a date, a time and AM or PM
		parts := timeParts{}
		for k, i := range columns {
			parts[textPart+timePart(k)] = i
		}
		return parts, nil
	case !f.holds(columns[0], isYear) && len(columns) == 2:
	default:
		order = nil
	}
	if len(columns) > len(order) {
		return nil, f.errorf(f.header.line, "%s: cannot tell which part of the time each column holds; write them as in year=A,doy=B,hour=C", f.name("time-column"))
	}
	parts := timeParts{}
	for k, i := range columns {
		parts[order[k]] = i
	}
	return parts, nil
}
