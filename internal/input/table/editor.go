package table

import (
	"bufio"
	"bytes"
)

// An editor copies a file's text with some cells changed. Changes come in the order of the text,
// each before the next record is read.
type editor struct {
	*csvFile
	out    *bufio.Writer
	lines  []int // the offset of each line
	copied int
}

func newEditor(s *csvFile, out *bufio.Writer) *editor {
	e := &editor{csvFile: s, out: out, lines: []int{0}}
	for line := range bytes.Lines(s.text) {
		e.lines = append(e.lines, e.lines[len(e.lines)-1]+len(line))
	}
	return e
}

func (e *editor) replace(r record, column int, text string) {
	start, end := e.bounds(r, column)
	e.copyTo(start)
	_, _ = e.out.WriteString(text)
	e.copied = end
}

// add puts a cell after the header's last column, and after those added before.
func (e *editor) add(r record, text string) {
	_, end := e.bounds(r, e.header.width()-1)
	e.copyTo(end)
	_, _ = e.out.WriteString(string(e.delimiter) + text)
}

func (e *editor) copyTo(offset int) {
	_, _ = e.out.Write(e.text[e.copied:offset])
	e.copied = offset
}

// bounds returns where a cell is in the text, with its quotation marks.
func (e *editor) bounds(r record, column int) (start, end int) {
	offset := func(column int) int {
		line, position := r.reader.FieldPos(column)
		return e.lines[line-1] + position - 1
	}
	if column == len(r.cells)-1 {
		end = len(bytes.TrimRight(e.text[:r.end], "\r\n"))
	} else {
		end = bytes.LastIndexByte(e.text[:offset(column+1)], byte(e.delimiter))
	}
	return min(offset(column), end), end
}
