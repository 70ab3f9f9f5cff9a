package pipeline

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/testserver"
)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Query string }
	}
	Panels []struct {
		Title       string
		Targets     []struct{ Query, Alias string }
		FieldConfig struct {
			Overrides []struct{ Matcher struct{ Options string } }
		}
		Options struct {
			Layers []struct {
				Location struct{ Latitude, Longitude string }
				Config   struct {
					Style struct{ Color struct{ Field string } }
				}
			}
		}
	}
}

// columns runs a query as Grafana would send it, and returns the columns and tags that have a value in every row.
func columns(t *testing.T, db *testserver.InfluxDB, query string) (names []string, rows string) {
	t.Helper()
	asRegex := func(text string) string { return strings.ReplaceAll(regexp.QuoteMeta(text), "/", `\/`) }
	query = strings.NewReplacer("${network:raw}", "air", "${network:regex}", "air", "${sensor:regex}", asRegex(oddID),
		"$timeFilter", "time >= '2014-05-01T00:00:00Z' AND time <= now()", "$__interval", "1d").Replace(query)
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

	files, err := filepath.Glob("../grafana/dashboards/*.json")
	check(t, err)
	if len(files) != 3 {
		t.Fatalf("dashboards: %v", files)
	}
	for _, file := range files {
		var d dashboard
		data, err := os.ReadFile(file)
		check(t, err)
		check(t, json.Unmarshal(data, &d))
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
				found, used = append(found, names...), append(used, target.Alias)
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
