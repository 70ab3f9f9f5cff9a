package window

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestHistoryKeepsTheNewestStepsThatHaveValues(t *testing.T) {
	h := NewHistory(3)
	h.Merge(10, []float64{1, 2})
	h.Merge(11, []float64{dark, dark})
	h.Set(500, 1, 5)
	h.Merge(500, []float64{4, dark})
	h.Set(12, 1, 3)
	h.Set(2, 0, 9)
	h.Set(501, 0, 6)
	steps, rows := h.Snapshot()
	want := [][]float32{{float32(dark), 3}, {4, 5}, {6}}
	if diff := cmp.Diff(want, rows, cmpopts.EquateNaNs()); diff != "" || !slices.Equal(steps, []int64{12, 500, 501}) {
		t.Errorf("steps %v: %s", steps, diff)
	}
}

func TestASnapshotNeverChanges(t *testing.T) {
	h := NewHistory(2)
	h.Set(1, 0, 1)
	h.Set(3, 0, 3)
	steps, rows := h.Snapshot()
	h.Set(3, 0, 30)
	h.Merge(1, []float64{10})
	h.Set(2, 0, 2)
	if !slices.Equal(steps, []int64{1, 3}) || rows[0][0] != 1 || rows[1][0] != 3 {
		t.Errorf("the snapshot is now %v %v", steps, rows)
	}
}

func TestOnlyChangedBlocksGetANewRevision(t *testing.T) {
	h := NewHistory(300)
	for step := range int64(400) {
		h.Set(step-100, 0, float64(step))
	}
	before := h.Blocks()
	h.Set(130, 0, -1)
	loaded := NewHistory(300)
	for _, number := range slices.Sorted(maps.Keys(h.Blocks())) {
		revision := h.Blocks()[number]
		if changed := revision != before[number]; changed != (number == blockOf(130)) {
			t.Errorf("block %d changed: %v", number, changed)
		}
		var saved bytes.Buffer
		if err := h.SaveBlock(&saved, number); err != nil {
			t.Fatal(err)
		}
		if err := loaded.LoadBlock(&saved, number, revision); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(loaded.steps, h.steps) || !cmp.Equal(loaded.rows, h.rows) {
		t.Error("the blocks do not add up to the history")
	}
}
