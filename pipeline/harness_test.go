package pipeline

import (
	"context"
	"log"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/payload"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

func TestMain(m *testing.M) {
	if _, err := testserver.Influxd(); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hourly(steps int) sim.Series {
	return sim.New(4, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps)
}

// A harness runs the daemon in the test's process, on one network called air.
type harness struct {
	t      *testing.T
	config Config
	reload chan os.Signal
	stop   func() // drains the daemon
	play   func() // publishes what a test has prepared

	mu     sync.Mutex
	log    strings.Builder
	points []storage.Point
}

func newHarness(t *testing.T, sensors []sensor.Sensor) *harness {
	h := &harness{t: t, config: config.Defaults(), reload: make(chan os.Signal)}
	h.config.StateDir, h.config.HTTP.Listen, h.config.NATS.Listen = t.TempDir(), testserver.FreeAddress(t), testserver.FreeAddress(t)
	h.config.Networks = []config.Network{{
		Settings: engine.Defaults("air", time.Hour), Subjects: []string{"air.>"}, Sensors: sensors,
		Decoder: payload.NewDecoder(payload.Options{}),
	}}
	return h
}

func (h *harness) useInfluxDB(db *testserver.InfluxDB) {
	h.config.InfluxDB.URL, h.config.InfluxDB.Token = db.URL, config.NewSecret(testserver.Token)
}

// Write takes the daemon's log.
func (h *harness) Write(line []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.t.Logf("%s", line)
	return h.log.Write(line)
}

// startWithoutWaiting starts the daemon. start also waits until it is ready.
func (h *harness) startWithoutWaiting() {
	ctx, cancel := context.WithCancel(h.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		err := Run(ctx, &h.config, slog.New(slog.NewTextHandler(h, nil)), Hooks{Reload: h.reload, Stored: func(points []storage.Point) {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.points = append(h.points, points...)
		}})
		if err != nil {
			h.t.Error(err)
		}
	})
	h.stop = func() { cancel(); running.Wait() }
	h.t.Cleanup(h.stop)
}

func (h *harness) start() {
	h.startWithoutWaiting()
	h.awaitPage("/readyz", "ok")
}

func (h *harness) publish(s sim.Series) {
	h.t.Helper()
	b, err := broker.Dial(h.config.NATS, slog.Default())
	check(h.t, err)
	defer b.Close()
	_, err = b.Publish(h.t.Context(), "air.>", s.Readings(), 0)
	check(h.t, err)
}

func (h *harness) awaitPage(path, line string) {
	h.t.Helper()
	testserver.Eventually(h.t, path+" says "+line, func() bool {
		_, body := testserver.Get(h.t, "http://"+h.config.HTTP.Listen+path)
		return slices.Contains(strings.Split(body, "\n"), line)
	})
}

func (h *harness) logged(text string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.Count(h.log.String(), text)
}

func (h *harness) awaitLog(text string) {
	h.t.Helper()
	testserver.Eventually(h.t, "the log says "+text, func() bool { return h.logged(text) > 0 })
}

func (h *harness) stored() []storage.Point {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.points)
}

func (h *harness) damageCheckpoint() {
	check(h.t, os.WriteFile(filepath.Join(h.config.StateDir, "air.checkpoint", "manifest.json"), []byte("{}"), 0o600))
}
