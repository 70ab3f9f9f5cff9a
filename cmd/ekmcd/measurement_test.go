package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/dev/testserver"
)

// Names that would break a query, or a shell's command, if they did not stay text.
const (
	oddMeasurement = `air "raw"; it's`
	oddTag         = `site 'id'`
	oddField       = `t "C"`
	oddValue       = `o'clock \ "x"`
)

var lineEscaper = strings.NewReplacer(" ", `\ `, ",", `\,`, "=", `\=`)

// storeMeasurements stores one network's readings in several forms, and saves it as files too.
func storeMeasurements(t *testing.T) *testserver.InfluxDB {
	server, series := testserver.StartInfluxDB(t), simulatedHours(120).Fail(2, 30, 34)
	list, place := "id,lat,lon\n", map[string][2]float64{}
	for _, s := range series.Sensors {
		place[s.ID] = [2]float64{52 + s.Y/1e5, 13 + s.X/1e5}
		list += fmt.Sprintf("%s,%v,%v\n", s.ID, place[s.ID][0], place[s.ID][1])
	}
	var lines, archive strings.Builder
	table, escape, n := "time,sensor,value\n", lineEscaper.Replace, 0
	for r := range series.Readings() {
		at, lat, lon := r.Time.UnixNano(), place[r.Sensor][0], place[r.Sensor][1]
		table += fmt.Sprintf("%s,%s,%v\n", r.Time.Format(time.RFC3339), r.Sensor, r.Value)
		fmt.Fprintf(&lines, "tagged,station=%s,lat=%v,lon=%v tagged=%v,note=\"x\" %d\n", r.Sensor, lat, lon, r.Value, at)
		fmt.Fprintf(&lines, "fields,device=%s value=%v,battery=3i %d\n", r.Sensor, r.Value, at)
		if r.Time.Equal(series.Rows[0].Time) {
			fmt.Fprintf(&lines, "fields,device=%s latitude=%v,longitude=%v %d\n", r.Sensor, lat, lon, at-int64(time.Hour))
		}
		for kind, v := range map[string]float64{oddValue: r.Value, "other": 0} {
			fmt.Fprintf(&lines, "%s,%s=%s,kind=%s %s=%v %d\n", escape(oddMeasurement), escape(oddTag), r.Sensor, escape(kind), escape(oddField), v, at)
		}
		n++
		fmt.Fprintf(&lines, "arrivals,id=%s,lat=%v,lon=%v v=%v %d\n", escape("="+r.Sensor), lat, lon, r.Value, at+int64(n%6)*int64(7*time.Minute)+int64(n))
		fmt.Fprintf(&archive, "t,sensor=%s value=%v %d\n", r.Sensor, r.Value, at)
	}
	fmt.Fprintf(&lines, "tagged,station=nowhere tagged=1 %d\n", series.Rows[5].Time.UnixNano())
	server.Write(testserver.Bucket, lines.String())
	server.Query("CREATE DATABASE archive")
	server.Write("archive", archive.String())
	inFolder(t, "sensors.csv", list, "readings.csv", table, "token", testserver.Token+"\r\n")
	t.Setenv(tokenVariable, testserver.Token)
	return server
}

func oddFlags() []string {
	return []string{"--measurement", oddMeasurement, "--tag", oddTag, "--field", oddField, "--where", "kind=" + oddValue}
}

func TestAMeasurement(t *testing.T) {
	server := storeMeasurements(t)
	const evaluate = "evaluate --json --methods idw "
	want, at := result(t, evaluate+"--sensors sensors.csv --readings readings.csv"), " --influxdb "+server.URL+" "

	t.Run("is evaluated as its file is", func(t *testing.T) {
		for _, args := range [][]string{
			{evaluate + at + "--measurement tagged"},
			{evaluate + at + "--measurement fields --token-file token"},
			{evaluate + at + "--measurement t --bucket archive/autogen --sensors sensors.csv --from 2024-01-01 --to 2099-01-01"},
			append([]string{evaluate + at + "--sensors sensors.csv"}, oddFlags()...),
			{evaluate + "--measurement fields --tag device --sensors sensors.csv --from 2024-02-01 --to 2024-04-01 --influxdb " + server.Proxy(testserver.LimitRange(http.StatusOK))},
		} {
			if got := result(t, args...); got != want {
				t.Errorf("ekmcd %q:\n%s\nwant\n%s", args, got, want)
			}
		}
		if out := result(t, evaluate+at+"--measurement tagged --from 2024-03-02 --to 2024-03-04T02:00"); !strings.Contains(out, `"train_rows": 35`) {
			t.Errorf("50 hours of it: %s", out)
		}
	})
	t.Run("has its names listed", func(t *testing.T) { checkMessages(t, server) })
	t.Run("starts a configuration", func(t *testing.T) { checkInit(t, server, want) })
	t.Run("is backfilled from another bucket", func(t *testing.T) {
		text := fmt.Sprintf("[influxdb]\nurl = %q\ntoken_file = 'token'\n%s", server.URL, oneNetwork)
		if err := os.WriteFile("t.toml", []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Setenv(tokenVariable, "")
		const backfill = "backfill -c t.toml --from 2024-03-01 --to 2024-03-06 --measurement t "
		for _, own := range []string{"", "--bucket sensors", "--bucket sensors/autogen", "--measurement t_aside"} {
			if status, _, errs := invoke(t, backfill+own, ""); status != exitUsage || !strings.Contains(errs, "the network's own series") {
				t.Errorf("%s: status %d and %q", own, status, errs)
			}
		}
		if _, _, errs := invoke(t, backfill+"--measurement arrivals", ""); !strings.Contains(errs, `no id of the sensor list is in tag "id"`) {
			t.Errorf("other ids: %q", errs)
		}
		if out := result(t, backfill+"--bucket archive"); !strings.HasPrefix(out, "wrote 716 measured and 4 estimated points") {
			t.Error(out)
		}
		if got := result(t, evaluate+"-c t.toml"); got != want {
			t.Errorf("the network's own series:\n%s\nwant\n%s", got, want)
		}
		if got := result(t, evaluate+"-c t.toml --measurement t"); got != want {
			t.Errorf("the series as a measurement, whose estimates are no readings:\n%s\nwant\n%s", got, want)
		}
		other := server.Proxy(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Authorization") != "" {
				t.Error("the configuration's token is sent to another server")
			}
			return false
		})
		if status, _, errs := invoke(t, evaluate+"-c t.toml --measurement tagged --influxdb "+other, ""); status != exitFailure || !strings.Contains(errs, "put the token in INFLUX_TOKEN") {
			t.Errorf("another server: status %d and %q", status, errs)
		}
	})
}

func checkMessages(t *testing.T, server *testserver.InfluxDB) {
	odd := []string{"--sensors sensors.csv --measurement", oddMeasurement}
	for _, c := range []struct {
		args []string
		says string
	}{
		{[]string{"--bucket sensor"}, `no bucket "sensor" that the token may read; set --bucket to one of ["sensors" "archive"]`},
		{[]string{""}, `set --measurement to a measurement of bucket "sensors": ["air \"raw\"; it's" "arrivals" "fields" "tagged"]`},
		{[]string{"--measurement Tagged"}, `has no measurement "Tagged"; set --measurement to one of ["air`},
		{[]string{"--measurement tagged --tag site"}, `has no tag "site"; set --tag to one of ["lat" "lon" "station"]`},
		{[]string{"--measurement tagged --field note"}, `has no numeric field "note"; set --field to one of ["tagged"]`},
		{[]string{"--measurement tagged --where floor=1"}, `has no tag "floor"; set --where to one of`},
		{[]string{"--measurement tagged --lat-column north"}, `set --lat-column to one of ["lat" "lon" "station" "note" "tagged"]`},
		{[]string{"--measurement tagged --from 2025-01-01"}, "no reading in field \"tagged\" in that range of time; its first is at 2024-03-01T00:00:00Z"},
		{[]string{"--measurement tagged --from yesterday"}, `--from is "yesterday", not a time`},
		{[]string{"--measurement t --bucket archive"}, "the sensors need positions; give a list with --sensors"},
		{[]string{"--measurement arrivals --sensors sensors.csv"}, `no id of the sensor list is in tag "id" of measurement "arrivals", which has ["=s00"`},
		{slices.Concat(odd, []string{"--tag", oddTag, "--where", "kind=x"}), `tag "kind" has no value "x"; set --where to one of ["o'clock`},
		{slices.Concat(odd, []string{"--tag", oddTag}), "if the rows are of different quantities, choose one with --where"},
		{[]string{"--measurement tagged --token-file " + testserver.Token}, "--token-file must be the path of a file"},
		{[]string{"--measurement tagged --influxdb " + strings.Replace(server.URL, "//", "//"+testserver.Token+"@", 1)}, "must hold no credentials"},
	} {
		for _, command := range []string{"evaluate", "init"} {
			args := slices.Clone(c.args)
			args[0] = command + " --influxdb " + server.URL + " " + args[0]
			if status, out, errs := invokeWords(t, args...); status == 0 || !strings.Contains(errs, c.says) || strings.Contains(out+errs, "secret") {
				t.Errorf("ekmcd %q: status %d and %q, want %q", args, status, out+errs, c.says)
			}
		}
	}
	if files, _ := filepath.Glob("*"); len(files) != 3 {
		t.Errorf("init has failed, and left %q", files)
	}
}

func checkInit(t *testing.T, server *testserver.InfluxDB, want string) {
	at := " --influxdb " + server.URL + " "
	if status, _, errs := invoke(t, "init"+at+"--measurement tagged --name tagged", ""); status != exitFailure || !strings.Contains(errs, "choose another --name, such as tagged_filled") {
		t.Errorf("the measurement's own name: status %d and %q", status, errs)
	}
	status, out, errs := invoke(t, "init"+at+"--measurement tagged --delimiter ; --decimal comma", "")
	if status != 0 || !strings.Contains(errs, `left out ["nowhere"]`) || !strings.Contains(out, "wrote config.toml: 6 sensors, a step of 1h") {
		t.Fatalf("status %d and %q", status, out+errs)
	}
	if text, _ := os.ReadFile("config.toml"); strings.Contains(string(text)+out+errs, "secret") || !strings.Contains(string(text), `token = "${INFLUX_TOKEN}"`) {
		t.Errorf("the token: %s", text)
	}
	if got := result(t, "evaluate --json --methods idw -c config.toml --network tagged_filled"); got != want {
		t.Errorf("the configuration:\n%s\nwant\n%s", got, want)
	}

	// The advice works as a shell reads it, and leaves the measurement as it was.
	source := func() []json.RawMessage { return server.Query(`SELECT * FROM /^air /`) }
	before := source()
	out = result(t, append([]string{"init --add --sensors sensors.csv"}, oddFlags()...)...)
	_, advice, _ := strings.Cut(out, "to fill the past: ekmcd ")
	words, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\n' `+advice).Output()
	if err != nil {
		t.Fatal(err)
	}
	if out := result(t, strings.Split(strings.TrimSpace(string(words)), "\n")...); !strings.HasPrefix(out, "wrote 716 measured and 4 estimated points") {
		t.Errorf("%s: %s", advice, out)
	}
	if len(before) != 2*716 || !reflect.DeepEqual(before, source()) || len(server.Points("t_c")) != 720 {
		t.Error("the points are not where they belong")
	}

	// Times of arrival are on no grid, and these ids would be formulas in a spreadsheet.
	out = result(t, "init"+at+"--measurement arrivals --token-file token --organization city --out arrivals.toml")
	t.Setenv(tokenVariable, "")
	c, err := config.Load("arrivals.toml")
	if err != nil {
		t.Fatal(err)
	}
	n := c.Networks[0]
	if n.Settings.Grid.Step != time.Hour || n.Sensors[0].ID != "=s00" || !strings.Contains(out, "v-sensors.geojson") ||
		c.InfluxDB.Token.Reveal() != testserver.Token || c.InfluxDB.Organization != "city" {
		t.Errorf("%s%+v", out, c)
	}
}
