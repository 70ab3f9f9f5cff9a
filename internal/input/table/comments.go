package table

import (
	"slices"
	"strings"
	"sync"
)

// isMarked reports whether a record begins with #. A comment does, but so may a header, or an id such as #1.
func (r record) isMarked() bool { return strings.HasPrefix(r.cells[0], "#") }

func unmarked(records []record) []record {
	return slices.DeleteFunc(slices.Clone(records), record.isMarked)
}

// withoutComments drops the marked records from the start of a file, unless one of them may be its header.
func withoutComments(head []record) []record {
	plain := unmarked(head)
	first := slices.IndexFunc(plain, func(r record) bool { return r.width() > 1 })
	if first < 0 || slices.ContainsFunc(plain[first].cells, isTime) ||
		plain[first].named("", slices.Concat(timestampNames, dateNames, clockNames, latNames)) < 0 {
		return head
	}
	return slices.DeleteFunc(head, func(r record) bool { return r.isMarked() && r.line < plain[first].line })
}

// commentTest returns a function that reports whether a record below the header is a comment: a remark, or a row
// that was taken out with #. The # is part of the first cell only in a full row that would be unusual without it.
func (s *csvFile) commentTest() func(record) bool {
	list := sync.OnceValue(func() sensorIndex { return newSensorIndex(s.Sensors) })
	plain := sync.OnceValue(func() []record { return unmarked(s.head()) })
	return func(r record) bool {
		if !r.isMarked() {
			return false
		}
		listed, rest := list(), r.cells[0][1:]
		isRemark := rest == "" || rest[0] == ' ' || len(r.cells) < s.header.width()-1 || r.width() > s.header.width() ||
			!slices.ContainsFunc(r.cells[1:], hasDigit)
		isLike := func(other record) bool { // without a list, #1 among 2 and 3 may be an id
			first := other.cells[0]
			return first == rest || len(s.Sensors) > 0 && (isNumber(first) && isNumber(rest) || !isNumber(first) && isTime(first))
		}
		return !listed.isListed(r.cells[0]) && (isRemark || isTime(rest) || listed.isListed(rest) || slices.ContainsFunc(plain(), isLike))
	}
}

// isTypeRow reports whether cells are the row below the header of an RDB file, which gives each
// column a width and a type: 15s, 20d, 14n.
func isTypeRow(cells []string) bool {
	return len(cells) > 1 && !slices.ContainsFunc(cells, func(cell string) bool {
		kind := strings.TrimLeft(cell, "0123456789")
		return len(kind) != 1 || kind == cell || !strings.ContainsAny(kind, "sdnSDN")
	})
}
