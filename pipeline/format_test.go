package pipeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/config"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

var record = flag.Bool("record", false, "write the fixture of the current state format anew")

const fixture = "testdata/format-1"

// A sequel is what follows a fixture's checkpoint.
type sequel struct {
	Sensors  []sensor.Sensor
	Position broker.Position
	Readings []sensor.Reading
	Points   []storage.Point
}

// A replayer is a network without servers.
type replayer struct {
	*network
	t      *testing.T
	points []storage.Point
}

func newReplayer(t *testing.T, dir string, sensors []sensor.Sensor) *replayer {
	state, err := storage.OpenStateDir(dir)
	check(t, err)
	t.Cleanup(func() { state.Close() })
	c := config.Network{Settings: engine.Defaults("air", time.Hour), Sensors: sensors}
	d := &daemon{config: new(config.Config), log: slog.Default()}
	d.add(c, state)
	return &replayer{t: t, network: d.networks[0]}
}

func (r *replayer) drive(e *engine.Engine) {
	r.driver = engine.NewDriver(e, func(_ context.Context, points []storage.Point) error {
		r.points = append(r.points, points...)
		return nil
	}, r.log)
	r.t.Cleanup(r.driver.Close)
}

func (r *replayer) play(readings []sensor.Reading, stored time.Time) []storage.Point {
	r.points = nil
	for _, reading := range readings {
		check(r.t, r.driver.Add(r.t.Context(), reading, stored))
	}
	return r.points
}

// recordFixture stops when one dark sensor has a model, and another's is pending.
func recordFixture(t *testing.T) {
	history, live := hourly(83).Split(64)
	before, after := live.Fail(0, 2, 12).Fail(1, 8, 19).Split(11)
	stored := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	s := sequel{history.Sensors, broker.Position{Created: stored, Sequence: 32, Stored: stored, Passed: 40}, slices.Collect(after.Readings()), nil}

	check(t, os.RemoveAll(fixture))
	r := newReplayer(t, fixture, s.Sensors)
	r.drive(engine.New(r.Settings, r.Sensors, history.Readings()))
	r.play(slices.Collect(before.Readings()), stored)
	r.reader = &broker.Reader{Position: s.Position}
	check(t, r.checkpoint(t.Context()))
	s.Points = r.play(s.Readings, stored)
	text, err := json.Marshal(s)
	check(t, errors.Join(err, os.WriteFile(fixture+".json", text, 0o600)))
}

func TestAStateDirectoryOfFormat1Opens(t *testing.T) {
	if *record {
		recordFixture(t)
	}
	var s sequel
	text, err := os.ReadFile(fixture + ".json")
	check(t, errors.Join(err, json.Unmarshal(text, &s)))
	dir := filepath.Join(t.TempDir(), "state")
	check(t, os.CopyFS(dir, os.DirFS(fixture)))

	r := newReplayer(t, dir, s.Sensors)
	e, position, err := r.restore(t.Context())
	check(t, err)
	r.drive(e)
	if status := r.driver.Status(); position != s.Position || status.Models != 1 || status.PendingFits != 1 {
		t.Errorf("restored %+v at %+v", status, position)
	}

	// Gob passes over a field that it does not know, so one that was renamed would be lost in silence.
	parts, err := r.driver.Checkpoint(t.Context())
	check(t, err)
	for _, part := range parts {
		file, err := r.checkpoints.Open(part.Name)
		check(t, err)
		then, err := io.ReadAll(file)
		var now bytes.Buffer
		check(t, errors.Join(err, file.Close(), part.Write(&now)))
		had, has := gobFields(then), gobFields(now.Bytes())
		for name, n := range had {
			if has[name] < n {
				t.Errorf("part %s has lost a field %s", part.Name, name)
			}
		}
		if len(had) == 0 {
			t.Errorf("found no field in part %s", part.Name)
		}
	}

	got := r.play(s.Readings, s.Position.Stored)
	if !slices.EqualFunc(got, s.Points, alike) {
		t.Errorf("got %v\nwant %v", got, s.Points)
	}
}

// alike allows for another processor's rounding, with a twentieth of the interval.
func alike(got, want storage.Point) bool {
	off := max(math.Abs(got.Value-want.Value), math.Abs(got.Lower-want.Lower), math.Abs(got.Upper-want.Upper))
	return got.Sensor == want.Sensor && got.Time.Equal(want.Time) && got.Method == want.Method && off <= (want.Upper-want.Lower)/20
}

// gobName matches the length and text of a name in gob's description of a type.
var gobName = regexp.MustCompile(`\x01([\x01-\x30])([A-Z]\w*)\x01`)

// gobFields counts the structs of a gob stream that have a field of each name.
func gobFields(stream []byte) map[string]int {
	fields := map[string]int{}
	for _, at := range gobName.FindAllSubmatchIndex(stream, -1) {
		name, ofStruct := stream[at[4]:at[5]], bytes.HasSuffix(stream[:at[0]], []byte{3, 1})
		if int(stream[at[2]]) == len(name) && !ofStruct {
			fields[string(name)]++
		}
	}
	return fields
}
