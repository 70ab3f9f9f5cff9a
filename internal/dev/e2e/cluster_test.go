package e2e

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

const lease = 4 * time.Second

// A member is one of a site's daemons. All have one configuration, but for where they listen and keep their lock.
type member struct {
	*exec.Cmd
	http string
	// It reaches InfluxDB by way of a proxy, which can hold a write back as a slow network would.
	hold    atomic.Pointer[func(lines []byte) bool]
	held    chan struct{}
	release chan struct{}
	written chan struct{}
}

// clusterSite has InfluxDB and a configuration, but no network or daemon yet.
func clusterSite(t *testing.T, servers []string, section string) *site {
	trackSources(t)
	s := &site{t: t, dir: t.TempDir(), influx: testserver.StartInfluxDB(t)}
	s.config = fmt.Sprintf(`checkpoint_every = "500ms"
state_dir = "${STATE:-state}"
[http]
listen = "${HTTP:-}"
[nats]
servers = ["%s"]
[influxdb]
url = "${INFLUX:-%s}"
token = %q
bucket = %q
timeout = "3s"
%s
`, strings.Join(servers, `", "`), s.influx.URL, testserver.Token, testserver.Bucket, section)
	return s
}

func shards(n int) string {
	return fmt.Sprintf("[cluster]\nshards = %d\nhalo = 5\nlease = %q", n, lease)
}

// join starts a daemon with the given state directory.
func (s *site) join(state string) *member {
	s.t.Helper()
	m := &member{Cmd: s.command("run"), http: testserver.FreeAddress(s.t), held: make(chan struct{}), release: make(chan struct{}), written: make(chan struct{})}
	influx, err := url.Parse(s.influx.URL)
	check(s.t, err)
	forward := httputil.NewSingleHostReverseProxy(influx)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lines, _ := testserver.ReadLines(r) // a short body is InfluxDB's to refuse
		if hold := m.hold.Load(); hold != nil && (*hold)(lines) && m.hold.CompareAndSwap(hold, nil) {
			close(m.held)
			defer close(m.written)
			select {
			case <-m.release:
			case <-s.t.Context().Done():
			}
			// A context that can never end would have the proxy give up when the daemon's connection closes.
			r = r.WithContext(s.t.Context())
		}
		forward.ServeHTTP(w, r)
	}))
	s.t.Cleanup(proxy.Close)
	m.Env = append(os.Environ(), "STATE="+state, "HTTP="+m.http, "INFLUX="+proxy.URL)
	check(s.t, m.Start())
	s.t.Cleanup(func() { _ = m.Wait() }) // the test's context has killed it
	testserver.Eventually(s.t, "the daemon is ready", func() bool {
		status, _ := testserver.Get(s.t, "http://"+m.http+"/readyz")
		return status == http.StatusOK
	})
	return m
}

func (m *member) networks(t *testing.T) []status.Network {
	report, err := status.Fetch(t.Context(), "http://"+m.http)
	check(t, err)
	return report.Networks
}

// awaitOwners waits until every member names, for each shard, the member that serves it.
func awaitOwners(t *testing.T, members ...*member) {
	t.Helper()
	testserver.Eventually(t, "all know who serves each shard", func() bool {
		var want []status.ShardOwner
		var named [][]status.ShardOwner
		for _, m := range members {
			report, err := status.Fetch(t.Context(), "http://"+m.http)
			check(t, err)
			for _, n := range report.Networks {
				want = append(want, status.ShardOwner{Network: n.Name, Shard: n.Shard, Member: report.Member})
			}
			named = append(named, report.Shards)
		}
		slices.SortFunc(want, func(a, b status.ShardOwner) int { return strings.Compare(a.Shard, b.Shard) })
		return len(want) > 0 && !slices.ContainsFunc(named, func(got []status.ShardOwner) bool { return !slices.Equal(got, want) })
	})
}

// awaitShares waits until the members serve each shard once, and returns how long that took.
// If even is set, none may serve two more than another.
func awaitShares(t *testing.T, count int, even bool, members ...*member) time.Duration {
	t.Helper()
	began := time.Now()
	testserver.Eventually(t, "the shards are shared out", func() bool {
		served, loads, total := map[string]bool{}, []int(nil), 0
		for _, m := range members {
			networks := m.networks(t)
			for _, n := range networks {
				served[n.Shard] = true
			}
			loads, total = append(loads, len(networks)), total+len(networks)
		}
		return len(served) == count && total == count && (!even || slices.Max(loads)-slices.Min(loads) < 2)
	})
	return time.Since(began)
}

// awaitClosed waits until every shard has closed a step.
func awaitClosed(t *testing.T, row sim.Row, count int, members ...*member) {
	t.Helper()
	testserver.Eventually(t, "every shard has closed "+row.Time.String(), func() bool {
		closed := map[string]bool{}
		for _, m := range members {
			for _, n := range m.networks(t) {
				if n.Step.Equal(row.Time) {
					closed[n.Shard] = true
				}
			}
		}
		return len(closed) == count
	})
}

// staggeredFeed has half the sensors dark for a part of each round. Their readings come in the next, or never.
func staggeredFeed(truth sim.Series) feed {
	f := feed{truth: truth, messages: make([][]sensor.Reading, len(truth.Rows))}
	for step, row := range truth.Rows {
		for i, v := range row.Values {
			arrival := step
			if phase := step % round; i%3 != 0 && phase >= 3*(i%3)-2 && phase < 3*(i%3)+2 {
				arrival += round
				if arrival >= len(f.messages) || step%4 == 0 {
					continue
				}
			}
			f.messages[arrival] = append(f.messages[arrival], sensor.Reading{Sensor: truth.Sensors[i].ID, Time: row.Time, Value: v})
		}
	}
	return f
}

func TestAClusterLosesNothing(t *testing.T) {
	t.Parallel()
	const count, rounds = 3, 6
	history, truth := hourly(12, 100+rounds*round, 1).Split(100)
	history.Sensors[0].Hidden = true
	f, nodes := staggeredFeed(truth), testserver.StartNATSCluster(t)
	urls, alone := []string{nodes[0].URL, nodes[1].URL, nodes[2].URL}, testserver.StartNATS(t).URL
	s, calm := clusterSite(t, urls, shards(count)), clusterSite(t, []string{alone}, strings.Replace(shards(count), lease.String(), "1m", 1))
	s.addNetwork("air", history)
	calm.addNetwork("air", history)

	undisturbed := calm.join("state")
	f.send(t, testserver.JetStream(t, alone), 0, rounds*round, 0)
	a, b, c := s.join("a"), s.join("b"), s.join("c")
	awaitShares(t, count, true, a, b, c)
	js := testserver.JetStream(t, strings.Join(urls, ","), nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond))
	send := func(n int) { f.send(t, js, n*round, (n+1)*round, 25*time.Millisecond) }
	closed := func(n int, members ...*member) { awaitClosed(t, truth.Rows[(n+1)*round-3], count, members...) }
	takeover := func(what string, members ...*member) {
		if took := awaitShares(t, count, false, members...); took > 2*lease {
			t.Errorf("after %s, the takeover took %v", what, took)
		} else {
			t.Logf("after %s, the takeover took %.2f leases", what, float64(took)/float64(lease))
		}
	}

	send(0)
	closed(0, a, b, c)
	send(1)
	check(t, a.Process.Kill())
	takeover("a kill", b, c)
	a = s.join("a2")

	nodes[0].Kill()
	send(2)
	closed(2, a, b, c)
	awaitShares(t, count, true, a, b, c)

	// The paused daemon has a write under way, with an estimate that a late reading will replace.
	b.hold.Store(new(func(lines []byte) bool {
		return slices.ContainsFunc(bytes.Split(lines, []byte("\n")), func(line []byte) bool {
			nanos, _ := strconv.ParseInt(string(line[bytes.LastIndexByte(line, ' ')+1:]), 10, 64)
			return bytes.Contains(line, []byte("imputed=true")) && !bytes.Contains(line, []byte("=s00 ")) && nanos >= truth.Rows[3*round].Time.UnixNano()
		})
	}))
	go send(3)
	<-b.held
	check(t, b.Process.Signal(syscall.SIGSTOP))
	takeover("a pause", a, c)
	closed(3, a, c)
	send(4)
	send(5)
	awaitClosed(t, truth.Rows[rounds*round-3], count, undisturbed)
	want := calm.influx.Points("air")
	same := func() bool { return cmp.Equal(s.influx.Points("air"), want) }

	time.Sleep(lease) // the successor's own replay, which is due a timeout after the takeover, must not be what mends this
	closed(5, a, c)
	testserver.Eventually(t, "the points are those of an undisturbed run", same)
	close(b.release)
	<-b.written
	if same() {
		t.Fatal("the stale batch undid nothing")
	}
	check(t, b.Process.Signal(syscall.SIGCONT))
	testserver.Eventually(t, "the successor's values are back", same)
	awaitShares(t, count, true, a, b, c)
	closed(5, a, b, c)
	testserver.Eventually(t, "they remain", same)
	if diff := cmp.Diff(calm.influx.Points("air_aside"), s.influx.Points("air_aside")); diff != "" {
		t.Errorf("air_aside (-calm +disturbed)\n%.5000s", diff)
	}
	t.Logf("points by method: %v", f.checkWhole(s))
}

func TestADaemonsStateIsCarriedIntoShardsThatReadOnlyTheirSubjects(t *testing.T) {
	t.Parallel()
	history, truth := hourly(24, 190, 1).Split(100)
	server := testserver.StartNATS(t)
	s := clusterSite(t, []string{server.URL}, "")
	s.addNetwork("air", history, "sensor_token = 3")
	feed := truth.Fail(3, 10, 90).Fail(20, 10, 90)
	first, rest := feed.Split(30)
	second, third := rest.Split(30)
	stop := func(m *member) {
		check(t, m.Process.Signal(syscall.SIGTERM))
		check(t, m.Wait())
	}

	a := s.join("a")
	s.publish("air", first)
	awaitClosed(t, first.Rows[27], 1, a)
	stop(a)

	// Without the history and the stream so far, only the state can give the shards their models.
	stream, err := testserver.JetStream(t, server.URL).Stream(t.Context(), "EKMCD")
	check(t, err)
	check(t, stream.Purge(t.Context()))
	s.config = strings.NewReplacer(`history = "air-history.csv"`, "", "[[network]]", shards(2)+"\n[[network]]").Replace(s.config)
	s.write("config.toml", []byte(s.config))
	a = s.join("a")
	b := s.join("b")
	awaitShares(t, 2, true, a, b)
	awaitOwners(t, a, b)
	s.publish("air", second)
	awaitClosed(t, second.Rows[27], 2, a, b)
	for _, m := range []*member{a, b} {
		n := m.networks(t)[0]
		_, metrics := testserver.Get(t, "http://"+m.http+"/metrics")
		_, count, _ := strings.Cut(metrics, fmt.Sprintf(`ekmcd_messages_total{network="air",shard=%q} `, n.Shard))
		read, _ := strconv.Atoi(strings.Fields(count)[0])
		if len(n.Sensors) != 12 || n.Refusals() > 0 || read < 30*11 || read >= 30*22 {
			t.Errorf("shard %s has %d sensors, has read %d messages and refused %d", n.Shard, len(n.Sensors), read, n.Refusals())
		}
	}

	// A new sensor joins one shard at a reload, and a daemon that stops hands its own over at once.
	grown := history
	grown.Sensors = append(slices.Clone(history.Sensors), sensor.Sensor{ID: "s99", X: 100, Y: 100})
	s.write("air-sensors.csv", grown.SensorsCSV())
	for _, m := range []*member{a, b} {
		check(t, m.Process.Signal(syscall.SIGHUP))
	}
	testserver.Eventually(t, "one shard has the new sensor", func() bool { return len(a.networks(t)[0].Sensors)+len(b.networks(t)[0].Sensors) == 25 })
	stop(a)
	if took := awaitShares(t, 2, true, b); took > lease {
		t.Errorf("the handover took %v", took)
	}
	s.publish("air", third)
	awaitClosed(t, third.Rows[27], 2, b)

	methods := map[string]int{}
	for _, p := range s.influx.Points("air") {
		if p.Time.Before(truth.Rows[86].Time) {
			methods[p.Method]++
		}
	}
	if want := map[string]int{"measured": 24*86 - 2*76, "ekmc": 2 * 76, "kriging": 28}; !maps.Equal(methods, want) {
		t.Errorf("points by method: %v, want %v", methods, want)
	}
}

func TestARepairSparesTheReadingsOfASensorHiddenSince(t *testing.T) {
	t.Parallel()
	history, truth := hourly(6, 130, 1).Split(100)
	server := testserver.StartNATS(t)
	s := clusterSite(t, []string{server.URL}, shards(1))
	s.addNetwork("air", history)
	first, second := truth.Split(10)
	hidden, last := truth.Sensors[0].ID, truth.Rows[25].Time

	a := s.join("a")
	s.publish("air", first)
	awaitClosed(t, first.Rows[7], 1, a)
	check(t, a.Process.Signal(syscall.SIGTERM)) // the very first checkpoint has the overwrite protection anyway, so have it save another
	check(t, a.Wait())
	a = s.join("a")
	awaitClosed(t, first.Rows[7], 1, a)
	check(t, a.Process.Kill())
	b := s.join("b")
	s.publish("air", second)
	awaitClosed(t, truth.Rows[27], 1, b)

	history.Sensors[0].Hidden = true
	s.write("air-sensors.csv", history.SensorsCSV())
	check(t, b.Process.Signal(syscall.SIGHUP))
	testserver.Eventually(t, "the sensor is hidden", func() bool {
		n := b.networks(t)
		return len(n) == 1 && n[0].Sensors[0].State == engine.Hidden
	})
	records, err := testserver.JetStream(t, server.URL).KeyValue(t.Context(), "ekmcd_records")
	check(t, err)
	_, err = records.PutString(t.Context(), "late.YWly.1.0", "2") // as the killed owner would, had it woken
	check(t, err)
	testserver.Eventually(t, "the replay has passed the readings", func() bool {
		return slices.ContainsFunc(s.influx.Points("air_aside"), func(p storage.Point) bool { return p.Time.After(last) })
	})
	awaitClosed(t, truth.Rows[27], 1, b)
	if points := s.points("air", truth); slices.ContainsFunc(points, imputed) {
		t.Errorf("estimates have replaced readings of %s: %v", hidden, points[slices.IndexFunc(points, imputed)])
	}
}
