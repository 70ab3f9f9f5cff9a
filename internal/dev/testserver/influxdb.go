package testserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ekmcd/storage"
)

// What every test InfluxDB starts with.
const (
	Bucket = "sensors"
	Token  = "admin:secret"
)

const influxConfig = `
reporting-disabled = true
bind-address = %q
[meta]
dir = "meta"
[data]
dir = "data"
wal-dir = "wal"
query-log-enabled = false
[monitor]
store-enabled = false
[http]
bind-address = %q
auth-enabled = true
log-enabled = false
%s
`

// InfluxDB is an influxd process.
type InfluxDB struct {
	URL string

	t       T
	dir     string
	process *exec.Cmd
}

// StartInfluxDB starts a server that has Bucket and asks for Token. Settings are more lines of its [http] section.
func StartInfluxDB(t T, settings ...string) *InfluxDB {
	t.Helper()
	address := FreeAddress(t)
	db := &InfluxDB{URL: "http://" + address, t: t, dir: t.TempDir()}
	config := fmt.Sprintf(influxConfig, "127.0.0.1:0", address, strings.Join(settings, "\n"))
	must(t, os.WriteFile(filepath.Join(db.dir, "influxdb.conf"), []byte(config), 0o600))
	db.Start()
	t.Cleanup(db.Kill)
	db.Query("CREATE USER admin WITH PASSWORD 'secret' WITH ALL PRIVILEGES")
	db.Query("CREATE DATABASE " + Bucket)
	return db
}

// Start starts the server again after Kill, with the same address and data.
func (db *InfluxDB) Start() {
	db.t.Helper()
	binary, err := Influxd()
	must(db.t, err)
	db.process = exec.CommandContext(db.t.Context(), binary, "run", "-config", "influxdb.conf")
	db.process.Dir = db.dir
	must(db.t, db.process.Start())
	Eventually(db.t, "InfluxDB answers", func() bool {
		status, _ := Get(db.t, db.URL+"/ping")
		return status == http.StatusNoContent
	})
}

// Command returns the running process, for a benchmark to watch.
func (db *InfluxDB) Command() *exec.Cmd { return db.process }

// Kill ends the server without warning.
func (db *InfluxDB) Kill() {
	_ = db.process.Process.Kill() // it may have ended already
	_ = db.process.Wait()
}

// Query runs one InfluxQL statement in Bucket, and returns the rows as JSON arrays.
func (db *InfluxDB) Query(q string) []json.RawMessage {
	db.t.Helper()
	params := url.Values{"q": {q}, "db": {Bucket}}
	request, err := http.NewRequestWithContext(db.t.Context(), http.MethodPost, db.URL+"/query?"+params.Encode(), nil)
	must(db.t, err)
	request.Header.Set("Authorization", "Token "+Token)
	response, err := http.DefaultClient.Do(request)
	must(db.t, err)
	defer response.Body.Close()

	var answer struct {
		Error   string
		Results [1]struct {
			Error  string
			Series [1]struct{ Values []json.RawMessage }
		}
	}
	must(db.t, json.NewDecoder(response.Body).Decode(&answer))
	if problem := answer.Error + answer.Results[0].Error; problem != "" {
		db.t.Fatalf("%s: %s", q, problem)
	}
	return answer.Results[0].Series[0].Values
}

// Write stores lines of line protocol in a database.
func (db *InfluxDB) Write(database, lines string) {
	db.t.Helper()
	request, err := http.NewRequestWithContext(db.t.Context(), http.MethodPost, db.URL+"/write?db="+url.QueryEscape(database), strings.NewReader(lines))
	must(db.t, err)
	request.Header.Set("Authorization", "Token "+Token)
	response, err := http.DefaultClient.Do(request)
	must(db.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		db.t.Fatalf("writing lines: %s: %s", response.Status, response.Header.Get("X-Influxdb-Error"))
	}
}

// Points returns all of a measurement, by time and then by sensor.
func (db *InfluxDB) Points(measurement string) []storage.Point {
	db.t.Helper()
	var points []storage.Point
	for _, row := range db.Query(fmt.Sprintf("SELECT sensor, value, lower, upper, imputed, method, suspect, expected FROM %q", measurement)) {
		p := storage.Point{Measurement: measurement}
		must(db.t, json.Unmarshal(row, &[]any{&p.Time, &p.Sensor, &p.Value, &p.Lower, &p.Upper, &p.Imputed, &p.Method, &p.Suspect, &p.Expected}))
		points = append(points, p)
	}
	slices.SortFunc(points, func(p, q storage.Point) int {
		return cmp.Or(p.Time.Compare(q.Time), cmp.Compare(p.Sensor, q.Sensor))
	})
	return points
}
