package window

import (
	"math"
	"slices"
)

// A History holds a value for each sensor at each of the newest steps at which any has one.
// A row has a value for each sensor, NaN where dark; one from before a sensor was added is too
// short to hold it. Rows that have been handed out never change.
type History struct {
	limit int
	steps []int64 // ascending
	rows  [][]float32

	private   map[int64]bool // steps whose rows have not been handed out since they were made
	revisions revisions

	// The row last set, for as long as it is private and its block's revision has not been asked for.
	open     *[]float32
	openStep int64
}

// NewHistory returns an empty history that keeps at most limit steps.
func NewHistory(limit int) *History {
	return &History{limit: limit, private: map[int64]bool{}}
}

// Len returns the number of steps held.
func (h *History) Len() int { return len(h.steps) }

// Has reports whether a sensor has a value at a step.
func (h *History) Has(step int64, sensor int) bool { return !math.IsNaN(h.Value(step, sensor)) }

// Value returns a sensor's value at a step, or NaN.
func (h *History) Value(step int64, sensor int) float64 {
	at, found := slices.BinarySearch(h.steps, step)
	if !found || sensor >= len(h.rows[at]) {
		return math.NaN()
	}
	return float64(h.rows[at][sensor])
}

// Reaches reports whether a step is too new to have been dropped for lack of room.
func (h *History) Reaches(step int64) bool {
	return len(h.steps) < h.limit || len(h.steps) > 0 && step >= h.steps[0]
}

// Set stores one value; NaN removes it.
func (h *History) Set(step int64, sensor int, value float64) {
	if (h.open == nil || step != h.openStep) && !h.openRow(step, !math.IsNaN(value)) {
		return
	}
	for len(*h.open) <= sensor {
		*h.open = append(*h.open, float32(math.NaN()))
	}
	(*h.open)[sensor] = float32(value)
	h.trim()
}

// openRow makes a step's row ready to be changed, unless there is none and none is to be added.
func (h *History) openRow(step int64, add bool) bool {
	at, found := slices.BinarySearch(h.steps, step)
	switch {
	case !found && (!add || at == 0 && len(h.steps) >= h.limit):
		return false
	case !found:
		var room int
		if at > 0 {
			room = len(h.rows[at-1])
		}
		h.steps, h.rows = slices.Insert(h.steps, at, step), slices.Insert(h.rows, at, make([]float32, 0, room))
	case !h.private[step]:
		h.rows[at] = slices.Clone(h.rows[at])
	}
	h.private[step], h.open, h.openStep = true, &h.rows[at], step
	h.revisions.touch(blockOf(step))
	return true
}

// Merge stores those of a step's values that are not NaN.
func (h *History) Merge(step int64, values []float64) {
	at, found := slices.BinarySearch(h.steps, step)
	h.open = nil
	row, some := make([]float32, len(values)), false
	for i, v := range values {
		row[i] = float32(v)
		if !math.IsNaN(v) {
			some = true
		} else if found && i < len(h.rows[at]) {
			row[i] = h.rows[at][i]
		}
	}
	switch {
	case !some:
		return
	case found:
		h.rows[at] = row
	default:
		h.steps, h.rows = slices.Insert(h.steps, at, step), slices.Insert(h.rows, at, row)
	}
	h.revisions.touch(blockOf(step))
	h.trim()
}

func (h *History) trim() {
	for len(h.steps) > h.limit {
		oldest := h.steps[0]
		h.rows[0] = nil
		h.steps, h.rows = h.steps[1:], h.rows[1:]
		delete(h.private, oldest)
		h.revisions.touch(blockOf(oldest))
		if blockOf(h.steps[0]) != blockOf(oldest) {
			delete(h.revisions.byBlock, blockOf(oldest))
		}
	}
}

// Snapshot returns all steps and their rows. It copies no row, and is safe to read while h changes.
func (h *History) Snapshot() (steps []int64, rows [][]float32) {
	clear(h.private)
	h.open = nil
	return slices.Clone(h.steps), slices.Clone(h.rows)
}
