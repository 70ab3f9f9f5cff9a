package engine_test

import (
	"bytes"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/iotest"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/engine"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

// withModel returns a harness that has every kind of part, and the steps that are still to come.
func withModel(t *testing.T) (*harness, sim.Series) {
	history, truth := simulate(6, 190).Split(150)
	s := noRetraining()
	s.MaxGap = 5 * s.Grid.Step
	history.Sensors[0].Hidden = true
	before, after := truth.Fail(1, 2, 20).Split(20)
	r := newHarness(t, s, history)
	r.play(before)
	return r, after
}

// replacing serves other content for the parts whose names have a prefix.
func replacing(open engine.Opener, prefix string, content func() io.Reader) engine.Opener {
	return func(name string) (io.ReadCloser, error) {
		if strings.HasPrefix(name, prefix) {
			return io.NopCloser(content()), nil
		}
		return open(name)
	}
}

func ofVersion(version byte) func() io.Reader {
	return func() io.Reader { return bytes.NewReader([]byte{0, version}) }
}

func TestOnlyWhatStorageFindsIsDamage(t *testing.T) {
	r, _ := withModel(t)
	open := r.checkpoint()
	for _, prefix := range []string{"engine", "window", "closed-", "history-", "recent-", "blank-", "survey-", "model-"} {
		for name, c := range map[string]struct {
			content func() io.Reader
			want    error // nil for any
		}{
			"newer":       {ofVersion(200), stateformat.ErrNewer},
			"undecodable": {func() io.Reader { return strings.NewReader("\x03abc") }, nil},
			"read error":  {func() io.Reader { return iotest.ErrReader(io.ErrClosedPipe) }, io.ErrClosedPipe},
			"damaged":     {func() io.Reader { return iotest.ErrReader(storage.ErrDamaged) }, storage.ErrDamaged},
		} {
			_, err := engine.Restore(r.settings, r.sensors, replacing(open, prefix, c.content))
			if err == nil || c.want != nil && !errors.Is(err, c.want) || errors.Is(err, storage.ErrDamaged) != (name == "damaged") {
				t.Errorf("part %s, %s: %v", prefix, name, err)
			}
		}
	}
}

func TestOlderDataIsNeverDropped(t *testing.T) {
	r, _ := withModel(t)
	for _, prefix := range []string{"engine", "window", "closed-", "history-", "recent-", "blank-"} {
		_, err := engine.Restore(r.settings, r.sensors, replacing(r.checkpoint(), prefix, ofVersion(0)))
		if !errors.Is(err, stateformat.ErrOlder) || errors.Is(err, storage.ErrDamaged) {
			t.Errorf("part %s: %v", prefix, err)
		}
	}
}

func TestAnOlderModelOrSurveyIsFittedAgain(t *testing.T) {
	for _, prefix := range []string{"model-", "survey-"} {
		r, after := withModel(t)
		old := replacing(r.checkpoint(), prefix, ofVersion(0))

		e, err := engine.Restore(r.settings, r.sensors, old)
		r.check(err)
		var logged bytes.Buffer
		engine.NewDriver(e, nil, slog.New(slog.NewTextHandler(&logged, nil))).Close()
		if !strings.Contains(logged.String(), "fitted again") || !strings.Contains(logged.String(), "part "+prefix) {
			t.Errorf("%s: logged %q", prefix, &logged)
		}

		r.restore(old)
		if got := r.Status().Models; got != 0 {
			t.Errorf("%s: %d models are left", prefix, got)
		}
		r.restart() // what is saved next needs none of the old parts
		r.play(after)
		if got := mae(t, r.points, after, 0, 0, 15); got > 0.5 { // which also checks that no step is left out
			t.Errorf("%s: error %.2f", prefix, got)
		}
		if got := r.points[at(after, 0, 10)].Method; got != "ekmc" {
			t.Errorf("%s: method %q", prefix, got)
		}
	}
}
