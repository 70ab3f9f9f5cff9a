package status

import (
	"slices"
	"testing"
	"time"

	"ekmcd/window"
)

func TestProblemsComeAndGoWithTime(t *testing.T) {
	tracker := NewTracker("air", "", window.Grid{Step: time.Hour})
	expect := func(after time.Duration, want ...Kind) {
		t.Helper()
		var got []Kind
		for _, p := range tracker.current(time.Now().Add(after)) {
			got = append(got, p.Kind)
		}
		if !slices.Equal(got, want) {
			t.Errorf("after %v the problems are %q, want %q", after, got, want)
		}
	}
	expect(24 * time.Hour) // it is not running
	tracker.Expect(time.Hour)
	expect(3 * time.Hour)
	expect(4*time.Hour, NothingStored)

	tracker.BeginWrite()
	expect(time.Minute, NothingStored)
	tracker.Raise(WriteFailing, "first")
	since := tracker.Problem(WriteFailing).Since
	tracker.Raise(WriteFailing, "second\nline")
	if p := tracker.Problem(WriteFailing); p.Since != since || p.Cause != "second; line" || tracker.Network().StorageError != p.Cause {
		t.Errorf("got %+v", p)
	}

	tracker.Raise(Rejecting, "too old")
	tracker.EndWrite(1)
	expect(time.Minute, Rejecting)
	expect(4*time.Hour, NothingStored)
}
