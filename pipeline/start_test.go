package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

// fromFile returns a harness whose configuration is a file, with a history file beside it.
func fromFile(t *testing.T, history string) *harness {
	h, dir := newHarness(t, nil), t.TempDir()
	for name, text := range map[string]string{
		"history.csv": history,
		"sensors.csv": string(hourly(1).SensorsCSV()),
		"config.toml": fmt.Sprintf("http.listen = %q\nnats.listen = %q\n", h.config.HTTP.Listen, h.config.NATS.Listen) +
			"[[network]]\nname = 'air'\nsubjects = 'air.>'\nsensors = 'sensors.csv'\nhistory = 'history.csv'\nstep = '1h'",
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	c, err := LoadConfig(filepath.Join(dir, "config.toml"))
	check(t, err)
	h.config = *c
	return h
}

// useCluster makes the daemon the only member of a cluster.
func (h *harness) useCluster() {
	h.config.NATS.Servers = []config.URL{config.NewURL(testserver.StartNATS(h.t).URL)}
	h.config.Cluster = &config.Cluster{Name: "test", Shards: 2, Halo: 2, Lease: time.Second}
}

// failedStart runs a daemon that must stop by itself, and returns whether it was ever ready, and its error.
func (h *harness) failedStart() (ready bool, err error) {
	ctx, cancel := context.WithTimeout(h.t.Context(), time.Minute)
	defer cancel()
	err = Run(ctx, &h.config, slog.New(slog.NewTextHandler(h, nil)), Hooks{Ready: func(string) { ready = true }})
	return ready, err
}

func aloneAndInACluster(t *testing.T, test func(t *testing.T, deploy func(*harness))) {
	t.Run("alone", func(t *testing.T) { test(t, func(*harness) {}) })
	t.Run("in a cluster", func(t *testing.T) { test(t, (*harness).useCluster) })
}

func TestAFirstStartWithABadHistoryFailsAsCheckDoes(t *testing.T) {
	aloneAndInACluster(t, func(t *testing.T, deploy func(*harness)) {
		h := fromFile(t, "time,s00\n2014-05-01T00:00:00Z,warm\n")
		deploy(h)
		_, want := config.Check(h.config.File)
		ready, err := h.failedStart()
		if got, _ := errors.AsType[config.Problems](err); ready || want == nil || got.Error() != want.Error() {
			t.Errorf("ready is %v, and the error %v; want %v", ready, err, want)
		}
	})
}

func TestOnlyAFirstStartReadsTheHistory(t *testing.T) {
	aloneAndInACluster(t, func(t *testing.T, deploy func(*harness)) {
		const warning = "its rows are 2h apart"
		h := fromFile(t, "time,s00\n2014-05-01T00:00:00Z,1\n2014-05-01T02:00:00Z,2\n2014-05-01T04:00:00Z,3\n")
		deploy(h)
		loops := 1
		if h.config.Cluster != nil {
			loops = h.config.Cluster.Shards
		}
		awaitEach := func(text string, times int) {
			testserver.Eventually(t, "the log says "+text, func() bool { return h.logged(text) == times*loops })
		}
		h.start()
		awaitEach("msg=subscribed", 1)
		h.stop()

		check(t, os.Remove(h.config.Networks[0].History))
		h.start()
		awaitEach("msg=subscribed", 2)
		h.reload <- syscall.SIGHUP
		awaitEach("msg=reloaded", 1)
		if warned, read := h.logged(warning), h.logged("first history read"); warned != 1 || read != loops {
			t.Errorf("the history was warned of %d times, and read %d times", warned, read)
		}
		if _, err := config.Check(h.config.File); !strings.Contains(fmt.Sprint(err), "network[air].history") {
			t.Errorf("check says %v", err)
		}
	})
}

func TestACheckpointOfANewerEkmcdStopsTheDaemonAndIsLeftAlone(t *testing.T) {
	for _, part := range []string{"stream", "engine", "window"} {
		t.Run(part, func(t *testing.T) {
			aloneAndInACluster(t, func(t *testing.T, deploy func(*harness)) {
				h := newHarness(t, hourly(1).Sensors)
				h.start()
				h.stop()
				h.makeNewer(part)
				before := h.checkpointFiles()
				deploy(h)
				if _, err := h.failedStart(); !errors.Is(err, stateformat.ErrNewer) || !strings.Contains(err.Error(), "left as it is") {
					t.Errorf("error = %v", err)
				}
				if after := h.checkpointFiles(); len(before) == 0 || !maps.Equal(before, after) {
					t.Errorf("%d files became %d, or their content changed", len(before), len(after))
				}
			})
		})
	}
}

// makeNewer saves the checkpoint again, with one part marked as version 200.
func (h *harness) makeNewer(name string) {
	state, err := storage.OpenStateDir(h.config.StateDir)
	check(h.t, err)
	defer state.Close()
	checkpoint := state.Checkpoint("air")
	check(h.t, checkpoint.Load(h.t.Context()))
	parts := checkpoint.Parts()
	for i := range parts {
		if parts[i].Name == name {
			parts[i] = storage.Part{Name: name, Write: func(w io.Writer) error { return stateformat.Write(w, futurePart{1}) }}
		}
	}
	check(h.t, checkpoint.Save(h.t.Context(), parts))
}

type futurePart struct{ Field int }

func (futurePart) Version() uint8 { return 200 }

// checkpointFiles returns the content of the checkpoint's files by their paths, with any that were set aside.
func (h *harness) checkpointFiles() map[string]string {
	dir, files := os.DirFS(h.config.StateDir), map[string]string{}
	paths, err := fs.Glob(dir, "air.checkpoint*/*")
	check(h.t, err)
	for _, path := range paths {
		content, err := fs.ReadFile(dir, path)
		check(h.t, err)
		files[path] = string(content)
	}
	return files
}
