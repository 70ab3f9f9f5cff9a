package pipeline

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/config"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/engine"
	"ekmcd/storage"
)

func TestBadMessagesStopNothing(t *testing.T) {
	s := hourly(10)
	h := newHarness(t, s.Sensors)
	h.start()
	js := testserver.JetStream(t, "nats://"+h.config.NATS.Listen)
	for _, message := range []string{
		`{"sensor":`,
		`{"sensor":"stranger","value":1}`,
		`{"sensor":"stranger","value":2}`,
		`{"sensor":"s00","time":"2161-01-01T00:00:00Z","value":1}`,
	} {
		_, err := js.Publish(t.Context(), "air.x", []byte(message))
		check(t, err)
	}
	h.publish(s)

	h.awaitPage("/metrics", `ekmcd_readings_accepted_total{network="air"} 40`)
	h.awaitPage("/metrics", `ekmcd_refused_total{network="air",reason="unknown_sensor"} 2`)
	h.awaitPage("/metrics", `ekmcd_refused_total{network="air",reason="future"} 1`)
	h.awaitPage("/metrics", `ekmcd_refused_total{network="air",reason="malformed"} 1`)
	h.stop()
	if n := h.logged("stranger"); n != 1 {
		t.Errorf("the unknown sensor was logged %d times", n)
	}
	file, err := os.ReadFile(filepath.Join(h.config.StateDir, "points.lp"))
	check(t, err)
	if want := fmt.Sprintf("air,sensor=s00 value=%v,", s.Rows[0].Values[0]); !strings.HasPrefix(string(file), want) {
		t.Errorf("points.lp starts %.80q, want %q", file, want)
	}
}

func TestSilentNetworkGetsEstimates(t *testing.T) {
	const step = 100 * time.Millisecond
	s := sim.New(4, time.Now().Truncate(step).Add(-5*step), step, 1).Take(5)
	h := newHarness(t, s.Sensors)
	h.config.Networks[0].Settings = engine.Defaults("air", step)
	h.start()
	h.publish(s)
	testserver.Eventually(t, "a step after the last reading is estimated", func() bool {
		return slices.ContainsFunc(h.stored(), func(p storage.Point) bool { return p.Imputed && p.Time.After(s.Rows[4].Time) })
	})
}

func TestCheckpointWaitsForInfluxDB(t *testing.T) {
	s := hourly(10)
	db := testserver.StartInfluxDB(t)
	h := newHarness(t, s.Sensors)
	h.useInfluxDB(db)
	h.config.CheckpointEvery = time.Millisecond
	h.start()
	h.awaitLog("subscribed")
	db.Kill()
	h.publish(s)
	h.awaitLog("InfluxDB does not answer")
	h.awaitPage("/healthz", "ok")
	h.stop()

	h.start()
	db.Start()
	testserver.Eventually(t, "the replay has stored every closed step", func() bool { return len(db.Points("air")) >= 4*8 })
	requireMeasured(t, db.Points("air"), s, 8)
}

func TestARestartRepeatsNothing(t *testing.T) {
	before, after := hourly(20).Fail(0, 8, 13).Split(10)
	run := func(between func(*harness)) []storage.Point {
		h := newHarness(t, before.Sensors)
		h.start()
		h.publish(before)
		between(h)
		h.publish(after)
		h.awaitEnd(after)
		h.stop()
		return h.stored()
	}
	if got, want := run(func(h *harness) { h.stop(); h.start() }), run(func(*harness) {}); !cmp.Equal(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestFirstHistoryFromInfluxDB(t *testing.T) {
	if testing.Short() {
		t.Skip("fits a model")
	}
	history, live := hourly(320).Split(300)
	db := testserver.StartInfluxDB(t)
	first := newHarness(t, history.Sensors)
	first.useInfluxDB(db)
	first.start()
	first.publish(history)
	first.awaitPage("/metrics", `ekmcd_readings_accepted_total{network="air"} 1200`)
	first.stop()

	second := newHarness(t, history.Sensors)
	second.useInfluxDB(db)
	second.start()
	second.publish(live.Fail(0, 5, 20))
	second.awaitLog(fmt.Sprintf("from=InfluxDB readings=%d", len(first.stored())))
	testserver.Eventually(t, "a model makes an estimate", func() bool {
		return slices.ContainsFunc(second.stored(), func(p storage.Point) bool { return p.Method == "ekmc" })
	})
}

func TestReadinessFollowsNATS(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "n")
	systemd, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: socket})
	check(t, err)
	defer systemd.Close()
	t.Setenv("NOTIFY_SOCKET", socket)
	t.Setenv("WATCHDOG_USEC", "1500000")
	// await reads notifications until it finds state, and allows only the watchdog's and the status line before it.
	await := func(state string) {
		t.Helper()
		check(t, systemd.SetDeadline(time.Now().Add(time.Minute)))
		for buffer := make([]byte, 100); ; {
			n, err := systemd.Read(buffer)
			check(t, err)
			if got := string(buffer[:n]); got == state {
				return
			} else if got != "WATCHDOG=1" && !strings.HasPrefix(got, "STATUS=") {
				t.Fatalf("got %s before %s", got, state)
			}
		}
	}

	nats := testserver.StartNATS(t)
	nats.Stop()
	h := newHarness(t, hourly(1).Sensors)
	h.config.NATS.Servers = []config.URL{config.NewURL(nats.URL)}
	h.startWithoutWaiting()
	h.awaitPage("/readyz", "no connection to NATS")
	await("STATUS=no connection to NATS")
	await("WATCHDOG=1")
	nats.Start()
	await("READY=1")
	h.reload <- syscall.SIGHUP
	await("RELOADING=1")
	await("READY=1")
	h.awaitPage("/readyz", "ok")
	h.stop()
	await("STOPPING=1")
}
