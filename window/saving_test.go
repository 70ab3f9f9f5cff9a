package window

import (
	"bytes"
	"errors"
	"maps"
	"slices"
	"testing"
	"time"
)

func reloaded(t *testing.T, w *Window) *Window {
	t.Helper()
	var saved bytes.Buffer
	failure := w.Save(&saved)
	loaded, err := Load(w.config, &saved)
	for number, revision := range w.Blocks() {
		err = errors.Join(err, w.SaveBlock(&saved, number), loaded.LoadBlock(&saved, number, revision))
	}
	if err := errors.Join(failure, err); err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestOnlyChangedClosedStepsAreSavedAgain(t *testing.T) {
	w := New(Config{Grid: Grid{Step: time.Hour}, Aggregate: Mean, Horizon: 30})
	w.SetVoters([]bool{true})
	add := func(step int64, value float64) {
		if _, err := w.Add(0, w.config.Grid.Start(step), value, time.Time{}); err != nil {
			t.Fatal(err)
		}
	}
	closeStep := func(step int64) {
		add(step, float64(step))
		w.CloseThrough(step)
		w.Close()
	}
	for step := range int64(50) {
		closeStep(step)
	}
	for _, c := range []struct {
		change func()
		want   []int64
	}{
		{func() { add(60, 1) }, nil},
		{func() { add(33, -1) }, []int64{4}},
		{func() { closeStep(50) }, []int64{2, 6}},
	} {
		w = reloaded(t, w)
		before := w.Blocks()
		c.change()
		changed := w.Blocks()
		maps.DeleteFunc(changed, func(number int64, revision uint64) bool { return revision == before[number] })
		if got := slices.Sorted(maps.Keys(changed)); !slices.Equal(got, c.want) {
			t.Errorf("blocks %v changed, want %v", got, c.want)
		}
	}
	w = reloaded(t, w)
	if len(w.Blocks()) != 5 || w.Holds(20) || w.Value(21, 0) != 21 || w.Value(33, 0) != -1 {
		t.Errorf("blocks %v hold %v", w.Blocks(), w.closed)
	}
}

func TestAHistoryRowChangesNeitherASnapshotNorUnnoticed(t *testing.T) {
	h := NewHistory(10)
	h.Set(1, 0, 1)
	before := h.Blocks()[0]
	h.Set(1, 0, 2)
	if h.Blocks()[0] == before {
		t.Error("the block kept its revision")
	}
	h.Set(1, 0, 3)
	_, rows := h.Snapshot()
	h.Set(1, 0, 4)
	if rows[0][0] != 3 {
		t.Errorf("the snapshot now holds %v", rows[0][0])
	}
}
