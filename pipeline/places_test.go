package pipeline

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

type placeEstimate struct {
	Value, Lower, Upper float64
	Method              string
}

type gridBody struct {
	Time          time.Time
	Columns, Rows int
	Features      []struct {
		Geometry   struct{ Coordinates [2]float64 }
		Properties *placeEstimate
	}
}

func getJSON[Body any](h *harness, path string) (body Body) {
	h.t.Helper()
	status, text := testserver.Get(h.t, "http://"+h.config.HTTP.Listen+path)
	if status != http.StatusOK {
		h.t.Fatalf("%s: %d %s", path, status, text)
	}
	check(h.t, json.Unmarshal([]byte(text), &body))
	return body
}

// startOnHills runs a daemon whose last sensor is virtual, until it has estimated that sensor at a time.
func startOnHills(t *testing.T, prepare func(*harness)) (h *harness, virtual sensor.Sensor, want storage.Point) {
	const sensors, steps = 12, 70
	s := sim.New(sensors, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(steps).OnHills().Fail(sensors-1, 0, steps)
	virtual, h = s.Sensors[sensors-1], newHarness(t, s.Sensors)
	h.config.Networks[0].Table.Attributes = []string{"elevation"}
	prepare(h)
	h.start()
	h.publish(s)
	testserver.Eventually(t, "the virtual sensor is estimated", func() bool {
		points := h.stored()
		i := slices.IndexFunc(points, func(p storage.Point) bool { return p.Sensor == virtual.ID && p.Time.Equal(s.Rows[steps-5].Time) })
		if i >= 0 {
			want = points[i]
		}
		return i >= 0
	})
	testserver.Eventually(t, "the grid has the last step that closes", func() bool {
		_, body := testserver.Get(t, "http://"+h.config.HTTP.Listen+"/grid?size=4&format=csv")
		return strings.Contains(body, s.Rows[steps-3].Time.Format(time.RFC3339)) && !strings.Contains(body, ",,")
	})
	return h, virtual, want
}

func checkAgreement(h *harness, virtual sensor.Sensor, want storage.Point) {
	h.t.Helper()
	elevation := sensor.AttributeTable([]sensor.Sensor{virtual})[0][0]
	path := fmt.Sprintf("/estimate?x=%v&y=%v&time=%s", virtual.X, virtual.Y, want.Time.Add(time.Minute).Format(time.RFC3339))
	got := getJSON[placeEstimate](h, fmt.Sprintf("%s&site.elevation=%v", path, elevation))
	if got != (placeEstimate{want.Value, want.Lower, want.Upper, "kriging"}) {
		h.t.Errorf("the route gives %+v, and the virtual sensor has %+v", got, want)
	}
	if higher := getJSON[placeEstimate](h, fmt.Sprintf("%s&site.elevation=%v", path, elevation+300)); higher.Value > got.Value-1 {
		h.t.Errorf("300 m higher, the route gives %+v for %+v", higher, got)
	}
}

func TestTheRoutesAgreeWithAVirtualSensor(t *testing.T) {
	h, virtual, want := startOnHills(t, func(*harness) {})
	checkAgreement(h, virtual, want)

	grid := getJSON[gridBody](h, "/grid?size=3")
	if len(grid.Features) != grid.Columns*grid.Rows || max(grid.Columns, grid.Rows) != 3 || !grid.Time.Equal(want.Time.Add(2*time.Hour)) {
		t.Fatalf("the grid is %+v", grid)
	}
	for _, cell := range grid.Features {
		at := cell.Geometry.Coordinates
		if alone := getJSON[placeEstimate](h, fmt.Sprintf("/estimate?x=%v&y=%v", at[0], at[1])); alone != *cell.Properties {
			t.Errorf("the cell at %v has %+v, and that place %+v", at, *cell.Properties, alone)
		}
	}

	for path, want := range map[string]string{
		"/grid?size=201":                           "400 size is \"201\", not a number of cells from 1 to 200",
		"/grid?size=%zz":                           "400 the parameters cannot be read",
		"/grid?network=water":                      `404 there is no network "water", only ["air"]`,
		"/estimate?x=1e6&y=0":                      "422 x 1e+06, y 0 is far outside the network",
		"/estimate?x=0&y=0&time=2014-04-30":        "422 2014-04-30T00:00:00Z is out of reach: the oldest step at hand starts at 2014-05-01T00:00:00Z",
		"/estimate?x=0&y=0&time=2014-05-03T20:00Z": "422 the step of 2014-05-03T20:00:00Z has not closed; the newest that has starts at 2014-05-03T19:00:00Z",
	} {
		if status, body := testserver.Get(t, "http://"+h.config.HTTP.Listen+path); !strings.HasPrefix(fmt.Sprint(status, " ", body), want) {
			t.Errorf("%s: %d %s, want %s", path, status, body, want)
		}
	}
}

func TestTheRoutesJoinTheShardsOfADaemon(t *testing.T) {
	h, virtual, want := startOnHills(t, func(h *harness) {
		h.config.NATS.Listen, h.config.NATS.Servers = "", []config.URL{config.NewURL(testserver.StartNATS(t).URL)}
		h.config.Cluster = &config.Cluster{Name: "test", Shards: 2, Halo: 40, Lease: 5 * time.Second}
	})
	checkAgreement(h, virtual, want)
}

func TestTheRoutesWaitForAFirstStep(t *testing.T) {
	h := newHarness(t, hourly(1).Sensors)
	h.start()
	h.awaitPage("/grid", "network air has not yet closed a step with a reading")
}
