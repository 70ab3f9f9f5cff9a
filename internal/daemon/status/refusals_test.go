package status

import (
	"slices"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/window"
)

func TestAnUnknownIDIsDroppedWhenItIsListedOrLongSilent(t *testing.T) {
	tracker, now := NewTracker("air", "", window.Grid{Step: time.Hour}), time.Now()
	for _, id := range []string{"silent", "added", "active"} {
		tracker.ListUnknown(id, now.AddDate(0, 0, -9))
	}
	tracker.ListUnknown("added", now)
	tracker.ListUnknown("active", now.AddDate(0, 0, -7))
	tracker.PruneUnknown(map[string]bool{"added": true}, now)
	if got := tracker.Network().Unknown; !slices.Equal(got, []string{"active"}) {
		t.Errorf("unknown: %q", got)
	}
}

func TestOneShardTakesTheRefusalsOfADaemonThatRanAlone(t *testing.T) {
	for _, c := range []struct {
		from, to string
		want     uint64
	}{{"", "", 1}, {"", "1", 1}, {"", "2", 0}, {"2", "2", 1}} {
		from, to := NewTracker("air", c.from, window.Grid{}), NewTracker("air", c.to, window.Grid{})
		from.Refuse("bad_json", Refusal{})
		to.Refuse("bad_json", Refusal{}) // in an earlier term
		to.RestoreRefusals(from.SaveRefusals())
		if got := to.Network().Refusals(); got != c.want {
			t.Errorf("%+v: %d refusals", c, got)
		}
	}
}

func TestAFailedReloadOutlastsAShardsTerm(t *testing.T) {
	tracker := NewTracker("air", "1", window.Grid{})
	tracker.Raise(ReloadFailed, "a bad key")
	tracker.Raise(WriteFailing, "a full disk")
	tracker.Forget()
	if got := tracker.Network().Problems; len(got) != 1 || got[0].Kind != ReloadFailed {
		t.Errorf("problems: %v", got)
	}
}

func TestTheTableHasIDsAsWrittenButNoControlCharacters(t *testing.T) {
	at := time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
	r := Report{Member: "a", Shards: []ShardOwner{{"air", "1", "a"}, {"air", "2", "b"}, {"air", "3", ""}}, Networks: []Network{{
		Name: "air", Unknown: []string{"a\x1b[2J\n\u202e"}, Refused: map[string]uint64{"bad_json": 2},
		LastRefused: map[string]Refusal{"bad_json": {at, "air.\x07", "it is\tcut"}},
		Sensors: []engine.SensorStatus{
			{ID: "Cafe\u0301\u00a0\"Nord\" \\1", State: engine.Dark, DarkSince: at},
			{ID: `"b"`, State: engine.Suspect, SuspectSince: at, SuspectCause: "stuck"},
		},
	}}}
	var table strings.Builder
	if err := r.WriteTable(&table); err != nil {
		t.Fatal(err)
	}
	text := table.String() + strings.Join(Check{}.Troubles(r), "\n") + "\n"
	for _, want := range []string{
		"air: dark: [\"Cafe\u0301\u00a0\"Nord\" \\1\"]",
		`air: suspect: ""b""`,
		`air: ""b"" is suspect: stuck since 2026-01-02 03:00:00 UTC`,
		`air: not in the sensor list: ["a\x1b[2J\n\u202e"]`,
		`air: refused as bad_json: 2, last at 2026-01-02 03:00:00 UTC on air.\a: it is\tcut`,
		"air/1 a (this daemon)", "air/2 b", "air/3 nobody",
	} {
		if !slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool {
			return slices.Equal(strings.Fields(line), strings.Fields(want))
		}) {
			t.Errorf("no line %s in:\n%s", want, text)
		}
	}
}
