package table

import (
	"cmp"
	"slices"
	"time"

	"ekmcd/internal/input/timetext"
)

var anyOrder = []timetext.Order{timetext.DayFirst, timetext.MonthFirst, timetext.YearFirst}

// An edge is the start or the end of a period that a person has written: a sensor's life, or an exclusion.
type edge struct {
	date  timetext.Date
	zone  *time.Location // of a date without an offset
	epoch time.Time      // in place of a date, or zero
}

// parseEdge reads a cell. The zone is for one that names none, and nil is UTC.
func parseEdge(cell string, zone *time.Location) (e edge, ok bool) {
	text, zoneText := cutZone(cell)
	e.zone = cmp.Or(zone, time.UTC)
	if zoneText != "" {
		e.zone = parseZone(zoneText)
	}
	e.date, ok = timetext.ParseDate(text)
	if !ok && isEpoch(cell) {
		e.epoch, _ = timetext.Epoch(cell)
		return e, true
	}
	return e, ok && e.zone != nil
}

// meanings returns the distinct times that the edge stands for in some orders, or in the only one that it can have.
func (e edge) meanings(orders ...timetext.Order) (times []time.Time) {
	if !e.epoch.IsZero() {
		return []time.Time{e.epoch}
	}
	for _, order := range e.date.Orders() {
		t, exists := e.date.In(order)
		if exists && (len(e.date.Orders()) == 1 || slices.Contains(orders, order)) && !slices.ContainsFunc(times, t.Equal) {
			times = append(times, t)
		}
	}
	return times
}

// instant returns when a period begins or ends, for one of the edge's meanings. A date alone belongs to
// the period as a whole. Where a time may be either of two instants, it takes the longer period.
func (e edge) instant(meaning time.Time, isEnd bool) time.Time {
	if !e.epoch.IsZero() {
		return e.epoch
	}
	if isEnd && e.date.DayOnly {
		meaning = meaning.AddDate(0, 0, 1)
	}
	if !e.date.Local {
		return meaning
	}
	first, last, exists := timetext.Instants(meaning, e.zone)
	if !exists {
		return timetext.JumpOver(meaning, e.zone)
	}
	if isEnd && !e.date.DayOnly {
		return last
	}
	return first
}
