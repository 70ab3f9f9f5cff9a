package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/dev/testserver"
	"ekmcd/storage"
)

// pointLines returns the lines of sensor a of the network t, an hour apart, as the release wrote them.
// A cell is a reading, "value lower upper" of an estimate, "?" and a suspect reading, or empty for a step without a point.
func pointLines(t *testing.T, start string, cells ...string) string {
	first, err := time.Parse(time.RFC3339, start)
	if err != nil {
		t.Fatal(err)
	}
	var lines strings.Builder
	for i, cell := range cells {
		v, method := strings.Fields(strings.TrimPrefix(cell, "?")), "ekmc"
		if len(v) == 0 {
			continue
		}
		if len(v) == 1 {
			v, method = []string{v[0], v[0], v[0]}, "measured"
		}
		fmt.Fprintf(&lines, "t,sensor=a value=%s,lower=%s,upper=%s,imputed=%t,method=%q,suspect=%t,expected=%[1]s %[7]d\n",
			v[0], v[1], v[2], method == "ekmc", method, cell[0] == '?', first.Add(time.Duration(i)*time.Hour).UnixNano())
	}
	return lines.String()
}

func hours(n int, cell string) string { return strings.Repeat(cell+",", n) }

func TestExportRows(t *testing.T) {
	const (
		newYear = "2025-01-01T00:00:00Z"
		oneDay  = "--from 2025-01-01 --to 2025-01-02 --per day"
		ofADay  = ",24,2025-01-01T00:00:00Z,2025-01-02T00:00:00Z\n"
		berlin  = "timezone = 'Europe/Berlin'"
		counter = "kind = 'counter'"
		vane    = "kind = 'direction'"
	)
	for name, c := range map[string]struct{ keys, start, cells, args, want string }{
		"steps": {berlin, newYear, "8.633333333333333,,9.12345 8.6111 9.7222,?123456789.5", "--from 2025-01-01T01:00 --to 2025-01-01T05:00", "" +
			"2025-01-01T01:00:00+01:00,a,8.63333,8.63333,8.63333,1,measured,false,false,\n" +
			"2025-01-01T02:00:00+01:00,a,,,,0,missing,,,\n" +
			"2025-01-01T03:00:00+01:00,a,9.1,8.6,9.8,0,ekmc,false,false,\n" +
			"2025-01-01T04:00:00+01:00,a,123456789.5,123456789.5,123456789.5,1,measured,false,true,\n"},
		"a day of 23 hours, and one without points": {berlin, "2025-03-29T22:00:00Z", "9," + hours(23, "1"), "--from 2025-03-30 --to 2025-04-01 --per day --stats sum", "" +
			"2025-03-30,a,23,23,23,1,0,0,0,0,23,2025-03-30T00:00:00+01:00,2025-03-31T00:00:00+02:00\n" +
			"2025-03-31,a,,,,0,0,1,0,0,24,2025-03-31T00:00:00+02:00,2025-04-01T00:00:00+02:00\n"},
		"a day of 25 hours": {berlin, "2025-10-25T22:00:00Z", hours(30, "1"), "--from 2025-10-26 --to 2025-10-27 --per day --stats sum",
			"2025-10-26,a,25,25,25,1,0,0,0,0,25,2025-10-26T00:00:00+02:00,2025-10-27T00:00:00+01:00\n"},
		"a day without a midnight": {"timezone = 'America/Santiago'", "2025-09-06T04:00:00Z", hours(60, "1"), "--from 2025-09-06 --to 2025-09-08 --per day --stats sum", "" +
			"2025-09-06,a,24,24,24,1,0,0,0,0,24,2025-09-06T00:00:00-04:00,2025-09-07T01:00:00-03:00\n" +
			"2025-09-07,a,23,23,23,1,0,0,0,0,23,2025-09-07T01:00:00-03:00,2025-09-08T00:00:00-03:00\n"},
		"a range that begins with such a day": {"timezone = 'America/Santiago'", "2025-09-06T04:00:00Z", hours(60, "1"), "--from 2025-09-07 --to 2025-09-08 --per day --stats sum",
			"2025-09-07,a,23,23,23,1,0,0,0,0,23,2025-09-07T01:00:00-03:00,2025-09-08T00:00:00-03:00\n"},
		"a part of a month": {"", newYear, hours(500, "2"), "--from 2025-01 --to 2025-01-08T18:00 --per month --stats mean",
			"2025-01,a,2,2,2,0.25,0,0.75,0,0,744,2025-01-01T00:00:00Z,2025-01-08T18:00:00Z\n"},
		"a leap year": {"", "2024-12-31T21:00:00Z", "0.1,0.2,-0.3,7", "--from 2024 --to 2025 --per year --stats sum,min",
			"2024,a,0,0,0,-0.3,-0.3,-0.3,0.0003,0,0.9997,0,0,8784,2024-01-01T00:00:00Z,2025-01-01T00:00:00Z\n"},
		// The bounds of the sum are √(2 + 2·0.48) = 1.72 and twice that from it. Those of the maximum pass the highest reading.
		"one gap": {"", newYear, "5 4 7,5 4 7,?6," + hours(21, "4"), oneDay + " --stats sum,max",
			"2025-01-01,a,100,98.2,103.5,6,6,7,0.9167,0.0833,0,0,0.0417" + ofADay},
		// Here they are √(2 + 2·0.03) = 1.44 from it.
		"two gaps": {"", newYear, "5 4 6,6,5 4 6," + hours(21, "4"), oneDay + " --stats sum --decimal-comma",
			"2025-01-01;a;100;98,5;101,5;0,9167;0,0833;0;0;0" + strings.ReplaceAll(ofADay, ",", ";")},
		"a day that may have been dry": {"kind = 'amount'", newYear, hours(24, "0.01 0 0.01"), oneDay,
			"2025-01-01,a,0.24,0,0.24,0.01,0,0.01,0,1,0,0,0" + ofADay},
		"rounding keeps a measured maximum inside": {"", newYear, "19.16,18 17 21", oneDay + " --stats max",
			"2025-01-01,a,19.2,19.1,21,0.0417,0.0417,0.9167,0,0" + ofADay},
		"directions": {vane, newYear, hours(12, "350,10"), oneDay, "2025-01-01,a,0,0,0,1,0,0,0,0" + ofADay},
		// The estimate turns the mean of two by half its error.
		"an arc across north":        {vane, newYear, "2,2 342 32", oneDay, "2025-01-01,a,2,352,17,0.0417,0.0417,0.9167,0,0" + ofADay},
		"directions that cancel out": {vane, newYear, hours(12, "90,270"), oneDay, "2025-01-01,a,,,,1,0,0,0,0" + ofADay},
		"any direction":              {vane, newYear, "359.9 0 360", oneDay, "2025-01-01,a,0,0,360,0,0.0417,0.9583,0,0" + ofADay},
		"a gain is exact across a gap between readings": {counter, "2024-12-31T23:00:00Z", "1234560.1,1234590 1234561 1234599,," + hours(22, "1234567.8"), oneDay,
			"2025-01-01,a,7.7,7.7,7.7,0.9167,0.0417,0.0417,0,0" + ofADay},
		"a gain that ends in an estimate": {counter, "2024-12-31T23:00:00Z", hours(24, "100") + "110 107 114", oneDay,
			"2025-01-01,a,10,7,14,0.9583,0.0417,0,0,0" + ofADay},
		"a reset":      {counter, "2024-12-31T23:00:00Z", "100,105,1," + hours(22, "3"), oneDay, "2025-01-01,a,7,7,7,0.9583,0,0.0417,0,0" + ofADay},
		"a false zero": {counter, "2024-12-31T23:00:00Z", "100,0,101," + hours(22, "103"), oneDay, "2025-01-01,a,2,2,2,0.9167,0,0.0833,0,0" + ofADay},
		"false zeros for hours": {counter, "2024-12-31T23:00:00Z", "5000,5002," + hours(10, "0") + "5030," + hours(12, "5033"), oneDay,
			"2025-01-01,a,5,5,5,0.9167,0,0.0833,0,0" + ofADay},
		"false zeros since before the range": {counter, "2024-12-31T12:00:00Z", "100," + hours(12, "0") + "?130," + hours(22, "133"), oneDay,
			"2025-01-01,a,3,3,3,0.9583,0,0.0417,0,0.0417" + ofADay},
		"rain after a daily reset": {counter, "2024-12-31T22:00:00Z", "5,0,0,0,7," + hours(21, "8"), oneDay, "2025-01-01,a,8,8,8,1,0,0,0,0" + ofADay},
		"a false spike":            {counter, "2024-12-31T23:00:00Z", "100,?9999,101," + hours(22, "103"), oneDay, "2025-01-01,a,3,3,3,1,0,0,0,0.0417" + ofADay},
		"no gain is taken from the day before": {counter, "2024-12-31T22:00:00Z", "50,,100," + hours(23, "103"), oneDay,
			"2025-01-01,a,3,3,3,0.9583,0,0.0417,0,0" + ofADay},
		"a counter's steps": {counter, newYear, "100,102.5", "--from 2025-01-01 --to 2025-01-01T02:00", "" +
			"2025-01-01T00:00:00Z,a,100,100,100,1,measured,false,false,,,,\n" +
			"2025-01-01T01:00:00Z,a,102.5,102.5,102.5,1,measured,false,false,,2.5,2.5,2.5\n"},
	} {
		t.Run(name, func(t *testing.T) {
			inFolder(t, "sensors.csv", threeSensors, "config.toml", oneNetwork+c.keys, "p.lp", pointLines(t, c.start, strings.Split(c.cells, ",")...))
			status, out, errs := invoke(t, "export --points p.lp --sensor a "+c.args, "")
			header, rows, _ := strings.Cut(out, "\n")
			if diff := cmp.Diff(c.want, rows); status != 0 || diff != "" {
				t.Errorf("status %d, %s%s\n(-want +got)\n%s", status, errs, header, diff)
			}
		})
	}
}

func TestExportCountsADayOfUTCAsTheSameDateInTheWest(t *testing.T) {
	network := strings.Replace(oneNetwork, "'1h'", "'24h'", 1) + "timezone = 'America/New_York'"
	inFolder(t, "sensors.csv", threeSensors, "config.toml", network, "p.lp", pointLines(t, "2025-02-01T00:00:00Z", "3"))
	_, out, errs := invoke(t, "export --points p.lp --sensor a --from 2025-02 --to 2025-03 --per month", "")
	if !strings.Contains(out, "\n2025-02,a,3,") {
		t.Error(out, errs)
	}
}

func TestExportLeavesOutEstimatesFromOutsideALife(t *testing.T) {
	list := "id,lat,lon,installed,retired\na,52.5,13.4,2025-01-01 01:00,2025-01-01 03:00\nb,52.6,13.4,,\n"
	inFolder(t, "sensors.csv", list, "config.toml", oneNetwork, "p.lp", pointLines(t, "2025-01-01T00:00:00Z", "100 90 110", "1", "2 2 2", "100 90 110", "4"))
	_, out, errs := invoke(t, "export --points p.lp --sensor a --from 2025-01-01 --to 2025-01-02 --per day --stats sum", "")
	if !strings.Contains(out, "\n2025-01-01,a,7,7,7,0.0833,0.0417,0.875,") || !strings.Contains(errs, "2 estimates are left out") {
		t.Error(out, errs)
	}
}

func TestExportWarnsOfExclusionsThatAreNotApplied(t *testing.T) {
	lines := pointLines(t, "2025-01-01T00:00:00Z", "1", "2", "3") + strings.Replace(pointLines(t, "2025-01-01T03:00:00Z", "4 3 5"), " value", " excluded=true,value", 1)
	for rows, want := range map[string]string{
		"a,2025-01-01 03:00,\n": "",
		"a,2025-01-01 01:00,\n": "warning: 2 points do not agree with",
		"":                      "warning: 1 points do not agree with",
	} {
		inFolder(t, "sensors.csv", threeSensors, "config.toml", oneNetwork+"exclusions = 'x.csv'", "x.csv", "sensor,from,to\n"+rows, "p.lp", lines)
		_, _, errs := invoke(t, "export --points p.lp --sensor a --from 2025-01-01 --to 2025-01-01T04:00", "")
		if !strings.HasPrefix(errs, want) || want == "" && errs != "" {
			t.Errorf("%q: %q, want %q", rows, errs, want)
		}
	}
}

func TestExportGivesNoCountOfZeroForAReading(t *testing.T) {
	line := strings.Replace(pointLines(t, "2025-01-01T00:00:00Z", "1"), " value", " count=0i,value", 1)
	inFolder(t, "sensors.csv", threeSensors, "config.toml", oneNetwork, "p.lp", line)
	_, out, errs := invoke(t, "export --points p.lp --sensor a --from 2025-01-01 --to 2025-01-01T01:00", "")
	if !strings.HasSuffix(out, ",measured,false,false,\n") {
		t.Error(out, errs)
	}
}

func TestExportKeepsIDsAsText(t *testing.T) {
	list := "id,lat,lon\n"
	ids := []string{"007", "1E5", "=cmd", "-5", "@x", "3-4", "MAR1", "true", "market 1", "Köln"}
	for i, id := range ids {
		list += fmt.Sprintf("%s,52.5%d,13.4\n", id, i)
	}
	inFolder(t, "sensors.csv", list, "config.toml", oneNetwork, "p.lp", "")
	for flag, want := range map[string]string{
		"":        "\ufefftime|'007|'1E5|'=cmd|'-5|'@x|'3-4|'MAR1|'true|market 1|Köln",
		"--plain": "time|" + strings.Join(ids, "|"),
	} {
		_, out, errs := invoke(t, "export --points p.lp --from 2025-01-01 --to 2025-01-01T01:00 "+flag, "")
		got, _, _ := strings.Cut(out, ",")
		for _, row := range strings.Split(strings.TrimSpace(out), "\n")[1:] {
			got += "|" + strings.Split(row, ",")[1]
		}
		if got != want {
			t.Errorf("%s: %q, want %q; %s", flag, got, want, errs)
		}
	}
}

func TestExportSaysWhatIsWrong(t *testing.T) {
	lines := pointLines(t, "2025-01-01T00:00:00Z", "1", "2")
	inFolder(t, "sensors.csv", threeSensors, "config.toml", oneNetwork, "p.lp", lines, "kept.csv", "kept",
		"vane.toml", oneNetwork+"kind = 'direction'", "weekly.toml", strings.Replace(oneNetwork, "'1h'", "'168h'", 1),
		"fast.toml", strings.Replace(oneNetwork, "'1h'", "'1s'", 1),
		"between.lp", pointLines(t, "2025-01-01T00:10:00Z", "1"), "gone.lp", strings.ReplaceAll(lines, "sensor=a", "sensor=gone"))
	for _, c := range []struct {
		args   string
		status int
		says   string
	}{
		{"--points p.lp", 0, "3 of 3 rows have missing steps"},
		{"--points p.lp --to 2200 --per year", 0, "\n2025,a,1.5,"},
		{"--points p.lp --sensor b", 0, "no point of these sensors"},
		{"--points gone.lp", 0, `not listed have points, such as ["gone"]`},
		{"--points gone.lp --sensor gone", 0, "2025-01,gone,1.5,"},
		{"--points p.lp --sensor z --out kept.csv", exitFailure, `sensor "z" is not in the sensor list`},
		{"--points between.lp --out kept.csv", exitFailure, "none of the network's steps starts"},
		{"--points sensors.csv", exitFailure, "sensors.csv:1: not line protocol"},
		{"", exitFailure, "points.lp: no such file"},
		{"--points p.lp --out p.lp", exitFailure, "also an input"},
		{"--points p.lp --out sensors.csv", exitFailure, "also an input"},
		{"--per week", exitUsage, "not one of [step day month year]"},
		{"--per step --stats sum", exitUsage, "--stats needs --per"},
		{"-c vane.toml --stats max", exitUsage, "direction has only [mean]"},
		{"-c weekly.toml --per day", exitUsage, "longer than a day"},
		{"-c fast.toml --from 1925", exitUsage, "choose a shorter range"},
		{"--to 2025-01-01T00:10", exitUsage, "too short"},
		{"--from 2025-03", exitUsage, "is not before"},
		{"--from 2199 --to 2200", exitUsage, "is not before --to now"},
		{"--from=", exitUsage, "--from is empty"},
		{"--from 1.1.2025", exitUsage, "not a time"},
	} {
		status, out, errs := invoke(t, "export --from 2025-01 --to 2025-02 --per month "+c.args, "")
		if status != c.status || !strings.Contains(out+errs, c.says) {
			t.Errorf("%s: status %d and %q, want %d and %q", c.args, status, out+errs, c.status, c.says)
		}
	}
	if kept, _ := os.ReadFile("kept.csv"); string(kept) != "kept" {
		t.Errorf("a failed export has left %q", kept)
	}
}

func TestExportGivesTheSameFromInfluxDBAndFromAFile(t *testing.T) {
	server := testserver.StartInfluxDB(t)
	influx := fmt.Sprintf("[influxdb]\nurl = %q\nbucket = %q\ntoken = %q\n", server.URL, testserver.Bucket, testserver.Token)
	inFolder(t, "sensors.csv", threeSensors, "config.toml", "state_dir = '.'\n"+oneNetwork, "influx.toml", influx+oneNetwork)
	db, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: server.URL, Token: testserver.Token, Bucket: testserver.Bucket})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()

	point := func(id string, hour int, v, half, share float64) storage.Point {
		return storage.Point{
			Measurement: "t", Sensor: id, Time: time.Date(2025, 1, 1, hour, 0, 0, 0, time.UTC), Value: v, Lower: v - half, Upper: v + half,
			Imputed: share > 0, Method: "m", EstimatedShare: share, Count: int(4 * (1 - share)), Excluded: id == "b" && hour == 0,
		}
	}
	var live []storage.Point
	for hour := range 24 {
		live = append(live, point("a", hour, 9, 1, 1), point("b", hour, 2, 0, 0))
	}
	live[1] = point("b", 0, 2, 2.4, 1)
	revised := []storage.Point{point("a", 23, 3, 1.2, 0.5)}
	for hour := range 23 {
		revised = append(revised, point("a", hour, 3, 0, 0))
	}
	for _, points := range [][]storage.Point{live, revised} {
		errInflux, errFile := db.Write(t.Context(), points), (&storage.File{Path: "points.lp"}).Write(t.Context(), points)
		if errInflux != nil || errFile != nil {
			t.Fatal(errInflux, errFile)
		}
	}

	const rest = ",24,2025-01-01T00:00:00Z,2025-01-02T00:00:00Z\n"
	for args, want := range map[string]string{
		"--from 2025-01-01 --per day --stats mean": "day,sensor,mean,mean_lower,mean_upper,measured,estimated,missing,excluded,suspect,steps,from,to\n" +
			"2025-01-01,a,3,2.95,3.05,0.9792,0.0208,0,0,0" + rest + "2025-01-01,b,2,1.9,2.1,0.9583,0.0417,0,0.0417,0" + rest + "2025-01-01,c,,,,0,0,1,0,0" + rest,
		"--from 2025-01-01T23:00 --sensor a": "time,sensor,value,lower,upper,measured,method,excluded,suspect,count\n2025-01-01T23:00:00Z,a,3,1.8,4.2,0.5,m,false,false,2\n",
	} {
		for _, config := range []string{"config.toml", "influx.toml"} {
			_, out, errs := invoke(t, "export --to 2025-01-02 -c "+config+" "+args, "")
			if diff := cmp.Diff(want, out); diff != "" {
				t.Errorf("%s: %s(-want +got)\n%s", config, errs, diff)
			}
		}
	}

	server.Kill()
	status, out, errs := invoke(t, "export --from 2025 --to 2026 -c influx.toml", "")
	if status != exitFailure || out != "" || !strings.Contains(errs, "InfluxDB does not answer") {
		t.Errorf("without a server: status %d, %q, %q", status, out, errs)
	}
}
