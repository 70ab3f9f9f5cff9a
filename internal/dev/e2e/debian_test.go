//go:build debian

package e2e

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

func TestAClusterOnDebiansServer(t *testing.T) {
	t.Parallel()
	const count, rounds = 2, 3
	history, truth := hourly(8, 100+rounds*round, 1).Split(100)
	old, current := testserver.StartDebianNATS(t), testserver.StartNATS(t)
	s, calm := clusterSite(t, []string{old.URL}, shards(count)), clusterSite(t, []string{current.URL}, shards(count))
	s.addNetwork("air", history, `method = "idw"`, "sensor_token = 3")
	calm.addNetwork("air", history, `method = "idw"`, "sensor_token = 3")
	undisturbed := calm.join("state")
	calm.publish("air", truth.Fail(1, 5, 20))

	a, b := s.join("a"), s.join("b")
	awaitShares(t, count, true, a, b)
	first, rest := truth.Fail(1, 5, 20).Split(round)
	s.publish("air", first)
	awaitClosed(t, truth.Rows[round-3], count, a, b)
	check(t, a.Process.Signal(syscall.SIGTERM))
	awaitShares(t, count, false, b)
	old.Kill()
	old.Start()
	s.publish("air", rest)
	awaitClosed(t, truth.Rows[rounds*round-3], count, b)
	awaitClosed(t, truth.Rows[rounds*round-3], count, undisturbed)
	if diff := cmp.Diff(calm.points("air", truth), s.points("air", truth)); diff != "" {
		t.Errorf("the points differ from those on a current server: %.2000s", diff)
	}
}

// mqttSite starts a daemon with one sensor, and returns a function that sends it a message with Mosquitto's client.
func mqttSite(t *testing.T, keys string) (s *site, send func(message string, flags ...string)) {
	t.Helper()
	s, mqtt := bareSite(t, time.Second), testserver.FreeAddress(t)
	s.influx = testserver.StartInfluxDB(t)
	s.write("sensors.csv", []byte("id,x,y\na,0,0\n"))
	s.write("config.toml", fmt.Appendf([]byte(s.config), `[nats]
listen = %q
mqtt = true
mqtt_listen = %q
username = "device"
password = "secret"
[influxdb]
url = %q
token = %q
bucket = %q
[[network]]
name = "air"
subjects = ["air.*"]
sensors = "sensors.csv"
step = "1h"
sensor_token = 2
%s
`, testserver.FreeAddress(t), mqtt, s.influx.URL, testserver.Token, testserver.Bucket, keys))
	s.start()

	host, port, err := net.SplitHostPort(mqtt)
	check(t, err)
	return s, func(message string, flags ...string) {
		args := append([]string{"-h", host, "-p", port, "-u", "device", "-P", "secret", "-t", "air/a", "-m", message}, flags...)
		//nolint:misspell // the program's name
		if output, err := exec.CommandContext(t.Context(), "mosquitto_pub", args...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v: %s", args, err, output)
		}
	}
}

func TestARetainedValueWithoutATimeRevivesNoSensor(t *testing.T) {
	t.Parallel()
	s, send := mqttSite(t, "require_time = true")
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	timed := fmt.Sprintf(`{"time":%d,"value":1}`, start.Unix())
	send(timed, "-q", "1", "--retain")
	send(`{"value":50}`, "-q", "1", "--retain")
	send(timed, "-q", "1", "--retain") // as a bridge repeats it when it connects again
	send(fmt.Sprintf(`{"time":%d,"value":2}`, start.Add(3*time.Hour).Unix()), "-q", "1")
	s.await("the reading stays in its own step", "a", start, func(p storage.Point) bool { return !p.Imputed && p.Value == 1 })
	testserver.Eventually(t, "only the messages with a time are accepted", func() bool {
		_, page := testserver.Get(t, "http://"+s.http+"/metrics")
		return strings.Contains(page, `ekmcd_refused_total{network="air",reason="no_time"} 1`+"\n") &&
			strings.Contains(page, `ekmcd_readings_accepted_total{network="air"} 3`+"\n")
	})
}

func TestReadingsFromMosquittoPubReachInfluxDB(t *testing.T) {
	t.Parallel()
	s, send := mqttSite(t, "")
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	flags := []string{"-q 0", "-q 1", "-q 2", "--retain"}
	for hour := range len(flags) + 2 { // the last two close the others' steps
		send(fmt.Sprintf(`{"time":%d,"value":%d}`, start.Unix()+int64(hour)*3600, hour), strings.Fields(flags[hour%len(flags)])...)
	}
	for hour, flag := range flags {
		s.await("the reading with "+flag+" is stored", "a", start.Add(time.Duration(hour)*time.Hour), func(p storage.Point) bool {
			return !p.Imputed && p.Value == float64(hour)
		})
	}
}
