package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/config"
)

func TestInitWritesAConfigurationThatFitsTheFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"s.csv":      "id;lat;lon\n001;52,5;13,4\n002;52,6;13,5\n",
		`"${x}".csv`: "time;001;002\n01.02.2024 00:10;1,5;-999\n01.02.2024 00:40;mq;2\n01.02.2024 01:10;3;4\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	init := func(more ...string) (int, string) {
		var out strings.Builder
		args := []string{"init", "--sensors", "s.csv", "--readings", `"${x}".csv`, "--missing", "mq,-999", "--time-format", "dmy", "--timezone", "Europe/Berlin", "--keep-last"}
		return execute(t.Context(), append(args, more...), nil, &out, &out), out.String()
	}

	if code, out := init("--name", "no spaces"); code == 0 || !strings.Contains(out, "name") {
		t.Errorf("a bad name: exit %d, %s", code, out)
	}
	if code, out := init("--name", "air"); code != 0 {
		t.Fatalf("exit %d: %s", code, out)
	}
	c, err := config.Load("config.toml")
	if err != nil {
		t.Fatal(err)
	}
	n := c.Networks[0]
	if g := n.Settings.Grid; g.Step != 30*time.Minute || g.Offset != 10*time.Minute || n.Sensors[0].ID != "001" ||
		n.Table.Zone.String() != "Europe/Berlin" || len(n.Table.Missing) != 2 || !n.Table.KeepLast || !n.Receives("sensors.air.in") {
		t.Errorf("network %+v", n)
	}
	if code, out := init(); code == 0 || !strings.Contains(out, "exists") {
		t.Errorf("a second time: exit %d, %s", code, out)
	}
}

// stationRows returns three days of hours of a temperature, rain, a meter and a wind, for the sensors a and b.
func stationRows(format string) string {
	var rows strings.Builder
	for h := range 72 {
		for _, id := range []string{"a", "b"} {
			at := time.Date(2026, 1, 1, h, 0, 0, 0, time.UTC).Format(time.RFC3339)
			fmt.Fprintf(&rows, format, at+","+id, 5+h%7, max(h%10-7, 0), 100+h%60, (340+h%4*10)%360)
		}
	}
	return rows.String()
}

func TestInitWritesANetworkForEachQuantityAndOnlySuggestsKinds(t *testing.T) {
	for name, text := range map[string]string{
		"columns": "time,station,Temp (°C),Rain,Meter,Wind,note,lat\n" + stationRows("%s,%d,%d,%d,%d,ok,52\n"),
		"rows":    "time,station,parameter,value\n" + stationRows("%[1]s,Temp (°C),%[2]d\n%[1]s,Rain,%[3]d\n%[1]s,Meter,%[4]d\n%[1]s,Wind,%[5]d\n"),
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, "s.csv", "id,lat,lon,Altitude\na,52.5,13.4,30\nb,52.6,13.5,900\n", "r.csv", text)
			_, stdout, stderr := invoke(t, "init --sensors s.csv --readings r.csv", "")
			wantAll(t, stdout, `{"sensor":"a","temp":1.5,"rain":1.5,"meter":1.5,"wind":1.5} to sensors.stations.in`)
			wantAll(t, stderr, "[rain].kind: 80% of", `set kind = "counter"`, `set kind = "direction"`, `defaults.attributes: the sensor list's column "Altitude"`)
			if name == "columns" {
				wantAll(t, stderr, `no network was made of the columns ["note" "lat"]`)
			}
			if _, _, checked := invoke(t, "check", ""); !strings.HasSuffix(stderr, checked) || strings.Count(checked, "\n") != 4 {
				t.Errorf("init says\n%s\ncheck says\n%s", stderr, checked)
			}
			c, err := config.Load("config.toml")
			if err != nil {
				t.Fatal(err)
			}
			for i, n := range c.Networks {
				history, _, _ := n.ReadHistory()
				readings := slices.Collect(history.Readings())
				if len(n.Used) != 3 || n.Settings.Kind != imputer.Continuous || n.Table.Attributes != nil || len(readings) != 144 || readings[0].Value != []float64{5, 0, 100, 340}[i] {
					t.Errorf("%s: %+v, %d readings", n.Settings.Name, n.Settings, len(readings))
				}
			}
		})
	}
}

func TestInitAddsANetworkOrChangesNothing(t *testing.T) {
	const wide = "time,a,b\n2026-01-01,1,2\n2026-01-02,3,4\n"
	inFolder(t, "s.csv", threeSensors, "PM2.5.csv", wide, "rain.csv", wide,
		"air.csv", "time,sensor,no2,wd\n2026-01-01,a,1,NW\n2026-01-02,a,2,N\n")
	contents := func() string {
		data, _ := os.ReadFile("config.toml")
		return string(data)
	}
	expect(t, "init --sensors s.csv --readings rain.csv --add", 1, "no such file")
	expect(t, "init --sensors s.csv --readings PM2.5.csv --readings air.csv", 0, "network[wd]: its values are compass points")
	before := contents()
	wantAll(t, before, "[defaults]\nsubjects = [\"sensors.stations.>\"]", `uses = ["pm25", "no2"]`, "# kind = \"direction\"\n")
	expect(t, "init --sensors s.csv --readings rain.csv --add --name no2", exitConfig, "another network has this name")
	if contents() != before {
		t.Errorf("a refusal has changed the file:\n%s", contents())
	}
	expect(t, "init --sensors s.csv --readings rain.csv --add --name rain --kind amount", 0, "added rain to config.toml")
	if !strings.HasPrefix(contents(), before) {
		t.Errorf("what was there has changed:\n%s", contents())
	}
	_, stdout, _ := invoke(t, "decode --subject sensors.stations.in", `{"sensor":"a","rain":2,"pm25":7}`)
	wantAll(t, stdout, `"network":"rain"`, `"network":"pm25"`)
	expect(t, "impute --sensors s.csv --readings air.csv --out - --quantity x --quantity-column wd", 1, `no row has "x" in column "wd"`)
}
