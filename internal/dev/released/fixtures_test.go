package released

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/cpu"

	"ekmcd/imputer"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

const archiveSHA256 = "942cf2e8ea4ae5097bfaeeb1b09e63ab3e2b412c525c48edcf49adc1b8e7beef"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func archive(t *testing.T) fs.FS {
	t.Helper()
	return openArchive(t, "testdata/40eb015.zip", archiveSHA256)
}

func openArchive(t *testing.T, name, wantSum string) fs.FS {
	t.Helper()
	data, err := os.ReadFile(name)
	check(t, err)
	if sum := fmt.Sprintf("%x", sha256.Sum256(data)); sum != wantSum {
		t.Fatalf("the archive has the checksum %s; a released fixture must never change", sum)
	}
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	check(t, err)
	return files
}

// A recording is what the release did after it had saved a checkpoint.
type recording struct {
	Settings struct {
		Step, Offset, RetrainEvery, MaxGap time.Duration
		HistorySteps                       int
		Rewrite                            bool
		Method                             imputer.Method
	}
	Sensors  []sensor.Sensor
	Stream   stateformat.StreamV1
	Position *stateformat.StreamV1 // instead of Settings and Stream, in format-1.json
	Readings []sensor.Reading
	Points   []storage.Point

	second bool // of the second release, whose values are compared within a tolerance
}

func readRecording(t *testing.T, files fs.FS, name string) (r recording) {
	t.Helper()
	text, err := fs.ReadFile(files, name)
	check(t, err)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields() // so that renaming a field cannot weaken the test
	check(t, decoder.Decode(&r))
	if r.Position != nil {
		r.Stream = *r.Position
	}
	return r
}

func (r recording) settings() engine.Settings {
	if r.Position != nil {
		return engine.Defaults("air", time.Hour)
	}
	given := r.Settings
	s := engine.Defaults("air", given.Step)
	s.Grid.Offset, s.RetrainEvery, s.MaxGap = given.Offset, given.RetrainEvery, given.MaxGap
	s.HistorySteps, s.Rewrite, s.Method = given.HistorySteps, given.Rewrite, given.Method
	s.Audit = false // it corrects the intervals that the release wrote
	return s
}

// A fixture is a copy of a released state directory.
type fixture struct {
	recording
	name, dir string
}

func fixtures(t *testing.T) (all []fixture) {
	t.Helper()
	add := func(name string, files fs.FS, state, recording string) {
		f := fixture{readRecording(t, files, recording), name, filepath.Join(t.TempDir(), "state")}
		dir, err := fs.Sub(files, state)
		check(t, err)
		check(t, os.CopyFS(f.dir, dir))
		all = append(all, f)
	}
	add("format-1", os.DirFS("testdata"), "format-1", "format-1.json")
	files := archive(t)
	cases, err := fs.ReadDir(files, "alone")
	check(t, err)
	for _, c := range cases {
		add(c.Name(), files, path.Join("alone", c.Name(), "state"), path.Join("alone", c.Name(), "recording.json"))
	}
	return all
}

func (f fixture) load(t *testing.T) *storage.Checkpoint {
	t.Helper()
	state, err := storage.OpenStateDir(f.dir)
	check(t, err)
	t.Cleanup(func() { state.Close() })
	c := state.Checkpoint("air")
	check(t, errors.Join(state.Repaired, c.Load(t.Context())))
	return c
}

// restore returns a driver that goes on from a checkpoint. It fails if anything was dropped, since that is logged.
func (r recording) restore(t *testing.T, s engine.Settings, open engine.Opener, sink engine.Sink) *engine.Driver {
	t.Helper()
	e, err := engine.Restore(s, r.Sensors, open)
	check(t, err)
	var logged bytes.Buffer
	d := engine.NewDriver(e, sink, slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelWarn})))
	t.Cleanup(func() {
		d.Close()
		if logged.Len() > 0 {
			t.Errorf("logged: %s", &logged)
		}
	})
	return d
}

// replay checks that a checkpoint has the recorded place in the stream, and goes on to the recorded points.
// A saved model must give the same bits. One that is fitted during the replay need not, since fitting is not frozen.
func (r recording) replay(t *testing.T, s engine.Settings, open engine.Opener) {
	t.Helper()
	part, err := open("stream")
	check(t, err)
	var stream stateformat.StreamV1
	check(t, errors.Join(stateformat.Read(part, &stream), part.Close()))
	if diff := cmp.Diff(r.Stream, stream); diff != "" {
		t.Errorf("the place in the stream: %s", diff)
	}

	var points []storage.Point
	d := r.restore(t, s, open, func(_ context.Context, batch []storage.Point) error {
		points = append(points, batch...)
		return nil
	})
	released := models(d)
	var refitted []bool // by point: whether its sensor has a model that the release did not save
	for _, reading := range r.Readings {
		check(t, d.Add(t.Context(), reading, stream.Stored))
		if len(points) > len(refitted) {
			current := models(d)
			for _, p := range points[len(refitted):] {
				refitted = append(refitted, p.Imputed && current[p.Sensor] != released[p.Sensor])
			}
		}
	}
	if len(points) != len(r.Points) || len(points) == 0 {
		t.Fatalf("%d points, want %d", len(points), len(r.Points))
	}
	exact := roundsAsRecorded && !r.second && r.Position == nil // format-1.json is older than the release, and differs from it in the last bits
	for i, want := range r.Points {
		if !r.second {
			points[i].Count, points[i].EstimatedShare = 0, 0 // the first release's points have neither
		}
		if !samePoint(points[i], want, exact && !refitted[i]) {
			t.Fatalf("point %d:\n got %+v\nwant %+v", i, points[i], want)
		}
	}
}

// models describes the model that each sensor has in service.
func models(d *engine.Driver) map[string]engine.ModelStatus {
	all := map[string]engine.ModelStatus{}
	for _, s := range d.Sensors() {
		if s.Model != nil {
			all[s.ID] = *s.Model
		}
	}
	return all
}

// roundsAsRecorded says whether this processor and build do the same arithmetic as the recorder's did.
// From GOAMD64=v3 on, the compiler fuses multiplications with additions.
var roundsAsRecorded = func() bool {
	build, ok := debug.ReadBuildInfo()
	fused := !ok || slices.ContainsFunc(build.Settings, func(s debug.BuildSetting) bool { return s.Key == "GOAMD64" && s.Value >= "v3" })
	return runtime.GOARCH == "amd64" && cpu.X86.HasAVX2 && cpu.X86.HasFMA && !fused
}()

// samePoint demands the same bits if exact. Otherwise, values may differ
// by a twentieth of the interval, and probabilities by a twentieth.
func samePoint(got, want storage.Point, exact bool) bool {
	if !exact {
		const share = 1.0 / 20
		forgive := func(got *float64, want, tolerance float64) {
			if math.Abs(*got-want) <= tolerance {
				*got = want
			}
		}
		tolerance := share * (want.Upper - want.Lower)
		forgive(&got.Value, want.Value, tolerance)
		forgive(&got.Lower, want.Lower, tolerance)
		forgive(&got.Upper, want.Upper, tolerance)
		forgive(&got.Expected, want.Expected, max(tolerance, share*math.Abs(want.Expected-want.Value)))
		for k := range min(len(got.Levels), len(want.Levels)) {
			forgive(&got.Levels[k], want.Levels[k], share)
		}
	}
	return cmp.Equal(got, want)
}

func TestAStateDirectoryGoesOnToTheSamePoints(t *testing.T) {
	t.Log("points must have the same bits:", roundsAsRecorded)
	for _, f := range fixtures(t) {
		t.Run(f.name, func(t *testing.T) { f.replay(t, f.settings(), f.load(t).Open) })
	}
}
