//go:build telegraf

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

// The test runs the telegraf on the PATH, with the output that the manual gives.
func TestReadingsFromTelegrafReachInfluxDB(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/how-to/connect-a-feed.md")
	check(t, err)
	output := string(regexp.MustCompile("\\[\\[outputs\\.nats]][^`]*").Find(manual))
	const (
		lineKeys = `format = "influx"` + "\n" + `where = { measurement = "air" }` + "\n" + `sensor_path = "site"` + "\n" + `value_path = "temp"`
		jsonKeys = `records_path = "metrics"` + "\n" + `where = { name = "air" }` + "\n" + `sensor_path = "tags.site"` + "\n" + `time_path = "timestamp"` + "\n" + `value_path = "fields.temp"`
	)
	for _, c := range []struct {
		format, keys string
		batches      bool
	}{{"influx", lineKeys, false}, {"influx", lineKeys, true}, {"json", jsonKeys, false}, {"json", jsonKeys, true}} {
		t.Run(fmt.Sprintf("%s, batches %v", c.format, c.batches), func(t *testing.T) {
			s := newSite(t)
			s.write("sensors.csv", []byte("id,x,y\na,0,0\nb c,9,9\n"))
			s.write("config.toml", fmt.Appendf([]byte(s.config), "[[network]]\nname = 'air'\nsubjects = ['telegraf']\nsensors = 'sensors.csv'\nstep = '1h'\n%s\n", c.keys))
			s.start()

			start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
			var lines []byte
			for hour := range 6 {
				at := start.Add(time.Duration(hour) * time.Hour).UnixNano()
				lines = fmt.Appendf(lines, "air,site=a temp=%d.5,note=\"ok\" %d\nair,site=b\\ c temp=%di %d\ncpu,site=a temp=99 %d\n", hour, at, hour, at, at)
			}
			s.write("lines.txt", lines)
			s.write("telegraf.conf", fmt.Appendf(nil, "[[inputs.file]]\nfiles = ['lines.txt']\ndata_format = 'influx'\n%suse_batch_format = %v\n",
				strings.NewReplacer("nats://127.0.0.1:4222", s.nats.URL, `data_format = "influx"`, fmt.Sprintf("data_format = %q", c.format)).Replace(output), c.batches))
			telegraf := exec.CommandContext(t.Context(), "telegraf", "--config", "telegraf.conf", "--once")
			telegraf.Dir, telegraf.Stderr = s.dir, t.Output()
			check(t, telegraf.Run())

			for hour := range 4 { // the last two stay open
				for id, want := range map[string]float64{"a": float64(hour) + 0.5, "b c": float64(hour)} {
					s.await("the reading is stored", id, start.Add(time.Duration(hour)*time.Hour), func(p storage.Point) bool { return !p.Imputed && p.Value == want })
				}
			}
			if _, metrics := testserver.Get(t, "http://"+s.http+"/metrics"); regexp.MustCompile(`(?m)^ekmcd_\w*refused\S* [1-9]`).MatchString(metrics) {
				t.Errorf("something was refused:\n%s", metrics)
			}
		})
	}
}
