package released

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/config"
	"ekmcd/internal/engine"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

const secondSHA256 = "a28a5b1e59adc86971b9462d1ed988c5e0fe72a7f353f7ee419751e5f2a3697f"

// A secondFixture is one network of the second release's state directory.
type secondFixture struct {
	recording
	settings   engine.Settings
	checkpoint *storage.Checkpoint
}

func secondFixtures(t *testing.T) (all []secondFixture) {
	t.Helper()
	files, dir := openArchive(t, "testdata/second.zip", secondSHA256), t.TempDir()
	check(t, os.CopyFS(dir, files))
	c, err := config.Load(filepath.Join(dir, "config.toml"))
	check(t, err)
	state, err := storage.OpenStateDir(filepath.Join(dir, "state"))
	check(t, err)
	t.Cleanup(func() { state.Close() })
	for _, n := range c.Networks {
		f := secondFixture{readRecording(t, files, n.Settings.Name+".json"), n.Settings, state.Checkpoint(n.Settings.Name)}
		f.Sensors, f.second = n.Sensors, true
		check(t, errors.Join(state.Repaired, f.checkpoint.Load(t.Context())))
		all = append(all, f)
	}
	return all
}

func TestTheSecondReleasesStateGoesOnToTheSamePoints(t *testing.T) {
	for _, f := range secondFixtures(t) {
		t.Run(f.settings.Name, func(t *testing.T) { f.replay(t, f.settings, f.checkpoint.Open) })
	}
}

// notRecorded has the fields that are zero throughout the second release's fixture.
var notRecorded = strings.Fields(`
	RefusalsV1.Shard EngineV2.RefitBefore ExcludedV2.ToRewrite AuditV2.PendingFits ErrorCodesV2.Sensor
	DirectionV2.SpeedQuantity DirectionV2.TypicalSpeed EffectV2.Curve DriftV2.Noise QuantityMemoryV1.Other QuantityMemoryV1.OtherAt`)

func TestEveryFieldOfTheSecondReleaseSurvivesLoadingAndSaving(t *testing.T) {
	covered, ofTheDaemon := coverage{}, []string{"stream", "feeds", "backfill", "refusals"}
	for _, f := range secondFixtures(t) {
		again, err := f.restore(t, f.settings, f.checkpoint.Open, nil).Checkpoint(t.Context())
		check(t, err)
		for _, released := range f.checkpoint.Parts() {
			want := decode(t, released)
			covered.note(reflect.ValueOf(want))
			if e, ok := want.(*stateformat.EngineV2); ok {
				var monitor stateformat.MonitorV2
				check(t, stateformat.Read(bytes.NewReader(e.State.Monitor), &monitor))
				covered.note(reflect.ValueOf(monitor))
			}
			if slices.Contains(ofTheDaemon, released.Name) {
				continue
			}
			i := slices.IndexFunc(again, func(p storage.Part) bool { return p.Name == released.Name && p.Revision == released.Revision })
			if i < 0 {
				t.Fatalf("%s: part %s is lost, or has another revision", f.settings.Name, released.Name)
			}
			if got := decode(t, again[i]); !cmp.Equal(want, got, sameBits) {
				t.Errorf("%s, part %s (-released +saved again):\n%s", f.settings.Name, released.Name, cmp.Diff(want, got, sameBits))
			}
		}
	}
	for name, frozen := range firstTypes { // the first release's fixtures cover these
		eachLeaf(frozen, name, func(string, reflect.Type) {}, func(owner reflect.Type, field string) { covered[owner.Name()+"."+field] = true })
	}
	for name, frozen := range laterTypes {
		eachLeaf(frozen, name, func(string, reflect.Type) {}, func(owner reflect.Type, field string) {
			if name := owner.Name() + "." + field; !covered[name] && !slices.Contains(notRecorded, name) {
				t.Errorf("%s is zero in every fixture", name)
			}
		})
	}
}
