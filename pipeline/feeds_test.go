package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	mqtt "github.com/eclipse/paho.mqtt.golang"
	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/admin"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/payload"
	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// may1 is the start of hour h of a day in the past, in seconds.
func may1(h int) int { return 1398902400 + 3600*h }

func reading(sensor string, seconds int, value float64) string {
	return fmt.Sprintf(`{"sensor":%q,"time":%d,"value":%v}`, sensor, seconds, value)
}

// oneSensor returns a harness whose only sensor is a.
func oneSensor(t *testing.T) *harness { return newHarness(t, []sensor.Sensor{{ID: "a"}}) }

// send publishes messages on air.x, and returns once the stream has them.
func (h *harness) send(messages ...string) {
	h.t.Helper()
	js := testserver.JetStream(h.t, "nats://"+h.config.NATS.Listen)
	for _, m := range messages {
		_, err := js.Publish(h.t.Context(), "air.x", []byte(m))
		check(h.t, err)
	}
}

// measurements returns the last measured value at each "network sensor hh:mm".
func measurements(points []storage.Point) map[string]float64 {
	values := map[string]float64{}
	for _, p := range points {
		if !p.Imputed {
			values[p.Measurement+" "+p.Sensor+p.Time.UTC().Format(" 15:04")] = p.Value
		}
	}
	return values
}

// awaitMeasured waits for as many measurements as are wanted, and compares them.
func (h *harness) awaitMeasured(want map[string]float64) {
	h.t.Helper()
	testserver.Eventually(h.t, "the readings are stored", func() bool { return len(measurements(h.stored())) >= len(want) })
	if got := measurements(h.stored()); !maps.Equal(got, want) {
		h.t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestDeadLetters(t *testing.T) {
	h := oneSensor(t)
	h.config.NATS.DeadLetter = "refused"
	h.start()
	js := testserver.JetStream(t, "nats://"+h.config.NATS.Listen)
	_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "REFUSED", Subjects: []string{"refused"}})
	check(t, err)
	mixed := `[{"sensor":"a","value":null},{"sensor":"z\r\nX: y","value":1},{"sensor":"a"},` + reading("a", may1(0), 1) + "]"
	unsendable := strings.Repeat("x", payload.MaxSize-10) // there is no room for the headers
	h.send(mixed, unsendable, reading("a", may1(2), 2), "\xff\x00")
	h.awaitMeasured(map[string]float64{"air a 00:00": 1})
	h.awaitPage("/metrics", `ekmcd_dead_letter_failures_total{network="air"} 1`)

	// The replay's letters are repeats, so the stream's third is the new one.
	h.stop()
	h.damageCheckpoint()
	h.start()
	h.send(`{"sensor":"z\r\nX: y","time":0,"value":1}`)
	stream, err := testserver.JetStream(t, "nats://"+h.config.NATS.Listen).Stream(t.Context(), "REFUSED")
	check(t, err)
	for i, want := range []struct {
		data, sequence, refused, detail string
		reasons                         []string
	}{
		{mixed, "1", "3", `sensor "a": no value at "value"`, []string{"no_value", "unknown_sensor"}},
		{"\xff\x00", "4", "1", `not JSON: "\xff\x00"`, []string{"malformed"}},
		{`{"sensor":"z\r\nX: y","time":0,"value":1}`, "5", "1", `sensor "z\r\nX: y" read 1 at 1970-01-01T00:00:00Z`, []string{"unknown_sensor"}},
	} {
		var m *jetstream.RawStreamMsg
		testserver.Eventually(t, "the letter is there", func() bool { m, err = stream.GetMsg(t.Context(), uint64(i+1)); return err == nil })
		_, err := time.Parse(time.RFC3339, m.Header.Get("Ekmcd-Stored"))
		check(t, err)
		m.Header.Del("Ekmcd-Stored")
		m.Header.Del(nats.MsgIdHdr)
		diff := cmp.Diff(nats.Header{
			"Ekmcd-Network": {"air"}, "Ekmcd-Subject": {"air.x"}, "Ekmcd-Sequence": {want.sequence},
			"Ekmcd-Refused": {want.refused}, "Ekmcd-Reason": want.reasons, "Ekmcd-Detail": {want.detail},
		}, m.Header)
		if diff != "" || string(m.Data) != want.data {
			t.Errorf("letter %d is %q\n%s", i+1, m.Data, diff)
		}
	}
}

func TestZigbee2MQTTAndTasmotaOverMQTT(t *testing.T) {
	berlin, err := timetext.Zone("Europe/Berlin")
	check(t, err)
	h := newHarness(t, []sensor.Sensor{{ID: "hall.1"}})
	h.config.NATS.MQTT, h.config.NATS.MQTTListen, h.config.NATS.Token = true, testserver.FreeAddress(t), config.NewSecret("t")
	zigbee, tasmota := h.config.Networks[0], h.config.Networks[0]
	zigbee.Subjects = []string{"zigbee2mqtt.*"}
	zigbee.Decoder = payload.NewDecoder(payload.Options{SensorToken: 2, TimePath: "last_seen", ValuePath: "temperature"})
	tasmota.Settings.Name, tasmota.Subjects = "pm25", []string{"tele.*.SENSOR"}
	tasmota.Decoder = payload.NewDecoder(payload.Options{SensorToken: 2, TimePath: "Time", ValuePath: "PMS5003.PM2.5", Zone: berlin})
	h.config.Networks = []config.Network{zigbee, tasmota}
	h.start()

	await := func(token mqtt.Token) error { token.Wait(); return token.Error() }
	options := mqtt.NewClientOptions().AddBroker("tcp://" + h.config.NATS.MQTTListen).SetProtocolVersion(4).SetAutoReconnect(false)
	if await(mqtt.NewClient(options).Connect()) == nil {
		t.Error("connected without the token")
	}
	client := mqtt.NewClient(options.SetUsername("anyone").SetPassword("t"))
	check(t, await(client.Connect()))
	defer client.Disconnect(0)
	check(t, await(client.Publish("tele/hall.1/SENSOR", 0, false, `{"Time":"1970-01-01T01:00:09","PMS5003":{"PM2.5":99}}`)))
	for hour := range 5 { // at each quality of service, and retained or not
		qos, retained := byte(hour%3), hour%2 == 1
		check(t, await(client.Publish("zigbee2mqtt/hall.1", qos, retained, fmt.Sprintf(`{"temperature":2%d.5,"last_seen":%d000}`, hour, may1(hour)))))
		check(t, await(client.Publish("tele/hall.1/SENSOR", qos, retained, fmt.Sprintf(`{"Time":"2014-05-01T0%d:00:00","PMS5003":{"PM2.5":%d}}`, hour+2, hour))))
	}
	h.awaitMeasured(map[string]float64{
		"air hall.1 00:00": 20.5, "air hall.1 01:00": 21.5, "air hall.1 02:00": 22.5,
		"pm25 hall.1 00:00": 0, "pm25 hall.1 01:00": 1, "pm25 hall.1 02:00": 2,
	})
	h.awaitPage("/metrics", `ekmcd_refused_total{network="pm25",reason="unset_clock"} 1`)
}

func TestOneMessageFeedsSeveralNetworks(t *testing.T) {
	h := oneSensor(t)
	h.config.Networks = append(h.config.Networks, h.config.Networks[0])
	for i, field := range []string{"temp", "rh"} {
		h.config.Networks[i].Settings.Name = field
		h.config.Networks[i].Decoder = payload.NewDecoder(payload.Options{SensorPath: "tags.site", TimePath: "timestamp", ValuePath: "fields." + field})
	}
	h.start()
	const metric = `{"name":"air","tags":{"site":"a"},"fields":{"temp":21.4,"rh":48},"timestamp":%d}`
	h.send(fmt.Sprintf(metric, may1(0)), fmt.Sprintf(metric, may1(2)))
	h.awaitMeasured(map[string]float64{"temp a 00:00": 21.4, "rh a 00:00": 48})
}

func TestABacklogNewestFirst(t *testing.T) {
	var backlog []string
	for half := range 8 {
		backlog = append(backlog, reading("a", may1(0)+1800*half, float64(half)))
	}
	for range 2 {
		h := oneSensor(t)
		h.config.Networks[0].Settings.Lateness = 4 * time.Hour
		h.start()
		h.send(append(backlog, reading("a", may1(8), 0))...)
		h.awaitMeasured(map[string]float64{"air a 00:00": 0.5, "air a 01:00": 2.5, "air a 02:00": 4.5, "air a 03:00": 6.5})
		slices.Reverse(backlog)
	}
}

func TestAWrongClockClosesNobodysStep(t *testing.T) {
	h := newHarness(t, []sensor.Sensor{{ID: "a"}, {ID: "b", X: 1}})
	h.start()
	future := int(time.Now().AddDate(35, 0, 0).Unix())
	h.send(reading("a", may1(0), 1), reading("b", 9, 50), reading("b", future, 50), reading("a", may1(0)+60, 2), reading("b", may1(0), 3),
		reading("a", may1(2), 0), reading("b", may1(2), 0))
	h.awaitMeasured(map[string]float64{"air a 00:00": 1.5, "air b 00:00": 3})
	h.awaitPage("/metrics", `ekmcd_refused_total{network="air",reason="unset_clock"} 1`)
	h.awaitPage("/metrics", `ekmcd_refused_total{network="air",reason="future"} 1`)
	h.awaitPage("/metrics", `ekmcd_readings_accepted_total{network="air"} 5`)
	h.awaitPage("/metrics", `ekmcd_readings_late_total{network="air"} 0`)
}

// A broker stores messages at the present time, so this drives the engine itself.
func TestArrivalTellsTheRepeatedHourApart(t *testing.T) {
	berlin, err := timetext.Zone("Europe/Berlin")
	check(t, err)
	var points []storage.Point
	d := engine.NewDriver(engine.New(engine.Defaults("air", time.Hour), []sensor.Sensor{{ID: "a"}}, nil),
		func(_ context.Context, more []storage.Point) error { points = append(points, more...); return nil }, slog.Default())
	defer d.Close()
	stored := time.Date(2026, 10, 25, 0, 30, 2, 0, time.UTC)
	for value := range 2 {
		message := fmt.Appendf(nil, `{"sensor":"a","time":"2026-10-25T02:30:00","value":%d}`, value)
		readings, _ := payload.NewDecoder(payload.Options{Zone: berlin}).Decode("air.x", message, stored)
		check(t, d.Add(t.Context(), readings[0], stored))
		stored = stored.Add(time.Hour)
	}
	check(t, d.Tick(t.Context(), stored.Add(2*time.Hour)))
	if got := measurements(points); !maps.Equal(got, map[string]float64{"air a 00:00": 0, "air a 01:00": 1}) {
		t.Errorf("got %v", got)
	}
}

func TestUnknownSensorsAreListedWithinABound(t *testing.T) {
	h := oneSensor(t)
	h.start()
	strangers := []string{"{\"sensor\":\"K\xf6ln\",\"value\":1}"}
	for i := range admin.MaxUnknownIDs + 99 {
		strangers = append(strangers, reading(fmt.Sprint("z", i), may1(0), 1))
	}
	message := "[" + strings.Join(strangers, ",") + "]"
	h.send(message, message)
	h.awaitPage("/metrics", fmt.Sprintf(`ekmcd_refused_total{network="air",reason="unknown_sensor"} %d`, 2*len(strangers)))
	h.awaitPage("/metrics", `ekmcd_unknown_sensor{network="air",sensor="K?ln"} 1`)
	_, page := testserver.Get(t, "http://"+h.config.HTTP.Listen+"/metrics")
	if listed, logged := strings.Count(page, "ekmcd_unknown_sensor{"), h.logged("not in the network's list"); listed != admin.MaxUnknownIDs || logged != listed {
		t.Errorf("%d were listed and %d logged", listed, logged)
	}
}

// The ids pass through subjects and line protocol, and come back from InfluxQL as a history.
func TestIdsStayTextAndValuesFloats(t *testing.T) {
	s := hourly(4)
	s.Rows[0].Values, s.Rows[1].Values = []float64{21, 21, 21, 21}, []float64{21.5, 21.5, 21.5, 21.5}
	want := map[string]float64{}
	for i, id := range []string{"001001", `a b,c=d\e`, `"x' OR 1=1; --`, "*.>Köln"} {
		s.Sensors[i].ID, want["air "+id+" 00:00"], want["air "+id+" 01:00"] = id, 21, 21.5
	}
	db := testserver.StartInfluxDB(t)
	h := newHarness(t, s.Sensors)
	h.useInfluxDB(db)
	h.start()
	h.publish(s)
	h.awaitMeasured(want)
	if got := measurements(db.Points("air")); !maps.Equal(got, want) {
		t.Errorf("InfluxDB has %v", got)
	}
	second := newHarness(t, s.Sensors)
	second.useInfluxDB(db)
	second.start()
	second.awaitLog("from=InfluxDB readings=8")
}

func TestSecretsStayOutOfTheLog(t *testing.T) {
	const secret = "hunter2"
	address, err := url.Parse(testserver.StartNATS(t, func(o *server.Options) { o.Authorization = secret }).URL)
	check(t, err)
	h := oneSensor(t)
	h.config.NATS.Servers = []config.URL{config.NewURL("nats://" + secret + "@" + address.Host)}
	h.config.InfluxDB.URL, h.config.InfluxDB.Token = testserver.StartInfluxDB(t).URL, config.NewSecret("user:"+secret)
	h.startWithoutWaiting() // without a first history, /readyz fails
	h.awaitLog("msg=ready nats=nats://" + address.Host)
	h.awaitLog("InfluxDB refuses the token")
	h.stop()
	if h.logged(secret) > 0 {
		t.Error("the secret is in the log")
	}
}
