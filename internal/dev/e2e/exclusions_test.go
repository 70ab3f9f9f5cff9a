package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/engine"
	"ekmcd/storage"
)

const exclusionsKey = `exclusions = "exclusions.csv"`

func (s *site) writeExclusions(rows ...string) {
	s.write("exclusions.csv", []byte("sensor,from,to,reason\n"+strings.Join(rows, "\n")))
}

// exclusionRow excludes a sensor from one row up to another.
func exclusionRow(series sim.Series, i, from, to int) string {
	return fmt.Sprintf("%s,%s,%s,blocked inlet", series.Sensors[i].ID, series.Rows[from].Time.Format(time.RFC3339), series.Rows[to].Time.Format(time.RFC3339))
}

// measuredRows returns every field of the measured points of network air before a time.
func (s *site) measuredRows(before time.Time) (lines []string) {
	for _, row := range s.influx.Query(fmt.Sprintf("SELECT * FROM air WHERE imputed = false AND time < %d", before.UnixNano())) {
		lines = append(lines, string(row))
	}
	slices.Sort(lines)
	return lines
}

// awaitExcluded waits until so many points are marked, all of which must be estimates.
func (s *site) awaitExcluded(count int) {
	s.t.Helper()
	testserver.Eventually(s.t, fmt.Sprint(count, " points are excluded"), func() bool {
		return len(s.influx.Query("SELECT value FROM air WHERE excluded = true")) == count
	})
	if wrong := s.influx.Query("SELECT * FROM air WHERE excluded = true AND (imputed = false OR estimated_share < 1)"); wrong != nil {
		s.t.Fatalf("excluded, but measured: %s", wrong)
	}
}

func (s *site) awaitMeasuredRows(want []string, before time.Time) {
	s.t.Helper()
	s.awaitExcluded(0)
	testserver.Eventually(s.t, "the readings are back", func() bool { return len(s.measuredRows(before)) == len(want) })
	if diff := cmp.Diff(want, s.measuredRows(before)); diff != "" {
		s.t.Fatalf("(-before +after):\n%s", diff)
	}
}

func TestAnExclusionIsTakenBackThroughKills(t *testing.T) {
	t.Parallel()
	history, truth := hourly(6, 400, 5).Split(200)
	truth.Rows[20].Values[1] += 40 // a suspect reading has fields of its own
	nats := testserver.StartNATS(t)
	s := clusterSite(t, []string{nats.URL}, "")
	s.writeExclusions()
	s.addNetwork("air", history, exclusionsKey, "revise_steps = 24", "history_steps = 120", "levels = [10, 20]")
	m := s.join("state")
	restart := func(change func()) {
		check(t, m.Process.Kill())
		_ = m.Wait() // it reports the kill
		change()
		m = s.join("state")
	}
	s.publish("air", rows(truth, 0, 180))
	s.points("air", rows(truth, 0, 180))
	end := truth.Rows[176].Time
	before := s.measuredRows(end)
	if suspects := s.influx.Query("SELECT value FROM air WHERE suspect = true"); len(before) != 176*6 || suspects == nil {
		t.Fatalf("%d readings are stored, and %d are suspect", len(before), len(suspects))
	}

	// The daemon is killed while the estimates are on their way, and the row is deleted before it starts again.
	// The period is older than the history at its start, and revisable at its end.
	period := exclusionRow(truth, 1, 10, 170)
	m.hold.Store(new(func(lines []byte) bool { return bytes.Contains(lines, []byte("excluded=true")) }))
	s.writeExclusions(period)
	check(t, m.Process.Signal(syscall.SIGHUP))
	<-m.held
	restart(func() {
		close(m.release)
		<-m.written
		s.awaitExcluded(160)
		s.writeExclusions()
	})
	s.awaitMeasuredRows(before, end)

	// A malformed row changes nothing, not even by way of the good row before it.
	s.writeExclusions(period, truth.Sensors[2].ID+",yesterday,,")
	command := s.command("check")
	command.Stderr = nil
	output, err := command.CombinedOutput()
	if err == nil || !strings.Contains(string(output), `exclusions.csv:3: from: "yesterday" is not a time`) {
		t.Errorf("check says %v: %s", err, output)
	}
	check(t, m.Process.Signal(syscall.SIGHUP))
	s.write("feed.toml", []byte(strings.Replace(s.config, exclusionsKey, "", 1))) // publish would refuse the row too
	s.write("feed.csv", rows(truth, 180, 184).CSV())
	s.ekmcd("publish", "--config", "feed.toml", "--readings", "feed.csv")
	awaitClosed(t, truth.Rows[181], 1, m)
	s.awaitMeasuredRows(before, end)

	// One until further notice goes on with the stream, and is taken back by a daemon that has lost its checkpoint.
	s.writeExclusions(period, truth.Sensors[2].ID+","+truth.Rows[174].Time.Format(time.RFC3339)+",,away for calibration")
	check(t, m.Process.Signal(syscall.SIGHUP))
	s.awaitExcluded(160 + 8)
	restart(func() {})
	s.publish("air", rows(truth, 184, 200))
	s.awaitExcluded(160 + 22)
	testserver.Eventually(t, "the status has the reason", func() bool {
		n := m.networks(t)[0]
		_, metrics := testserver.Get(t, "http://"+m.http+"/metrics")
		return n.Sensors[2].State == engine.Excluded && n.Sensors[2].Reason == "away for calibration" && len(n.Sensors[1].Exclusions) == 1 &&
			strings.Contains(metrics, `ekmcd_sensors_excluded{network="air"} 1`) &&
			!slices.ContainsFunc(n.Problems, func(p status.Problem) bool { return p.Kind == status.ExclusionsPending })
	})
	restart(func() {
		check(t, os.RemoveAll(filepath.Join(s.dir, "state")))
		s.writeExclusions()
	})
	s.awaitExcluded(0)
	for _, p := range s.points("air", truth) {
		if p.Imputed {
			t.Fatalf("%+v is not restored", p)
		}
	}
}

func TestEachShardRewritesItsOwnExcludedPoints(t *testing.T) {
	t.Parallel()
	history, truth := hourly(12, 280, 7).Split(200)
	s := clusterSite(t, []string{testserver.StartNATS(t).URL}, shards(2))
	s.writeExclusions()
	s.addNetwork("air", history, exclusionsKey, "revise_steps = 24", noRetraining)
	m := s.join("state")
	awaitShares(t, 2, true, m)
	s.publish("air", truth)
	s.points("air", truth)
	end := truth.Rows[76].Time
	before := s.measuredRows(end)

	var all []string
	for i := range truth.Sensors {
		all = append(all, exclusionRow(truth, i, 5*i, 5*i+10))
	}
	s.writeExclusions(all...)
	check(t, m.Process.Signal(syscall.SIGHUP))
	s.awaitExcluded(12 * 10)
	if copies := s.influx.Points("air" + engine.ExcludedSuffix); len(copies) != 12*10 || slices.ContainsFunc(copies, func(p storage.Point) bool { return p.Imputed }) {
		t.Fatalf("%d readings are kept", len(copies))
	}

	s.writeExclusions()
	check(t, m.Process.Signal(syscall.SIGTERM))
	check(t, m.Wait())
	s.join("other")
	s.awaitMeasuredRows(before, end)
}
