package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
)

// limitFiles stands in for a full disk, which takes privileges to mount: the daemon's writes are
// cut short at this offset of any file, and then fail.
func (s *site) limitFiles(size uint64) {
	check(s.t, unix.Prlimit(s.daemon.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
}

func (s *site) metric(name string) (value float64) {
	_, metrics := testserver.Get(s.t, "http://"+s.http+"/metrics")
	for line := range strings.Lines(metrics) {
		if fields := strings.Fields(line); strings.TrimSuffix(fields[0], `{network="air"}`) == name {
			_, err := fmt.Sscan(fields[1], &value)
			check(s.t, err)
			return value
		}
	}
	s.t.Fatalf("no metric %s", name)
	return 0
}

func (s *site) awaitCount(name string) {
	s.t.Helper()
	testserver.Eventually(s.t, name+" counts", func() bool { return s.metric(name) > 0 })
}

// requireFile requires that points.lp has whole lines, and one for each reading of the closed steps.
func (s *site) requireFile(live sim.Series) {
	s.t.Helper()
	s.awaitStep(live.Rows[len(live.Rows)-3])
	text, err := os.ReadFile(filepath.Join(s.dir, "state", "points.lp"))
	check(s.t, err)
	var want []string
	live.Rows = live.Rows[:len(live.Rows)-2]
	for r := range live.Readings() {
		want = append(want, fmt.Sprintf("air,sensor=%s value=%[2]v,lower=%[2]v,upper=%[2]v,imputed=false,method=\"measured\",suspect=false,expected=%[2]v,excluded=false,count=1i,estimated_share=0 %d\n",
			r.Sensor, r.Value, r.Time.UnixNano()))
	}
	slices.Sort(want)
	if got := slices.Compact(slices.Sorted(strings.Lines(string(text)))); !slices.Equal(got, want) {
		s.t.Errorf("got %v\nwant %v", got, want)
	}
}

func (s *site) requireExit1(daemon *exec.Cmd) {
	s.t.Helper()
	if exit, ok := errors.AsType[*exec.ExitError](daemon.Wait()); !ok || exit.ExitCode() != 1 {
		s.t.Fatalf("the daemon ended with %v, want status 1", exit)
	}
}

func TestAFullDiskCostsNoPointAndNoCheckpoint(t *testing.T) {
	t.Parallel()
	history, live := hourly(4, 25, 1).Split(5)
	first, rest := live.Split(1)
	s := bareSite(t, time.Millisecond)
	s.config += fmt.Sprintf("[nats]\nservers = [%q]\n", testserver.StartNATS(t).URL)
	s.addNetwork("air", history)
	s.start()
	s.awaitCount("ekmcd_checkpoint_timestamp_seconds")

	s.limitFiles(200)
	s.publish("air", first)
	s.awaitCount("ekmcd_checkpoint_failures_total")
	s.publish("air", rest)
	s.awaitCount("ekmcd_write_failures_total")
	s.limitFiles(unix.RLIM_INFINITY)
	s.requireFile(live)
	saved := float64(time.Now().Unix())
	testserver.Eventually(t, "checkpoints are saved again", func() bool { return s.metric("ekmcd_checkpoint_timestamp_seconds") >= saved-1 })
}

func TestAnEmbeddedStreamThatCannotBeWrittenEndsTheDaemon(t *testing.T) {
	t.Parallel()
	history, live := hourly(4, 25, 1).Split(5)
	before, after := live.Split(10)
	s := bareSite(t, time.Hour)
	s.config += fmt.Sprintf("[nats]\nlisten = %q\n", testserver.FreeAddress(t))
	s.addNetwork("air", history)
	s.start()
	s.publish("air", before)
	s.requireFile(before)

	var complaint bytes.Buffer
	second := s.command("run")
	second.Stderr = &complaint
	check(t, second.Start())
	s.requireExit1(second)
	if !strings.Contains(complaint.String(), "in use by another ekmcd") {
		t.Errorf("a second daemon says %q", &complaint)
	}

	s.limitFiles(200)
	s.write("publish.csv", after.CSV())
	if s.command("publish", "--readings", "publish.csv").Run() == nil {
		t.Error("messages were acknowledged, and not stored")
	}
	s.requireExit1(s.daemon)
	s.start()
	s.publish("air", after)
	s.requireFile(live)
}

func TestABacklogWaitsInTheStream(t *testing.T) {
	t.Parallel()
	const messages, size = 12_000, 8 << 10
	history, live := hourly(4, 25, 1).Split(5)
	s := newSite(t)
	s.addNetwork("air", history)
	s.influx.Kill()
	s.start()
	s.publish("air", live)
	s.awaitCount("ekmcd_write_failures_total")

	js, r := testserver.JetStream(t, s.nats.URL), slices.Collect(live.Readings())[0]
	repeat := fmt.Appendf(nil, `{"sensor":%q,"time":%q,"value":%v}%*s`, r.Sensor, r.Time.Format(time.RFC3339), r.Value, size, "")
	for range messages {
		_, err := js.Publish(t.Context(), "sensors.air.x", repeat)
		check(t, err)
	}
	if taken, heap := s.metric("ekmcd_messages_total"), s.metric("go_memstats_heap_alloc_bytes"); taken > 80 || heap > messages*size*2/3 {
		t.Errorf("while InfluxDB is down the daemon took %v messages, and holds %v bytes", taken, heap)
	}
	s.influx.Start()
	s.awaitMetric(fmt.Sprintf(`ekmcd_readings_accepted_total{network="air"} %d`, 80+messages))
	s.points("air", live)
}
