package page

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"ekmcd/internal/audit"
	"ekmcd/internal/engine"
)

// pageRows keeps the table quick, however many sensors there are.
const pageRows = 50

// A sensorList is one page of the sensors that an address selects.
type sensorList struct {
	Network        *network
	Rows           []sensorRow
	First, Last    int // the places of its rows among those selected, from 1
	Selected       int
	Previous, Next string // links, or empty

	address address
}

// sortKeys give the number that each column is sorted by. Equal rows are in the order of their ids.
var sortKeys = map[string]func(sensorRow) float64{
	"sensor": func(sensorRow) float64 { return 0 },
	"state":  func(s sensorRow) float64 { return float64(slices.Index(states, s.State)) },
	"since":  func(s sensorRow) float64 { return numberIf(!s.Since().IsZero(), float64(s.Since().Unix())) },
	"value":  func(s sensorRow) float64 { return numberIf(!s.Current().Time.IsZero(), s.Current().Value) },
	"error":  func(s sensorRow) float64 { return numberIf(len(s.Audit) > 0, s.LongestAudit().Error) },
}

func numberIf(known bool, v float64) float64 {
	if !known {
		return math.NaN()
	}
	return v
}

// LongestAudit returns the sensor's figures for the longest gaps that it has any for.
func (s sensorRow) LongestAudit() audit.Figures {
	if len(s.Audit) == 0 {
		return audit.Figures{}
	}
	return s.Audit[len(s.Audit)-1]
}

// selection returns the test of whether an address selects a sensor.
func selection(a address) (func(sensorRow) bool, error) {
	search, state := strings.ToLower(strings.TrimSpace(a.Get("search"))), engine.State(a.Get("state"))
	if state != "" && !slices.Contains(states, state) {
		return nil, fmt.Errorf("the state “%s” is none of %v", state, states)
	}
	return func(s sensorRow) bool {
		return (state == "" || s.State == state) && strings.Contains(strings.ToLower(s.ID), search)
	}, nil
}

func newSensorList(n *network, a address) (*sensorList, error) {
	selects, err := selection(a)
	if err != nil {
		return nil, err
	}
	page, err := strconv.Atoi(cmp.Or(a.Get("page"), "1"))
	if err != nil || page < 1 {
		return nil, fmt.Errorf("the page “%s” is not a number from 1", a.Get("page"))
	}
	l := &sensorList{Network: n, address: a}
	rows := slices.DeleteFunc(n.sensors(), func(s sensorRow) bool { return !selects(s) })
	if err := sortRows(rows, l.order()); err != nil {
		return nil, err
	}
	page = min(page, max((len(rows)+pageRows-1)/pageRows, 1)) // the selection shrinks as sensors return
	l.Selected, l.First, l.Last = len(rows), (page-1)*pageRows+1, min(page*pageRows, len(rows))
	l.Rows = rows[l.First-1 : l.Last]
	if page > 1 {
		l.Previous = a.With("page", strconv.Itoa(page-1))
	}
	if l.Last < l.Selected {
		l.Next = a.With("page", strconv.Itoa(page+1))
	}
	return l, nil
}

// order returns the column to sort by, after a minus if it is to descend.
func (l *sensorList) order() string { return cmp.Or(l.address.Get("sort"), "state") }

// sortRows puts the rows without a value last, in either direction. Ids are in the order that people expect: s2 before s10.
func sortRows(rows []sensorRow, order string) error {
	column, descending := strings.CutPrefix(order, "-")
	key := sortKeys[column]
	if key == nil {
		return fmt.Errorf("the column “%s” is none of %v", column, slices.Sorted(maps.Keys(sortKeys)))
	}
	ids := collate.New(language.Und, collate.Numeric)
	slices.SortFunc(rows, func(a, b sensorRow) int {
		x, y := key(a), key(b)
		switch {
		case math.IsNaN(x) != math.IsNaN(y):
			return cmp.Compare(y, x) // which takes NaN for the least
		case descending:
			a, b, x, y = b, a, y, x
		}
		if c := cmp.Compare(x, y); c != 0 {
			return c
		}
		return ids.CompareString(a.ID, b.ID)
	})
	return nil
}

// States returns those that the list can be filtered by.
func (*sensorList) States() []engine.State { return states }

// A heading is a column's, which sorts by it.
type heading struct{ Column, Text, Link, Sorted string }

// Heading returns a column's. Its link reverses the order if the list is sorted by it already.
func (l *sensorList) Heading(column, text string) heading {
	h := heading{Column: column, Text: text, Sorted: "none"}
	switch l.order() {
	case column:
		h.Sorted, column = "ascending", "-"+column
	case "-" + column:
		h.Sorted = "descending"
	}
	h.Link = l.address.With("sort", column, "page", "")
	return h
}
