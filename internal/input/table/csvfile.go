package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// headRows is how far down a file its header may be. It leaves room for a long preamble.
// Rows that begin with # do not count, up to headComments: an agency's file may have one for each site.
const headRows, headComments = 100, 10_000

// A csvFile is a file of delimited text. It keeps the text, not the cells, and scans it when asked.
type csvFile struct {
	Options
	path      string
	text      []byte
	hasBOM    bool // the file began with a byte-order mark
	delimiter rune
	header    record // line 0 if there is none

	locate func(line int) string // names a line in a message
	joinID func(record)          // gathers an id from several cells into one; may be nil
	logger string                // the sensor that the file is named after, if it has no id inside
	joined bool                  // this stands for several files
}

// A record is a row of a file that is not blank, a line of dashes or the like, or a row of column types.
type record struct {
	line  int
	cells []string // without the spaces around them

	// These are valid only until the next record is read.
	reader *csv.Reader
	end    int // the offset in the text after its line ending
}

// cell returns "" for a column that the record or the file (column -1) does not have.
func (r record) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// width is the number of cells up to the last that is not blank.
func (r record) width() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

func openCSV(path string, o Options) (*csvFile, error) {
	data, err := readFile(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return newCSV(path, data, o)
}

func newCSV(path string, data []byte, o Options) (*csvFile, error) {
	s := &csvFile{Options: o, path: path, locate: func(line int) string { return fmt.Sprintf("%s:%d", path, line) }}
	data, err := unpack(data)
	if err != nil {
		return nil, s.errorf(0, "%v", err)
	}
	text := data
	if len(data) > 0 && data[0] >= 0xef { // only then can it have a byte-order mark, and decoding makes a copy
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	switch {
	case err != nil || bytes.IndexByte(text[:min(len(text), 512)], 0) >= 0:
		return nil, s.errorf(0, "the file is not text; save it as CSV in UTF-8")
	case len(bytes.TrimSpace(text)) == 0:
		return nil, s.errorf(0, "the file is empty")
	case bytes.IndexByte(text, '\n') < 0:
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	s.text, s.hasBOM = text, data[0] != text[0]
	s.chooseDelimiter()
	return s, nil
}

// head returns the first records, as far as they can be read.
func (s *csvFile) head() []record {
	var head []record
	comments := 0
	for r, err := range s.records() {
		if err != nil || len(head)-comments == headRows {
			break
		}
		if r.isMarked() && comments < headComments {
			comments++
		}
		r.cells = slices.Clone(r.cells)
		head = append(head, r)
	}
	return withoutComments(head)
}

func (s *csvFile) reader(text []byte) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = s.delimiter
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = s.delimiter != '\t'
	return reader
}

// records scans the file. A record's cells are overwritten by the next.
func (s *csvFile) records() iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		reader := s.reader(s.text)
		reader.ReuseRecord = true
		reader.LazyQuotes = true // as in 48°51'18"N
		for {
			start := reader.InputOffset()
			cells, err := reader.Read()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(record{}, s.errorf(0, "%v", err))
				}
				return
			}
			r := record{cells: cells, reader: reader, end: int(reader.InputOffset())}
			r.line, _ = reader.FieldPos(0)
			if s.hasUnclosedQuote(s.text[start:r.end]) {
				yield(r, s.errorf(r.line, "a quotation mark is not closed"))
				return
			}
			for i, cell := range cells {
				cells[i] = strings.TrimSpace(cell)
			}
			if slices.ContainsFunc(cells, hasText) && !isTypeRow(cells) && !yield(r, nil) {
				return
			}
		}
	}
}

func hasText(cell string) bool { return strings.Trim(cell, "-=_*") != "" }

// hasUnclosedQuote reports whether a stray quotation mark has made one record of several lines.
func (s *csvFile) hasUnclosedQuote(raw []byte) bool {
	if bytes.IndexByte(bytes.TrimSpace(raw), '\n') < 0 {
		return false
	}
	_, err := s.reader(raw).Read()
	return err != nil
}

// body scans the records below the header, without comments and repeated headers.
func (s *csvFile) body() iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		isComment := s.commentTest()
		for r, err := range s.records() {
			skip := err == nil && (r.line <= s.header.line || isComment(r) || slices.Equal(r.cells, s.header.cells))
			if !skip && err == nil && s.joinID != nil {
				s.joinID(r)
			}
			if !skip && !yield(r, err) {
				return
			}
		}
	}
}

// checkWidth refuses a record whose cells may have slipped into other columns.
func (s *csvFile) checkWidth(r record, least int) error {
	switch want := s.header.width(); {
	case r.width() > want:
		return s.errorf(r.line, "%d cells, but the header on line %d has %d; a cell that holds %q needs quotation marks",
			r.width(), s.header.line, want, s.delimiter)
	case len(r.cells) < least:
		return s.errorf(r.line, "only %d of the header's %d cells; an empty cell needs its %q too", len(r.cells), want, s.delimiter)
	}
	return nil
}

// errorf returns an error at a line of the file or, for line 0, about all of it.
// onLine names a second line in a message.
func (s *csvFile) onLine(line int) string {
	if s.joined {
		return "at " + s.locate(line)
	}
	return fmt.Sprintf("on line %d", line)
}

func (s *csvFile) errorf(line int, format string, args ...any) error {
	place := s.path
	if line > 0 {
		place = s.locate(line)
	}
	return fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...))
}
