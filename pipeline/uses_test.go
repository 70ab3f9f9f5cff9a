package pipeline

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/daemon/broker"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

// configureStations writes the networks air, with more keys, and damp, and returns the file's path.
func (h *harness) configureStations(dir, top, air string) string {
	text := fmt.Sprintf("state_dir = %q\nhttp.listen = %q\n%s\n", h.config.StateDir, h.config.HTTP.Listen, top)
	for _, n := range [][2]string{{"air", air}, {"damp", ""}} {
		text += fmt.Sprintf("[[network]]\nname = '%s'\nsubjects = '%[1]s.>'\nsensors = '%[1]s.csv'\nstep = '1h'\n%s\n", n[0], n[1])
	}
	file := filepath.Join(dir, "config.toml")
	check(h.t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

// usedCounts returns how many values of each sensor the saved network air has of the first quantity that it used.
func (h *harness) usedCounts() (counts [4]int) {
	state, err := storage.OpenStateDir(h.config.StateDir)
	check(h.t, err)
	defer state.Close()
	saved := state.Checkpoint("air")
	check(h.t, saved.Load(h.t.Context()))
	for _, part := range saved.Parts() {
		if !strings.HasPrefix(part.Name, "used-1-history-") {
			continue
		}
		var block stateformat.HistoryV1
		from, err := saved.Open(part.Name)
		check(h.t, err)
		check(h.t, stateformat.Read(from, &block))
		check(h.t, from.Close())
		for _, row := range block.Rows {
			for i, v := range row {
				if !math.IsNaN(float64(v)) {
					counts[i]++
				}
			}
		}
	}
	return counts
}

func TestAReloadAddsAUsedNetworkWithItsStoredHistory(t *testing.T) {
	all, dir, db := hourly(20), t.TempDir(), testserver.StartInfluxDB(t)
	humidity := all.Humidity(1)
	humidity.Sensors = hourly(1).Sensors
	humidity.Sensors[1].Hidden = true
	humidity.Rows[14].Values[2] = 1e40 // which is refused
	check(t, os.WriteFile(filepath.Join(dir, "air.csv"), all.SensorsCSV(), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "damp.csv"), humidity.SensorsCSV(), 0o600))
	h := newHarness(t, nil)
	top := fmt.Sprintf("nats.listen = %q\ninfluxdb = {url = %q, token = %q}", h.config.NATS.Listen, db.URL, testserver.Token)
	c, err := LoadConfig(h.configureStations(dir, top, ""))
	check(t, err)
	h.config = *c
	h.start()
	send := func(from, to int) {
		b, err := broker.Dial(h.config.NATS, slog.Default())
		check(t, err)
		defer b.Close()
		_, err = b.Publish(t.Context(), "damp.>", sim.Series{Sensors: all.Sensors, Rows: humidity.Rows[from:to]}.Readings(), 0)
		check(t, err)
		h.publish(sim.Series{Sensors: all.Sensors, Rows: all.Rows[from:to]})
		for _, name := range []string{"air", "damp"} {
			h.awaitPage("/metrics", fmt.Sprintf(`ekmcd_messages_total{network=%q} %d`, name, 4*to))
			h.awaitPage("/metrics", fmt.Sprintf(`ekmcd_step_timestamp_seconds{network=%q} %g`, name, float64(all.Rows[to-3].Time.Unix())))
		}
	}

	send(0, 10)
	h.configureStations(dir, top, "uses = 'damp'")
	h.reload <- syscall.SIGHUP
	testserver.Eventually(t, "both have reloaded", func() bool { return h.logged("msg=reloaded") == 2 })
	send(10, 20)
	h.stop()

	// InfluxDB gave the 8 steps that had closed. The next 2 were sent before the reload, and the stream gave 8 more.
	if got, want := h.usedCounts(), [4]int{16, 0, 15, 16}; got != want {
		t.Errorf("air has %v values of damp, not %v", got, want)
	}
	if h.logged("msg=refused network=damp") != 1 || h.logged("msg=refused network=air") != 0 {
		t.Error("the refusal is not damp's alone")
	}
}

func TestAUsedNetworkMustBeInTheSameStream(t *testing.T) {
	dir, server, h := t.TempDir(), testserver.StartNATS(t), newHarness(t, nil)
	_, err := testserver.JetStream(t, server.URL).CreateStream(t.Context(), jetstream.StreamConfig{Name: "OTHER", Subjects: []string{"damp.>"}})
	check(t, err)
	for _, name := range []string{"air.csv", "damp.csv"} {
		check(t, os.WriteFile(filepath.Join(dir, name), hourly(1).SensorsCSV(), 0o600))
	}
	top := fmt.Sprintf("nats.servers = %q", server.URL)
	c, err := LoadConfig(h.configureStations(dir, top, ""))
	check(t, err)
	h.config = *c
	h.start()

	const want = "air uses damp, but its subjects are in stream EKMCD and those of damp in stream OTHER"
	file := h.configureStations(dir, top, "uses = 'damp'")
	h.reload <- syscall.SIGHUP
	h.awaitLog(want)
	h.awaitLog("msg=reloaded network=damp")
	h.awaitPage("/readyz", "ok")
	h.stop()

	c, err = LoadConfig(file)
	check(t, err)
	if err := Run(t.Context(), c, slog.New(slog.DiscardHandler), Hooks{}); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("a start gave %v", err)
	}
}
