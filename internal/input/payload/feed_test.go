package payload

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/input/valuetext"
	"ekmcd/internal/sensor"
	"ekmcd/internal/stateformat"
)

var (
	noon   = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	listed = []sensor.Sensor{{ID: "a"}, {ID: "b"}}
)

// A feedCase has a message on each line, stored a minute apart from noon. "subject -> " may come before a message.
// What the messages give is joined by " | ": each reading's value, with its time if that is not the arrival, and then the reasons.
type feedCase struct {
	name     string
	options  Options
	messages string
	want     string
}

// ofA returns a message of sensor a for each value, which may have more keys after it.
func ofA(values ...string) (messages string) {
	for _, v := range values {
		messages += `{"sensor":"a","value":` + v + "}\n"
	}
	return messages
}

var feedCases = []feedCase{
	{"id in the envelope", Options{RecordsPath: "log.rows", SensorPath: "meta.id"},
		`{"log":{"rows":[{"value":1},{"value":2,"meta":{"id":7}}]},"meta":{"id":"a"}}`, "a=1 7=2"},
	{"time in the envelope", Options{RecordsPath: "rows"},
		`[{"time":"2026-01-01T09:00:00Z","rows":[{"sensor":"a","value":1},{"sensor":"b","value":2,"time":"2026-01-01T10:00:00Z"}]},{"rows":[{"sensor":"a","value":3}]}]`,
		"a=1@09:00:00 b=2@10:00:00 a=3"},
	{"no value from the envelope", Options{RecordsPath: "rows"}, `{"sensor":"a","value":1,"rows":[{}]}`, "no_value"},
	{"where in the envelope", Options{RecordsPath: "rows", Where: map[string]string{"type": "t"}},
		`{"sensor":"a","type":"t","rows":[{"value":1},{"value":2,"type":"h"}]}`, "a=1"},
	{"flag in the envelope", Options{RecordsPath: "rows"}, `{"sensor":"a","qc":"bad","rows":[{"value":1},{"value":2,"qc":"ok"}]}`, "a=2 flagged"},
	{"JSON in a string", Options{ValuePath: "body.t", SensorPath: "body.id"},
		`{"body":"{\"id\":\"a\",\"t\":1,\"rh\":nan}"}` + "\n" + `"{\"body\":{\"id\":\"a\",\"t\":2}}"` + "\n" + `{"body":"{\"id\":"}`, "a=1 | a=2 | no_sensor"},
	{"records in a string", Options{RecordsPath: "rows"}, `{"sensor":"a","rows":"[{\"value\":1},{\"value\":2}]"}`, "a=1 a=2"},

	{"quantities in one message", Options{},
		`[{"sensor":"a","param":"x","value":1},{"sensor":"a","param":"y","value":2},{"sensor":"b","param":"x","value":3}]`, "b=3 other_quantity other_quantity"},
	{"quantities across messages", Options{}, ofA(`1,"type":"x"`, `2,"type":"y"`, `3,"type":"x"`), "a=1 | other_quantity | other_quantity"},
	{"quantities at any key", Options{}, ofA(`1,"what":"temperature"`, `2,"what":"humidity"`), "a=1 | other_quantity"},
	{"a named value has no other quantity", Options{ValuePath: "temp"}, `{"sensor":"a","temp":1,"alarm":"co2"}` + "\n" + `{"sensor":"a","temp":2,"alarm":"rh"}`, "a=1 | a=2"},
	{"quantities in objects", Options{}, ofA(`1,"parameter":{"name":"x"}`, `2,"parameter":{"name":"y"}`), "a=1 | other_quantity"},
	{"where picks a quantity", Options{Where: map[string]string{"type": "y"}}, ofA(`1,"type":"x"`, `2,"type":"y"`), " | a=2"},
	{"the network's name picks a quantity", Options{Network: "room-temp"},
		ofA(`50,"type":"Humidity"`, `20,"type":"air_temperature"`, `51,"type":"rh"`, `21,"type":"air_temperature"`), "other_quantity | a=20 | other_quantity | a=21"},
	{"a type of device", Options{Network: "temperature"}, ofA(`20,"type":"co2","parameter":"temp"`), "a=20"},
	{"a type of message", Options{}, ofA(`1,"type":"periodic"`, `2,"type":"alarm"`), "a=1 | a=2"},
	{"an ignored key", Options{IgnoreKeys: []string{"channel", "qc"}}, ofA(`1,"channel":"A"`, `2,"channel":"B","qc":"bad"`), "a=1 | a=2"},
	{"quantities in subjects", Options{Format: Value, SensorToken: 2}, "home.a.t -> 1\nhome.a.h -> 2", "a=1 | other_quantity"},
	{"gateways in subjects", Options{}, "gw1.a -> " + ofA("1") + "gw2.a -> " + ofA("2"), "a=1 | a=2"},
	{"quantities in measurements", Options{Format: Influx}, "t,sensor=a value=1\nh,sensor=a value=2", "a=1 | other_quantity"},
	{"quantities in SenML", Options{Format: SenML, SensorToken: -1}, `up.a -> [{"n":"t","v":1},{"n":"h","v":2}]`, "other_quantity other_quantity"},

	{"units in values", Options{}, ofA(`"20 °C"`, `"70°F"`, `"21 degC"`, `22`, `"23 apples"`), "a=20 | other_unit | a=21 | a=22 | bad_value"},
	{"units in objects", Options{}, ofA(`20,"attributes":{"unit_of_measurement":"°C"}`, `70,"unit":{"symbol":"°F"}`, `21,"battery":{"unit":"%"}`), "a=20 | other_unit | a=21"},
	{"a chosen unit", Options{Values: valuetext.Options{Unit: "°F"}}, ofA(`20,"unit":"C"`, `70,"unit":"F"`), "other_unit | a=70"},
	{"a sensor's unit is corrected", Options{},
		ofA(`"20 °C"`) + `{"sensor":"b","value":"70 °F"}` + "\n" + `{"sensor":"b","value":"21 °C"}`, "a=20 | other_unit | b=21"},
	{"SenML's units", Options{Format: SenML},
		`[{"n":"a","bu":"Cel","v":20},{"n":"b","v":21}]` + "\n" + `[{"n":"a","u":"K","v":293},{"n":"b","u":"Cel","v":22}]`, "a=20 b=21 | b=22 other_unit"},
	{"two units at once", Options{Format: SenML}, `[{"n":"a","u":"Cel","v":20},{"n":"a","u":"%RH","v":50}]`, "other_unit other_unit"},

	{"undeclared codes", Options{Network: "temp"}, ofA("85", "-9999", "30", "85", "-127", "6553.5", "31"),
		"error_code | error_code | a=30 | error_code | error_code | error_code | a=31"},
	{"a code is a thermometer's first reading", Options{Network: "temp"}, ofA("999.9", "6553.5", "20"), "error_code | error_code | a=20"},
	{"codes that are readings", Options{}, ofA("70", "85", "99", "900", "999"), "a=70 | a=85 | a=99 | a=900 | a=999"},
	{"an amount jumps", Options{Rule: sensor.Rule{Kind: imputer.Amount}}, ofA("0", "99", "9999"), "a=0 | a=99 | error_code"},
	{"valid vouches for a code", Options{Rule: sensor.Rule{Valid: sensor.Range{Min: math.Inf(-1), Max: 2000}}}, ofA("1", "999", "-999"), "a=1 | a=999 | error_code"},
	{"declared codes", Options{Missing: []string{"-1"}}, ofA("-1.0", `"-1 °C"`), "no_value | no_value"},

	{"plain flags", Options{}, ofA(`1,"quality":"good"`, `2,"status":"ERROR"`, `3,"valid":false`, `4,"error":false`, `"5*"`), "a=1 | flagged | flagged | a=4 | bad_value"},
	{"faults in words", Options{}, ofA(`1,"status":"sensor_error"`, `2,"status":"no error"`, `3,"error":"CRC mismatch"`, `4,"error":"NoError"`, `5,"error":0.2`),
		"flagged | a=2 | flagged | a=4 | a=5"},
	{"lists of flags", Options{}, ofA(`1,"flags":[]`, `2,"flags":["ok","suspect"]`, `3,"flags":["ok","validated"]`), "a=1 | flagged | a=3"},
	{"unknown flags vary", Options{}, ofA(`1,"qc":1`, `2,"qc":9`, `3,"qc":1`), "a=1 | flagged | a=3"},
	{"an unknown flag among none", Options{}, ofA(`1,"flag":"E"`, `2`, `3,"flag":"E"`), "a=1 | a=2 | flagged"},
	{"a radio's quality", Options{}, ofA(`1,"quality":80,"status":"joined"`, `2,"quality":64,"status":"idle"`), "a=1 | a=2"},
	{"accepted flags", Options{Values: valuetext.Options{AcceptFlags: []string{"1", "E"}}}, ofA(`1,"qc":9`, `2,"qc":1`, `"3 E"`, `"4 X"`), "flagged | a=2 | a=3 | flagged"},
	{"a named flag", Options{Format: Influx, Values: valuetext.Options{FlagColumn: "grade", AcceptFlags: []string{"1"}}},
		"m,sensor=a value=1,grade=1i\nm,sensor=a,grade=2 value=2", "a=1 | flagged"},
	{"detection limits", Options{}, ofA(`"<0.5"`, `"ND"`, `">100"`), "beyond_limit | beyond_limit | beyond_limit"},
	{"half the limit", Options{Values: valuetext.Options{BelowLimit: valuetext.AsHalf}}, ofA(`"<0.5 mg/l"`, `"ND"`), "a=0.25 | beyond_limit"},

	{"early stamps", Options{Early: 2 * time.Second}, ofA(`1,"time":"2026-01-01T10:59:58Z"`), "a=1@11:00:00"},
	{"a time is required", Options{RequireTime: true}, ofA(`1`, `2,"time":null`, `3,"time":"2026-01-01T11:00:00Z"`), "no_time | no_time | a=3@11:00:00"},
	{"a relative time is none", Options{Format: SenML, RequireTime: true}, `[{"n":"a","t":-5,"v":1}]`, "no_time"},
}

// play gives the messages to a feed. With restarts, each goes to a new feed that has what the last one saved.
func play(t *testing.T, o Options, messages string, restarts bool) string {
	t.Helper()
	var results []string
	feed, stored := NewFeed(NewDecoder(o), listed), noon
	for line := range strings.Lines(messages) {
		subject, data, ok := strings.Cut(line, " -> ")
		if !ok {
			subject, data = "in", line
		}
		readings, refusals := feed.Decode(subject, []byte(data), stored)
		var words []string
		for _, r := range readings {
			if math.IsNaN(r.Value) || math.IsInf(r.Value, 0) {
				t.Errorf("not a reading: %v", r)
			}
			word := fmt.Sprint(r.Sensor, "=", r.Value)
			if !r.Time.Equal(stored) {
				word += r.Time.Format("@15:04:05")
			}
			words = append(words, word)
		}
		for _, r := range refusals {
			checkDetail(t, r)
			words = append(words, string(r.Reason))
		}
		results, stored = append(results, strings.Join(words, " ")), stored.Add(time.Minute)
		if restarts {
			feed = restarted(t, feed, o)
		}
	}
	return strings.Join(results, " | ")
}

func restarted(t *testing.T, old *Feed, o Options) *Feed {
	t.Helper()
	var disk bytes.Buffer
	var saved stateformat.FeedsV1
	if err := stateformat.Write(&disk, stateformat.FeedsV1{Feeds: map[string]stateformat.FeedMemoryV1{"": old.Save()}}); err != nil {
		t.Fatal(err)
	}
	if err := stateformat.Read(&disk, &saved); err != nil {
		t.Fatal(err)
	}
	feed := NewFeed(NewDecoder(o), listed)
	feed.Restore(saved.Feeds[""])
	return feed
}

func TestFeeds(t *testing.T) {
	for _, c := range feedCases {
		for _, restarts := range []bool{false, true} {
			if got := play(t, c.options, c.messages, restarts); got != c.want {
				t.Errorf("%s, with restarts %v:\n got %s\nwant %s", c.name, restarts, got, c.want)
			}
		}
	}
}

func TestASecondQuantityIsForgotten(t *testing.T) {
	feed := NewFeed(NewDecoder(Options{}), listed)
	read := func(f *Feed, kind string, after time.Duration) bool {
		readings, _ := f.Decode("in", []byte(ofA(`1,"type":"`+kind+`"`)), noon.Add(after))
		return len(readings) == 1
	}
	if !read(feed, "old", 0) || read(feed, "new", time.Hour) {
		t.Fatal("only the first quantity should be read")
	}
	if !read(restarted(t, feed, Options{Where: map[string]string{"type": "new"}}), "new", 2*time.Hour) {
		t.Error("it is remembered although where has changed")
	}
	if !read(feed, "new", mixedFor+time.Hour) {
		t.Error("it is remembered for too long")
	}
}

func TestAClockInAnotherZoneIsNoticed(t *testing.T) {
	const local = "2006-01-02T15:04:05"
	for _, c := range []struct {
		name, layout string
		apart, lead  time.Duration // between arrivals; of the first time over its arrival
		advance      time.Duration // between times
		want         string
	}{
		{"ahead", local, time.Minute, 2*time.Hour - time.Second, time.Minute, "2h ahead of"},
		{"behind", local, time.Hour, -330 * time.Minute, time.Hour, "330m behind"},
		{"right", local, time.Minute, -time.Second, time.Minute, ""},
		{"with an offset", time.RFC3339, time.Minute, -time.Hour, time.Minute, ""},
		{"only slow", local, time.Minute, -47 * time.Minute, time.Minute, ""},
		{"a backlog", local, time.Second, -20 * time.Hour, time.Hour, ""},
	} {
		feed := NewFeed(NewDecoder(Options{}), listed)
		for i := range 10 {
			stamp := noon.Add(c.lead + time.Duration(i)*c.advance).Format(c.layout)
			feed.Decode("in", []byte(ofA(`1,"time":"`+stamp+`"`)), noon.Add(time.Duration(i)*c.apart))
		}
		if got := feed.WrongZone(); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

// FuzzFeed requires that restarts change nothing.
func FuzzFeed(f *testing.F) {
	for i, c := range feedCases {
		f.Add(uint8(i), c.messages)
	}
	f.Fuzz(func(t *testing.T, n uint8, messages string) {
		o := feedCases[int(n)%len(feedCases)].options
		if calm, restarting := play(t, o, messages, false), play(t, o, messages, true); calm != restarting {
			t.Errorf("%s, but with restarts %s", calm, restarting)
		}
	})
}

func BenchmarkFeed(b *testing.B) {
	for name, message := range map[string]string{
		"plain":    `{"sensor":"a","time":"2026-01-01T00:00:00Z","value":21.4}`,
		"labelled": `{"sensor":"a","time":"2026-01-01T00:00:00Z","value":21.4,"type":"temperature","unit":"C","quality":"good","rssi":-71}`,
	} {
		b.Run(name, func(b *testing.B) {
			feed, data := NewFeed(NewDecoder(Options{Network: "temperature", Subjects: []string{"sensors.temperature.>"}}), listed), []byte(message)
			for b.Loop() {
				feed.Decode("sensors.temperature.a", data, noon)
			}
		})
	}
}
