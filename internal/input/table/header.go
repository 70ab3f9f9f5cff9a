package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ekmcd/internal/input/valuetext"
)

// The usual names of columns, normalised, the least ambiguous first.
var (
	sensorNames = strings.Fields("sensor sensorid stationid siteid locationid deviceid detectorid nodeid id " +
		"station site device detector node stationcode sitecode code codigo código numéro numero stationsid " +
		"stationlocation sensorname stationname sitename name location siteno")
	latNames    = strings.Fields("lat latitude latitud breite breitengrad declatva")
	lonNames    = strings.Fields("lon lng long longitude longitud länge längengrad declongva")
	xNames      = strings.Fields("x easting")
	yNames      = strings.Fields("y northing")
	hiddenNames = strings.Fields("hidden")
	valueNames  = strings.Fields("value reading wert valeur valor")
)

// normalise reduces a column's name to its lower-case letters and digits, without a unit in brackets.
func normalise(name string) string {
	if i := strings.IndexAny(name, "(["); i > 0 {
		name = name[:i]
	}
	return valuetext.Simplify(name)
}

// named returns the column with the name that the user gave or, if none was given, with the first
// of the usual names that is there. It returns -1 if there is none.
func (r record) named(given string, usual []string) int {
	if given != "" {
		if i := slices.Index(r.cells, given); i >= 0 {
			return i
		}
		return slices.IndexFunc(r.cells, func(cell string) bool { return strings.EqualFold(cell, given) })
	}
	column, rank := -1, 2*len(usual)
	for i, cell := range r.cells {
		for k, name := range spellings(cell) {
			n := slices.Index(usual, name)
			if n >= 0 && k > 0 { // a whole name goes before any part of one
				n += len(usual)
			}
			if n >= 0 && n < rank {
				column, rank = i, n
			}
		}
	}
	return column
}

// perTimeNames follow the slash in a rate, such as mm/day.
var perTimeNames = strings.Fields("year yr month mo day hour hr minute min second sec time tag stunde jour heure día dia hora")

// spellings returns a column's name normalised and, for one such as Value/Valeur, that in each language.
func spellings(name string) []string {
	all := []string{normalise(name)}
	name, _, _ = strings.Cut(name, "(")
	if strings.Contains(name, "/") {
		for i, part := range strings.Split(name, "/") {
			if part := normalise(part); i == 0 || !slices.Contains(perTimeNames, part) {
				all = append(all, part)
			}
		}
	}
	return all
}

// mostFilled returns the first of the rows that have the most cells filled in: a header rather than a title.
func mostFilled(rows []record) (best record, found bool) {
	most := 0
	for _, r := range rows {
		filled := 0
		for _, cell := range r.cells {
			if cell != "" {
				filled++
			}
		}
		if filled > most {
			best, most = r, filled
		}
	}
	return best, most > 0
}

// column finds a column of the header that must be there. The user may give its number, from 1.
func (s *csvFile) column(what, flag, given string, usual []string) (int, error) {
	i := s.header.named(given, usual)
	if i < 0 {
		if n, err := strconv.Atoi(given); err == nil && 1 <= n && n <= len(s.header.cells) {
			return n - 1, nil
		}
		if given != "" {
			return 0, s.errorf(s.header.line, "%s: there is no column %q among %s", s.name(flag), given, quoted(s.header.cells))
		}
		return 0, s.errorf(s.header.line, "cannot tell which of %s holds %s; name it with %s", quoted(s.header.cells), what, s.name(flag))
	}
	name := s.header.cells[i]
	for j, other := range s.header.cells {
		if j != i && (other == name || given == "" && normalise(other) == normalise(name)) {
			return 0, s.errorf(s.header.line, "columns %d (%q) and %d (%q) may both hold %s; give the number of one with %s",
				i+1, name, j+1, other, what, s.name(flag))
		}
	}
	return i, nil
}

// quoted lists the first few of some names for a message.
func quoted(names []string) string {
	const most = 12
	var list []string
	for _, name := range names[:min(len(names), most)] {
		list = append(list, fmt.Sprintf("%.60q", name))
	}
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(list, ", "), len(names)-most)
	}
	return strings.Join(list, ", ")
}
