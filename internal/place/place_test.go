package place

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// onGlobe takes longitudes and latitudes in turn.
func onGlobe(coordinates ...float64) *Network {
	n := &Network{Name: "air"}
	for i := 0; i < len(coordinates); i += 2 {
		n.Sensors = append(n.Sensors, sensor.Sensor{ID: string(rune('a' + i/2)), X: coordinates[i], Y: coordinates[i+1], Geographic: true})
	}
	return n
}

func parse(t *testing.T, n *Network, request string) (Query, error) {
	t.Helper()
	route, parameters, _ := strings.Cut(request, "?")
	values, err := url.ParseQuery(parameters)
	if err != nil {
		t.Fatal(err)
	}
	if route == "grid" {
		return n.ParseGrid(values)
	}
	return n.ParsePlace(values)
}

func TestRefusalsNameTheirCause(t *testing.T) {
	n := onGlobe(13.4, 52.5, 13.5, 52.6)
	n.Attributes = []string{"elevation"}
	const here = "estimate?lat=52.5&lon=13.4"
	for request, want := range map[string]string{
		"estimate?lat=52.5":              "give the position as lon and lat",
		"estimate?x=1&y=2":               "positions as lon and lat",
		"estimate?lat=52,5&lon=13":       `lat is "52,5", not a number with a decimal point`,
		"estimate?lat=NaN&lon=13":        `lat is "NaN"`,
		"estimate?lat=91&lon=13":         "not on the globe",
		"estimate?lat=13.4&lon=52.5":     "far outside the network",
		here + "&lat=52.6":               "lat is given more than once",
		here + "&elevation=3":            `"elevation" is not known here; the parameters are network, time, format, lon, lat, site.road, site.along, site.elevation`,
		here + "&site.elevation=1e300":   `site.elevation is "1e300"`,
		here + "&format=geojson":         "not json or csv",
		here + "&time=yesterday":         "not a time such as",
		here + "&time=01/02/2026":        "not a time such as",
		here + "&time=2026-02-30":        "calendar",
		here + "&time=9999-01-01":        "from 1710 to 2229",
		"grid?size=0":                    "from 1 to 200",
		"grid?size=99999999999999999999": "from 1 to 200",
		"grid?bbox=1,2,3":                "not west,south,east,north",
		"grid?bbox=13.5,52.5,13.4,52.6":  "has no area",
		"grid?bbox=13.4,52.5,20,52.6":    "a corner of bbox: lon 20, lat 52.5 is far outside",
	} {
		if _, err := parse(t, n, request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", request, err, want)
		}
	}
	for _, n := range []*Network{onGlobe(0, 0, 0, 0), onGlobe(13, 52)} {
		for _, request := range []string{"grid", "estimate?lat=0&lon=0"} {
			if _, err := parse(t, n, request); err == nil || !strings.Contains(err.Error(), "no positions that differ") {
				t.Errorf("%s of %v: %v", request, n.Sensors, err)
			}
		}
	}
}

func TestTimes(t *testing.T) {
	n := onGlobe(13.4, 52.5, 13.5, 52.6)
	n.Zone = time.FixedZone("+02:00", 2*60*60)
	want := time.Date(2026, 1, 31, 11, 0, 0, 0, time.UTC)
	for _, text := range []string{"2026-01-31T11:00:00Z", "2026-01-31T12:00:00%2B01:00", "2026-01-31T12:00:00+01:00", "2026-01-31T13:00", "2026-01-31+13:00"} {
		if q, err := parse(t, n, "grid?time="+text); err != nil || !q.Time.Equal(want) {
			t.Errorf("%s is %v, %v", text, q.Time, err)
		}
	}
}

func TestGridsCoverTheSensorsWithSquareCells(t *testing.T) {
	for name, c := range map[string]struct {
		network       *Network
		request       string
		columns, rows int
		sides         [4]float64
		first, last   [2]float64
	}{
		"a degree of longitude is short": {onGlobe(10, 59, 12, 61), "grid?size=4", 2, 4, [4]float64{10, 59, 12, 61}, [2]float64{10.5, 60.75}, [2]float64{11.5, 59.25}},
		"along a parallel":               {onGlobe(10, 0, 12, 0), "grid?size=2", 2, 1, [4]float64{10, 0, 12, 0}, [2]float64{10.5, 0}, [2]float64{11.5, 0}},
		"across the 180th meridian":      {onGlobe(179, 0, -179, 1), "grid?size=2", 2, 1, [4]float64{179, 0, -179, 1}, [2]float64{179.5, 0.5}, [2]float64{-179.5, 0.5}},
		"longitudes up to 360":           {onGlobe(359, 0, 1, 1), "grid?size=2", 2, 1, [4]float64{-1, 0, 1, 1}, [2]float64{-0.5, 0.5}, [2]float64{0.5, 0.5}},
		"a bbox across it": {
			onGlobe(178, 0, -178, 1), "grid?size=2&bbox=179,0,-179,1", 2, 1, [4]float64{179, 0, -179, 1}, [2]float64{179.5, 0.5}, [2]float64{-179.5, 0.5},
		},
	} {
		q, err := parse(t, c.network, c.request)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		cells := q.places()
		first, last := cells[0], cells[len(cells)-1]
		if q.grid.columns != c.columns || q.grid.rows != c.rows || q.grid.sides() != c.sides || [2]float64{first.X, first.Y} != c.first || [2]float64{last.X, last.Y} != c.last {
			t.Errorf("%s: %+v, from %v, %v to %v, %v", name, *q.grid, first.X, first.Y, last.X, last.Y)
		}
	}
}

func TestAnotherDaemonsCellsHaveNoEstimate(t *testing.T) {
	n, start := onGlobe(10, 0, 12, 0), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	s := engine.Defaults("air", time.Hour)
	s.Owns = func(s sensor.Sensor) bool { return s.X < 11 }
	d := engine.NewDriver(engine.New(s, n.Sensors, nil), func(context.Context, []storage.Point) error { return nil }, slog.Default())
	defer d.Close()
	d.Begin(start)
	if err := errors.Join(d.Add(t.Context(), sensor.Reading{Sensor: "a", Time: start, Value: 5}, time.Time{}), d.Finish(t.Context(), start)); err != nil {
		t.Fatal(err)
	}
	n.Shards = []*engine.Places{d.Places()}
	ask := func(request string) (*Answer, error) {
		q, err := parse(t, n, request)
		if err != nil {
			t.Fatal(err)
		}
		return n.Answer(t.Context(), q)
	}

	a, err := ask("grid?size=2&format=csv")
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	const head, tail = "time,lon,lat,value,lower,upper,method\n2026-01-01T00:00:00Z,10.5,0,5,", ",idw\n2026-01-01T00:00:00Z,11.5,0,,,,\n"
	if err := a.Write(&out); err != nil || a.Elsewhere() != 1 || !strings.HasPrefix(out.String(), head) || !strings.HasSuffix(out.String(), tail) {
		t.Errorf("%d cells are elsewhere, %v:\n%s", a.Elsewhere(), err, &out)
	}
	if _, err := ask("estimate?lat=0&lon=11.5"); err == nil || !strings.Contains(err.Error(), "another daemon") {
		t.Errorf("a place in the other shard: %v", err)
	}
}
