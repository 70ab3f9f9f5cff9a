package pipeline

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

var aliasVariable = regexp.MustCompile(`\$\w+`)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Query string }
	}
	Panels []struct {
		Title       string
		Targets     []struct{ Query, Alias string }
		FieldConfig struct {
			Defaults struct {
				Mappings []struct {
					Options map[string]struct{ Color string }
				}
			}
			Overrides []struct{ Matcher struct{ Options string } }
		}
		Options struct {
			View struct {
				ID   string
				Zoom int
			}
			Layers []struct {
				Location struct{ Latitude, Longitude string }
				Config   struct {
					Style struct{ Color struct{ Field string } }
				}
			}
		}
	}
}

func readDashboard(t *testing.T, file string) (d dashboard) {
	t.Helper()
	data, err := os.ReadFile(file)
	check(t, err)
	check(t, json.Unmarshal(data, &d))
	return d
}

// columns runs a query as Grafana would send it, and returns the columns and tags that have a value in every row.
func columns(t *testing.T, db *testserver.InfluxDB, query string) (names []string, rows string) {
	t.Helper()
	asRegex := func(text string) string { return strings.ReplaceAll(regexp.QuoteMeta(text), "/", `\/`) }
	query = strings.NewReplacer("${network:raw}", "air", "${network:regex}", "air", "${sensor:regex}", asRegex(oddID),
		"$timeFilter", "time >= '2014-05-01T00:00:00Z' AND time <= now()", "$__interval", "1d",
		"${__to}", strconv.FormatInt(time.Now().UnixMilli(), 10)).Replace(query)
	user, password, _ := strings.Cut(testserver.Token, ":")
	_, body := testserver.Get(t, db.URL+"/query?"+url.Values{"q": {query}, "db": {testserver.Bucket}, "u": {user}, "p": {password}}.Encode())
	var answer struct {
		Results [1]struct {
			Series []struct {
				Tags    map[string]string
				Columns []string
				Values  [][]json.RawMessage
			}
		}
	}
	check(t, json.Unmarshal([]byte(body), &answer))
	if len(answer.Results[0].Series) == 0 {
		t.Fatalf("%s gives no rows: %s", query, body)
	}
	series := answer.Results[0].Series[0]
	for c, name := range series.Columns {
		if slices.ContainsFunc(series.Values, func(row []json.RawMessage) bool { return string(row[c]) == "null" }) {
			t.Errorf("%s leaves %s empty", query, name)
		}
	}
	for tag := range series.Tags {
		series.Columns = append(series.Columns, "$tag_"+tag)
	}
	return append(series.Columns, "$col", ""), body
}

func TestEveryDashboardQueryFindsWhatItsPanelUses(t *testing.T) {
	db := testserver.StartInfluxDB(t)
	h, _ := busyHarness(t, func(h *harness) {
		h.useInfluxDB(db)
		h.config.InfluxDB.HealthEvery = 100 * time.Millisecond
	})
	h.play()
	testserver.Eventually(t, "a model is on record", func() bool { return len(db.Query(`SELECT "error" FROM "ekmcd:sensors"`)) > 0 })
	testserver.Eventually(t, "a trial is on record", func() bool { return len(db.Query(`SELECT "corrected_level" FROM "ekmcd:audit"`)) > 0 })

	files, err := filepath.Glob("../grafana/dashboards/*.json")
	check(t, err)
	if len(files) != 4 {
		t.Fatalf("dashboards: %v", files)
	}
	for _, file := range files {
		d := readDashboard(t, file)
		for _, variable := range d.Templating.List {
			want := map[string]string{"network": `"air"`, "sensor": `"s03"`}[variable.Name]
			if _, rows := columns(t, db, variable.Query); want == "" || !strings.Contains(rows, want) {
				t.Errorf("%s: variable %s has %s", file, variable.Name, rows)
			}
		}
		for _, panel := range d.Panels {
			var found, used []string
			for _, target := range panel.Targets {
				names, _ := columns(t, db, target.Query)
				found, used = append(found, names...), append(used, aliasVariable.FindAllString(target.Alias, -1)...)
			}
			for _, override := range panel.FieldConfig.Overrides {
				used = append(used, override.Matcher.Options)
			}
			for _, layer := range panel.Options.Layers {
				used = append(used, layer.Location.Latitude, layer.Location.Longitude, layer.Config.Style.Color.Field)
			}
			for _, name := range used {
				if !slices.Contains(found, name) {
					t.Errorf("%s: panel %q uses %q, and its queries give %q", file, panel.Title, name, found)
				}
			}
		}
	}
}

func TestDashboardsLeaveOutRemovedSensors(t *testing.T) {
	db := testserver.StartInfluxDB(t)
	client, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: db.URL, Token: testserver.Token, Bucket: testserver.Bucket})
	check(t, err)
	defer client.Close()
	// A network with long steps records its sensors only a little more than an hour apart.
	for id, age := range map[string]time.Duration{"listed": 65 * time.Minute, "removed": 3 * time.Hour} {
		check(t, client.WriteRecords(t.Context(), []storage.Record{{
			Measurement: "ekmcd:sensors", Tags: map[string]string{"network": "air", "sensor": id}, Time: time.Now().Add(-age),
			Fields: map[string]float64{"value": 1, "latitude": 52, "longitude": 13, "error": 1, "coverage": 0.9},
		}}))
	}
	for file, panel := range map[string]int{"map.json": 0, "health.json": 2} {
		query := readDashboard(t, "../grafana/dashboards/"+file).Panels[panel].Targets[0].Query
		if _, rows := columns(t, db, query); !strings.Contains(rows, "listed") || strings.Contains(rows, "removed") {
			t.Errorf("%s shows %s", file, rows)
		}
	}
}

func TestMapOpensOnTheSensors(t *testing.T) {
	// Grafana fits the view no closer than zoom, and its default of 1 is the whole world.
	const streetLevel = 15
	if view := readDashboard(t, "../grafana/dashboards/map.json").Panels[0].Options.View; view.ID != "fit" || view.Zoom < streetLevel {
		t.Errorf("the view is %+v", view)
	}
}

func TestMethodTimelineHasAColourForEachMethod(t *testing.T) {
	mappings := readDashboard(t, "../grafana/dashboards/sensor.json").Panels[1].FieldConfig.Defaults.Mappings[0].Options
	taken := map[string]bool{}
	for _, method := range append(imputer.Methods(), "measured", "regression", "interpolation", "held", "completed") {
		colour := mappings[method].Color
		if colour == "" || taken[colour] {
			t.Errorf("%s has no colour of its own: %q", method, colour)
		}
		taken[colour] = true
	}
}

func TestEveryComposeServiceRestarts(t *testing.T) {
	data, err := os.ReadFile("../compose/compose.yaml")
	check(t, err)
	services := regexp.MustCompile(`(?m)^  \w+:\n(?:    .*\n)+`).FindAllString(string(data), -1)
	if len(services) != 4 {
		t.Fatalf("services: %q", services)
	}
	for _, service := range services {
		if !strings.Contains(service, "restart: unless-stopped") {
			t.Errorf("this would not come back after a reboot:\n%s", service)
		}
	}
}
