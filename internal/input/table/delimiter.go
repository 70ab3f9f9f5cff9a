package table

import (
	"slices"
	"strings"
)

// chooseDelimiter takes the one that gives the most rows of one width. The comma loses a tie, since it may be
// a decimal mark. The options serve several files, so their delimiter holds unless this file plainly has another.
func (s *csvFile) chooseDelimiter() {
	best, rows, last := ',', []record(nil), 0
	for _, s.delimiter = range "\t;|," {
		head := s.head()
		if even := evenRows(head); len(even) > len(rows) {
			best, rows, last = s.delimiter, even, head[len(head)-1].line
		}
	}
	s.delimiter = best
	if s.Delimiter == "" {
		return
	}
	given := rune(strings.Replace(s.Delimiter, "tab", "\t", 1)[0])
	s.delimiter = given
	hasGiven := func(cell string) bool { return strings.ContainsRune(cell, given) }
	if len(rows) > len(evenRows(s.head())) && !slices.ContainsFunc(rows[0].cells, hasGiven) && rows[len(rows)-1].line == last {
		s.delimiter = best
		if best == ',' {
			s.Decimal = "" // it was given for the files with another delimiter
		}
	}
}

// evenRows returns the most records that have the same number of cells, which is at least two.
// Comments have no say, unless they are nearly all there is.
func evenRows(head []record) (most []record) {
	if plain := unmarked(head); len(plain) > 1 {
		head = plain
	}
	ofWidth := map[int][]record{}
	for _, r := range head {
		n := len(r.cells)
		ofWidth[n] = append(ofWidth[n], r)
		if n > 1 && len(ofWidth[n]) > len(most) {
			most = ofWidth[n]
		}
	}
	return most
}

// givenMark returns the decimal mark of the options, unless this file plainly has the other:
// no number in the columns needs the given one, and those that need the other are no fewer than those that fit both.
// So a typing error does not turn 1.234 from thousands into a fraction.
func (s *csvFile) givenMark(columns []int) mark {
	given, other := point, comma
	if mark(s.Decimal) == comma {
		given, other = comma, point
	}
	needOther, fitBoth := 0, 0
	for r, err := range s.body() {
		if err != nil { // it is reported when the rows are read
			break
		}
		for _, column := range columns {
			cell := r.cell(column)
			if !strings.ContainsAny(cell, ".,") || s.declaredMissing(cell) {
				continue
			}
			_, fitsGiven := given.parse(cell)
			_, fitsOther := other.parse(cell)
			switch {
			case fitsGiven && fitsOther:
				fitBoth++
			case fitsGiven:
				return given
			case fitsOther:
				needOther++
			}
		}
	}
	if needOther > 0 && needOther >= fitBoth {
		return other
	}
	return given
}
