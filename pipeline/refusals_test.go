package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
)

// sendAs publishes a reading of each id, and waits until the network has refused so many in all.
func (h *harness) sendAs(refused uint64, ids ...string) {
	h.t.Helper()
	conn, err := nats.Connect("nats://" + h.config.NATS.Listen)
	check(h.t, err)
	defer conn.Close()
	for _, id := range ids {
		_, err := conn.Request("air.x", fmt.Appendf(nil, `{"sensor":%q,"value":1}`, id), time.Minute)
		check(h.t, err)
	}
	testserver.Eventually(h.t, "they are refused", func() bool { return h.status().Refusals() >= refused })
}

func TestTheStatusSurvivesARestartAndAReplay(t *testing.T) {
	h, _ := busyHarness(t, func(*harness) {})
	h.play()
	h.sendAs(2, `Café "Nord"`)
	before := h.status()
	restart := func() status.Network {
		h.start()
		testserver.Eventually(t, "the sensors are shown", func() bool { return len(h.status().Sensors) > 0 })
		return h.status()
	}
	h.stop()
	checkpoint, copied := filepath.Join(h.config.StateDir, "air.checkpoint"), filepath.Join(t.TempDir(), "copy")
	check(t, os.CopyFS(copied, os.DirFS(checkpoint)))

	after := restart()
	last := after.LastRefused["unknown_sensor"]
	if after.Refused["unknown_sensor"] != 2 || !slices.Equal(after.Unknown, []string{"stranger", `Café "Nord"`}) ||
		last != before.LastRefused["unknown_sensor"] || last.Time.IsZero() || last.Subject != "air.x" || !strings.HasPrefix(last.Detail, `sensor "Café "Nord"" read 1`) {
		t.Errorf("after a restart: %v, %q, %+v", after.Refused, after.Unknown, last)
	}
	if s := after.Sensors[0]; !after.Step.Equal(before.Step) || s.State != engine.Dark || !s.DarkSince.Equal(hourly(230).Rows[215].Time) {
		t.Errorf("after a restart, at %v: %+v", after.Step, s)
	}

	// As after a crash, the next start has the older checkpoint, and reads this message again.
	h.sendAs(3, "third")
	h.stop()
	check(t, os.RemoveAll(checkpoint))
	check(t, os.CopyFS(checkpoint, os.DirFS(copied)))
	h.config.Networks[0].Sensors = append(h.config.Networks[0].Sensors, sensor.Sensor{ID: "stranger", Geographic: h.config.Networks[0].Sensors[0].Geographic})
	restart()
	h.sendAs(4, "fourth")
	if n := h.status(); n.Refusals() != 4 || !slices.Equal(n.Unknown, []string{`Café "Nord"`, "third", "fourth"}) {
		t.Errorf("after a replay with a longer list: %v, %q", n.Refused, n.Unknown)
	}
}

func TestAFailedReloadIsAProblemUntilOneSucceeds(t *testing.T) {
	h, dir := newHarness(t, nil), t.TempDir()
	write := func(name, text string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	write("config.toml", fmt.Sprintf("http.listen = %q\nnats.listen = %q\n[[network]]\nname = 'air'\nsubjects = 'air.>'\nsensors = 'sensors.csv'\nstep = '1h'",
		h.config.HTTP.Listen, h.config.NATS.Listen))
	const list = "id,x,y\na,0,0\nb,100,0\n"
	write("sensors.csv", list)
	c, err := LoadConfig(filepath.Join(dir, "config.toml"))
	check(t, err)
	h.config = *c
	h.start()
	h.sendAs(2, "c", "d")

	write("sensors.csv", list+"c,far,0\n")
	h.reload <- syscall.SIGHUP
	testserver.Eventually(t, "there is a problem", func() bool { return len(h.status().Problems) > 0 })
	if n := h.status(); n.Problems[0].Kind != status.ReloadFailed || !strings.Contains(n.Problems[0].Cause, "sensors.csv:4") || len(n.Unknown) != 2 {
		t.Errorf("after a failed reload: %v, %q", n.Problems, n.Unknown)
	}

	write("sensors.csv", list+"c,50,50\n")
	h.reload <- syscall.SIGHUP
	h.awaitLog("msg=reloaded")
	if n := h.status(); n.Problems != nil || !slices.Equal(n.Unknown, []string{"d"}) || len(n.Sensors) != 3 {
		t.Errorf("after a reload: %v, %q, %d sensors", n.Problems, n.Unknown, len(n.Sensors))
	}
}
