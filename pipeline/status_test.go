package pipeline

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/engine"
)

const oddID = `<img src=x>'/"$&.*`

// busyHarness runs a network in which the first sensor has an odd id, reads a spike and then goes
// dark, and an unknown sensor reports.
func busyHarness(t *testing.T, prepare func(*harness)) (*harness, *nats.Conn) {
	t.Helper()
	series := hourly(230)
	series.Sensors[0].ID = oddID
	series.Rows[205].Values[0] += 100
	history, live := series.Fail(0, 215, 230).Split(200)
	h := newHarness(t, series.Sensors)
	h.config.Networks[0].History = filepath.Join(t.TempDir(), "history.csv")
	check(t, os.WriteFile(h.config.Networks[0].History, history.CSV(), 0o600))
	prepare(h)
	h.start()

	conn, err := nats.Connect("nats://" + h.config.NATS.Listen)
	check(t, err)
	t.Cleanup(conn.Close)
	_, err = conn.Request("air.x", []byte(`{"sensor":"stranger","value":1}`), time.Minute)
	check(t, err)
	h.play = func() {
		h.publish(live)
		testserver.Eventually(t, "the replay has ended", func() bool {
			return h.report().Networks[0].Step.Equal(live.Rows[27].Time)
		})
	}
	return h, conn
}

func (h *harness) report() status.Report {
	h.t.Helper()
	r, err := status.Fetch(h.t.Context(), "http://"+h.config.HTTP.Listen)
	check(h.t, err)
	return r
}

func TestStatusAndPublishedEstimates(t *testing.T) {
	h, conn := busyHarness(t, func(h *harness) { h.config.Networks[0].Publish = "estimates.air" })
	estimates, err := conn.SubscribeSync("estimates.air")
	check(t, errors.Join(err, conn.Flush()))
	h.play()

	r := h.report()
	n := r.Networks[0]
	if s := n.Sensors[0]; s.State != engine.Dark || s.Model == nil || n.Refused["unknown_sensor"] != 1 || n.Unknown[0] != "stranger" {
		t.Errorf("status %+v", n)
	}
	var table strings.Builder
	check(t, r.WriteTable(&table))
	if row := strings.Join(strings.Fields(strings.Split(table.String(), "\n")[1]), " "); row != "air 2014-05-10 11:00:00 UTC 4 1 0 1 0 1" {
		t.Errorf("table:\n%s", &table)
	}
	if got := r.Line(); got != "air: 4 sensors, 1 dark, 0 suspect" {
		t.Errorf("line %q", got)
	}

	for _, want := range h.stored() {
		if !want.Imputed {
			continue
		}
		m, err := estimates.NextMsg(time.Minute)
		check(t, err)
		var got struct {
			Network, Sensor, Method string
			Time                    time.Time
			Value, Lower, Upper     float64
		}
		check(t, json.Unmarshal(m.Data, &got))
		if got.Network != "air" || got.Sensor != oddID || got.Method != "ekmc" || !got.Time.Equal(want.Time) ||
			got.Value != want.Value || got.Lower != want.Lower || got.Upper != want.Upper {
			t.Errorf("published %s for %+v", m.Data, want)
		}
	}
	if count, _ := estimates.Delivered(); count != 11 {
		t.Errorf("%d estimates were published", count)
	}
}

func TestEstimatesMayNotBePublishedWhereTheyAreRead(t *testing.T) {
	t.Setenv("INFLUX_TOKEN", "x")
	_, err := config.Load("../compose/config.toml")
	check(t, err)

	sensors, err := filepath.Abs("../compose/sensors.csv")
	check(t, err)
	file := filepath.Join(t.TempDir(), "config.toml")
	check(t, os.WriteFile(file, []byte("[[network]]\nname='a'\nsubjects='a.>'\nstep='1h'\npublish='a.out'\nsensors='"+sensors+"'"), 0o600))
	if _, err := config.Load(file); err == nil || !strings.Contains(err.Error(), "publish: network a would read") {
		t.Errorf("error = %v", err)
	}
}
