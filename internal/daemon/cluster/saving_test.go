package cluster

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// The texts have every name that the first release wrote. They must never change.
func TestRecordsAndLayoutsKeepTheirStoredForm(t *testing.T) {
	const recordText = `{"format":1,"term":4,"owner":"a","manifest":"new","reached":"2026-01-01T03:00:00Z","writing":true,` +
		`"falls":[{"term":3,"manifest":"old","reached":"2026-01-01T01:00:00Z","due":"2026-01-01T02:00:00Z","repaired":true}]}`
	at := func(hour int) time.Time { return time.Date(2026, 1, 1, hour, 0, 0, 0, time.UTC) }
	want := record{Term: 4, Owner: "a", Manifest: "new", Reached: at(3), Writing: true,
		Takeovers: []takeover{{Term: 3, Manifest: "old", Reached: at(1), Due: at(2), Repaired: true}}}
	if got, err := decodeRecord([]byte(recordText)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v: %v", got, err)
	}
	if got, err := want.encode(); err != nil || string(got) != strings.Replace(recordText, `"format":1`, `"format":2`, 1) {
		t.Errorf("wrote %s: %v", got, err)
	}
	if _, err := decodeRecord([]byte(`{"format":3}`)); !errors.Is(err, errFormat) {
		t.Errorf("a newer record: %v", err)
	}

	for text, want := range map[string]Layout{`[]`: {}, `[{"axis":1,"at":2.5}]`: {{axis: 1, at: 2.5}}} {
		if got, err := decodeLayout([]byte(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("read %+v: %v", got, err)
		}
		if got, err := want.encode(); err != nil || string(got) != text {
			t.Errorf("wrote %s: %v", got, err)
		}
	}
}
