package pipeline

import (
	"io"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/daemon/broker"
	"ekmcd/storage"
)

// The other parts are tested in internal/dev/released. This text is that of its fixture "faults".
func TestTheReleasedStreamPartSurvivesLoadingAndSaving(t *testing.T) {
	const released = `{"created":"2025-12-31T23:00:00Z","sequence":32,"stored":"2026-01-01T00:00:00Z","passed":40,"guard":{"due":true,"through":"2014-05-01T00:00:00Z"}}` + "\n"
	state, err := storage.OpenStateDir(t.TempDir())
	check(t, err)
	defer state.Close()
	c := state.Checkpoint("air")
	check(t, c.Save(t.Context(), []storage.Part{{Name: "stream", Write: func(w io.Writer) error {
		_, err := io.WriteString(w, released)
		return err
	}}}))

	at, protection, err := readStreamPart(c)
	check(t, err)
	stored := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	if at != (broker.Position{Created: stored.Add(-time.Hour), Sequence: 32, Stored: stored, Passed: 40}) {
		t.Errorf("position %+v", at)
	}
	var again strings.Builder
	check(t, streamPart(at, protection).Write(&again))
	if again.String() != released {
		t.Errorf("saved again as %s", &again)
	}
}
