package export

import (
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// A Format says what will read the file.
type Format struct {
	Plain        bool // a program: ids are not marked as text, and there is no byte order mark
	DecimalComma bool // with semicolons between the cells
}

// converted matches the text that a spreadsheet may run as a formula, or turn into a number, a date or a truth value.
var converted = regexp.MustCompile(`(?i)^\PL|^(true|false)$|^(` + monthNames + `)[-/., ]*\d[-/., \d]*$`)

const monthNames = `jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?`

// A sheet writes CSV, a cell at a time.
type sheet struct {
	Format
	zone  *time.Location
	csv   *csv.Writer
	cells []string
	texts map[string]string // the cells of the ids
	start string            // what goes before the first cell
}

func newSheet(w io.Writer, format Format, zone *time.Location, ids []string) *sheet {
	s := &sheet{Format: format, zone: zone, csv: csv.NewWriter(w), texts: map[string]string{}}
	if format.DecimalComma {
		s.csv.Comma = ';'
	}
	for _, id := range ids {
		s.texts[id] = s.asText(id)
	}
	beyondASCII := func(id string) bool {
		return strings.ContainsFunc(id, func(r rune) bool { return r > unicode.MaxASCII })
	}
	if !format.Plain && slices.ContainsFunc(ids, beyondASCII) {
		s.start = "\ufeff" // without it, Excel does not take the file for UTF-8
	}
	return s
}

func (s *sheet) asText(text string) string {
	if !s.Plain && converted.MatchString(text) {
		return "'" + text
	}
	return text
}

// words adds cells that are ekmcd's own.
func (s *sheet) words(cells ...string) { s.cells = append(s.cells, cells...) }

// text adds a cell that must stay text.
func (s *sheet) text(text string) {
	cell, known := s.texts[text]
	if !known {
		cell = s.asText(text)
	}
	s.words(cell)
}

func (s *sheet) time(t time.Time) { s.words(t.In(s.zone).Format(time.RFC3339Nano)) }

func (s *sheet) numbers(texts ...string) {
	for _, text := range texts {
		if s.DecimalComma {
			text = strings.Replace(text, ".", ",", 1)
		}
		s.words(text)
	}
}

func (s *sheet) share(share float64) { s.numbers(shareText(share)) }

func (s *sheet) interval(v interval) {
	v, decimals := rounded(v)
	s.numbers(fixed(v.value, decimals), fixed(v.lower, decimals), fixed(v.upper, decimals))
}

// arc adds a direction whose bounds are on either side of it. It is rounded first, so that north is never 360.
func (s *sheet) arc(v interval) {
	v, decimals := rounded(v)
	v = wound(v)
	s.numbers(fixed(v.value, decimals), fixed(v.lower, decimals), fixed(v.upper, decimals))
}

func (s *sheet) endRow() {
	s.cells[0], s.start = s.start+s.cells[0], ""
	_ = s.csv.Write(s.cells) // err reports every failure
	s.cells = s.cells[:0]
}

func (s *sheet) err() error { return s.csv.Error() }

func (s *sheet) flush() error {
	s.csv.Flush()
	return s.err()
}
