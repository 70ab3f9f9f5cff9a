package pipeline

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/testserver"
)

func TestAReloadAppliesWhatItCanAndNamesTheRest(t *testing.T) {
	series, dir := hourly(30).Fail(0, 1, 30), t.TempDir()
	h, file := newHarness(t, nil), filepath.Join(dir, "config.toml")
	servers := fmt.Sprintf("http.listen = %q\nnats.listen = %q\n", h.config.HTTP.Listen, h.config.NATS.Listen)
	configure := func(top, keys string) {
		network := "\n[[network]]\nname = 'air'\nsubjects = 'air.>'\nsensors = 'sensors.csv'\n"
		check(t, os.WriteFile(file, []byte(servers+top+network+keys), 0o600))
	}
	reload := func(top, keys, logs string) {
		t.Helper()
		configure(top, keys)
		h.reload <- syscall.SIGHUP
		h.awaitLog(logs)
	}
	check(t, os.WriteFile(filepath.Join(dir, "sensors.csv"), series.SensorsCSV(), 0o600))
	configure("", "step = '1h'")
	c, err := LoadConfig(file)
	check(t, err)
	h.config = *c
	h.start()

	unlisted := hourly(1)
	unlisted.Sensors[0].ID = "unlisted"
	h.publish(unlisted)
	testserver.Eventually(t, "an unknown sensor is listed", func() bool { return len(h.status().Unknown) == 1 })
	reload("log_level = 'debug'", "step = '1h'\nmax = -5", "msg=reloaded")
	if unknown := h.status().Unknown; len(unknown) != 1 {
		t.Errorf("after a reload, the unknown sensors are %q", unknown)
	}
	h.awaitLog("need a restart\" keys=[log_level]")
	reload("", "step = '1h'\nmaks = -6", "network[air].maks: unknown key")
	reload("", "step = '2h'\nmax = -7", "keys=[network[air].step]")
	failedFor := func(cause string) {
		t.Helper()
		testserver.Eventually(t, "the status says "+cause, func() bool {
			return slices.ContainsFunc(h.status().Problems, func(p status.Problem) bool { return p.Kind == status.ReloadFailed && p.Cause == cause })
		})
	}
	failedFor("these changes need a restart: network[air].step")

	// A folder in the manifest's place keeps any checkpoint from being saved.
	manifest := filepath.Join(c.StateDir, "air.checkpoint", "manifest.json")
	check(t, os.Remove(manifest))
	check(t, os.Mkdir(manifest, 0o700))
	reload("", "step = '1h'\nmax = -8", "no checkpoint can be saved")
	failedFor("no checkpoint can be saved")

	h.publish(series)
	testserver.Eventually(t, "there are estimates", func() bool { return len(h.stored()) > 100 })
	for _, p := range h.stored() {
		if p.Imputed && p.Value != -5 {
			t.Fatalf("%+v was not made with max = -5", p)
		}
	}
}
