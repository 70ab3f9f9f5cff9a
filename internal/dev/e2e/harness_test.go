// Package e2e tests the built binary against real NATS and InfluxDB servers.
package e2e

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

var binary string

func TestMain(m *testing.M) {
	testserver.ServeNATSIfAsked()
	if _, err := testserver.Influxd(); err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "ekmcd-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	binary = filepath.Join(dir, "ekmcd")
	if output, err := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-o", binary, "ekmcd/cmd/ekmcd").CombinedOutput(); err != nil {
		log.Fatalf("%v\n%s", err, output)
	}
	m.Run()
	os.RemoveAll(dir)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is an installation: a folder with a configuration, the two servers, and the daemon.
type site struct {
	t      *testing.T
	dir    string
	http   string
	config string
	nats   *testserver.NATS
	influx *testserver.InfluxDB
	daemon *exec.Cmd
}

// trackSources makes go test, which caches results by the folders that a test lists, notice a changed binary.
func trackSources(t *testing.T) {
	check(t, filepath.WalkDir("../../..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	}))
}

// bareSite has neither server yet.
func bareSite(t *testing.T, checkpointEvery time.Duration) *site {
	trackSources(t)
	s := &site{t: t, dir: t.TempDir(), http: testserver.FreeAddress(t)}
	s.config = fmt.Sprintf("checkpoint_every = %q\n[http]\nlisten = %q\n", checkpointEvery, s.http)
	return s
}

func newSite(t *testing.T) *site {
	s := bareSite(t, time.Second)
	s.nats = testserver.StartNATS(t)
	s.addServers(s.nats.URL)
	return s
}

// addServers configures a NATS server, and an InfluxDB that it starts.
func (s *site) addServers(natsURL string) {
	s.influx = testserver.StartInfluxDB(s.t)
	s.config += fmt.Sprintf("[nats]\nservers = [%q]\n[influxdb]\nurl = %q\ntoken = %q\nbucket = %q\n",
		natsURL, s.influx.URL, testserver.Token, testserver.Bucket)
}

func (s *site) write(name string, content []byte) {
	check(s.t, os.WriteFile(filepath.Join(s.dir, name), content, 0o600))
}

// addNetwork configures an hourly network, with more keys if need be.
func (s *site) addNetwork(name string, history sim.Series, keys ...string) {
	s.write(name+"-sensors.csv", history.SensorsCSV())
	s.write(name+"-history.csv", history.CSV())
	s.config += strings.ReplaceAll(`[[network]]
name = "NAME"
subjects = ["sensors.NAME.>"]
sensors = "NAME-sensors.csv"
history = "NAME-history.csv"
step = "1h"
`, "NAME", name) + strings.Join(keys, "\n") + "\n"
	s.write("config.toml", []byte(s.config))
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), binary, args...)
	cmd.Dir, cmd.Stderr = s.dir, s.t.Output()
	return cmd
}

// ekmcd runs a command that must succeed, and returns its output.
func (s *site) ekmcd(args ...string) string {
	s.t.Helper()
	output, err := s.command(args...).Output()
	check(s.t, err)
	return string(output)
}

func (s *site) start() {
	s.t.Helper()
	daemon := s.command("run")
	check(s.t, daemon.Start())
	s.t.Cleanup(func() { _ = daemon.Wait() }) // the test's context has killed it
	s.daemon = daemon
	testserver.Eventually(s.t, "the daemon is ready", func() bool {
		status, _ := testserver.Get(s.t, "http://"+s.http+"/readyz")
		return status == http.StatusOK
	})
}

// signal ends the daemon. After SIGTERM it must exit with status 0.
func (s *site) signal(signal syscall.Signal) {
	s.t.Helper()
	check(s.t, s.daemon.Process.Signal(signal))
	if err := s.daemon.Wait(); signal == syscall.SIGTERM {
		check(s.t, err)
	}
}

func (s *site) publish(network string, series sim.Series) {
	s.t.Helper()
	s.write("publish.csv", series.CSV())
	s.ekmcd("publish", "--network", network, "--readings", "publish.csv")
}

// await waits until InfluxDB has a point of network air, for a sensor and time, that passes a test.
func (s *site) await(what, sensor string, at time.Time, passes func(storage.Point) bool) (found storage.Point) {
	s.t.Helper()
	testserver.Eventually(s.t, what, func() bool {
		return slices.ContainsFunc(s.influx.Points("air"), func(p storage.Point) bool {
			found = p
			return p.Sensor == sensor && p.Time.Equal(at) && passes(p)
		})
	})
	return found
}

func (s *site) awaitMetric(line string) {
	s.t.Helper()
	testserver.Eventually(s.t, "the metrics say "+line, func() bool {
		_, metrics := testserver.Get(s.t, "http://"+s.http+"/metrics")
		return strings.Contains(metrics, line+"\n")
	})
}

// awaitStep waits until a step of network air is the newest that has closed, and its points are stored.
func (s *site) awaitStep(row sim.Row) {
	s.t.Helper()
	s.awaitStepOf("air", row)
}

func (s *site) awaitStepOf(network string, row sim.Row) {
	s.t.Helper()
	s.awaitMetric(fmt.Sprintf(`ekmcd_step_timestamp_seconds{network=%q} %g`, network, float64(row.Time.Unix())))
}

// openSteps are the last steps of a replay, which wait for later readings: the newest, its
// lateness and the lag.
const openSteps = 1 + 1 + 2

// points waits until InfluxDB has a point for each sensor at all but the open steps, and returns them.
func (s *site) points(network string, series sim.Series) (points []storage.Point) {
	s.t.Helper()
	closed := len(series.Rows) - openSteps
	testserver.Eventually(s.t, "InfluxDB has every point of "+network, func() bool {
		points = slices.DeleteFunc(s.influx.Points(network), func(p storage.Point) bool { return !p.Time.Before(series.Rows[closed].Time) })
		return len(points) == closed*len(series.Sensors)
	})
	return points
}
