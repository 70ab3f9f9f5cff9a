package table

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	twoHours = "01-31T23:00 a=1, 02-01T00:00 a=2"
	twoDays  = "02-28T00:00 a=1, 02-29T00:00 a=2"
	spring   = "03-09T06:00 a=1, 03-09T07:00 a=2"
)

// timeExamples want either their readings, or the parts of an error. A | ends a line.
var timeExamples = []example{
	{"clock column", "", "Site,Date,Time GMT,Value|a,2026-01-31,23:00,1|a,2026-02-01,00:00,2", twoHours},
	{"local and GMT", "", "Site,Date Local,Time Local,Date GMT,Time GMT,Value|a,2026-01-31,18:00,2026-01-31,23:00,1|a,2026-01-31,19:00,2026-02-01,00:00,2", twoHours},
	{"clock without a usual name", "", "Date,Taken,a|2026-01-31,22:00,|2026-01-31,23:00,1|2026-02-01,00:00,2", twoHours},
	{"clock as a number", "", "Data;Hora UTC;a|2026/01/31;2300 UTC;1|2026/02/01;0000 UTC;2", twoHours},
	{"time of the day's maximum", "", "Site,Date,Value,Peak|a,2024-02-28,1,14:10|a,2024-02-29,2,15:20", twoDays},
	{"AM and PM apart", "", "site,date,time,half,value|a,2026-01-31,11:00,PM,1|a,2026-02-01,12:00,AM,2", twoHours},
	{"PM as a quantity", "", "site,time,parameter,value|a,2026-01-31 05:00,PM,1", "01-31T05:00 a=1"},
	{"four columns", "", "year,month,day,hour,a|2026,1,31,23,1|2026,2,1,0,2", twoHours},
	{"hours 1 to 24", "", "DIA;MES;ANO;HORA;a|31;1;2026;23;1|31;1;2026;24;2", twoHours},
	{"MM and mm", "", "YY,MM,DD,hh,mm,a|2026,01,31,23,50,1", "01-31T23:50 a=1"},
	{"parts by place", "--time-column 1,2,3,4", "p,q,r,s,a|2026,1,31,23,1|2026,2,1,0,2", twoHours},
	{"parts by label", "--time-column doy=p,year=q,hour=r", "p,q,r,a|31,2026,23,1|32,2026,0,2", twoHours},
	{"day of the year", "", "year,yday,a|2024.0,59.0,1|2024.0,60.0,2", twoDays},
	{"day of the year and hhmm", "", "site,Year,Day of Year,HHMM,value|a,2026,31,2300,1|a,2026,32,0,2", twoHours},
	{"ordinal date", "", "date,a|2024-059,1|2024-060,2", twoDays},
	{"no day 366", "", "year,doy,a|2025,365,1|2025,366,2", "f.csv:3:…day 366"},
	{"year alone", "", "year,n,a|2024,59,1", "only a year…--time-column"},

	{"not first", "", "station,observed_at,value|a,2026-01-31T23:00Z,1|a,2026-02-01T00:00Z,2", twoHours},
	{"last, wide", "", "a,seen|1,2026-01-31T23:00Z|2,2026-02-01T00:00Z", twoHours},
	{"two times", "", "station,sent,received,value|a,2026-01-31T23:00Z,2026-01-31T23:02Z,1", `"sent" and "received"…--time-column`},
	{"two languages", "", "Estación/Station,Fecha/Date,Valor/Value,Nota/Note|a,2024-02-28,1,|a,2024-02-29,2,", twoDays},

	{"interval", "", "MTU,a|31.01.2026 23:00 - 01.02.2026 00:00,1|01.02.2026 00:00 - 01.02.2026 01:00,2", twoHours},
	{"ISO interval", "", "period,a|2026-01-31T23:00Z/PT1H,1|2026-02-01T00:00Z/2026-02-01T01:00Z,2", twoHours},
	{"range of hours", "", "date,hour,a|2026-01-31,23:00-24:00,1|2026-02-01,00:00-01:00,2", twoHours},
	{"an offset is no range", "", "time,a|2026-01-31 18:00-05:00,1|2026-01-31 19:00-05:00,2", twoHours},
	{"start and end as numbers", "", "TIMESTAMP_START,TIMESTAMP_END,a|202601312300,202602010000,1|202602010000,202602010100,2", twoHours},
	{"half hours as fractions", "", "Year,DoY,Hour,a|2026,31,23.5,1|2026,32,0,2", "01-31T23:30 a=1, 02-01T00:00 a=2"},
	{"end and start", "", "End,Start,a|2026-02-01 00:00,2026-01-31 23:00,1|2026-02-01 01:00,2026-02-01 00:00,2", twoHours},

	{"offsets", "", "site,time,utc_offset,value|a,2025-03-09 01:00,-05:00,1|a,2025-03-09 03:00,-04:00,2", spring},
	{"offsets in minutes", "", "time,utc_offset_min,a|2025-03-09 01:00,-300,1|2025-03-09 03:00,-240,2", spring},
	{"offsets in seconds", "", "time,gmtoffset,a|2025-03-09 01:00,-18000,1|2025-03-09 03:00,-14400,2", spring},
	{"zones by their cells", "", "time,clock,a|2025-03-09 01:00,EST,1|2025-03-09 03:00,-0400,2", spring},
	{"zones in the times", "", "time,a|2025-03-09 01:00 EST,1|2025-03-09 03:00 EDT,2", spring},
	{"zone in the header", "", "Date,Time (EST),a|2025-03-09,01:00,1|2025-03-09,02:00,2", spring},
	{"perhaps offsets", "", "site,time,offset,value|a,2025-03-09 01:00,-5,1", `"offset"…--zone-column…--timezone`},
	{"offsets, said so", "--zone-column offset", "time,offset,a|2025-03-09 01:00,-5,1|2025-03-09 03:00,-4,2", spring},
	{"ambiguous zone", "", "time,tz,a|2025-03-09 00:00,CST,1", `"CST" in column "tz"…--timezone`},
	{"ambiguous zone, said which", "--timezone America/Chicago", "time,tz,a|2025-03-09 00:00,CST,1|2025-03-09 01:00,CST,2", spring},
	{"zones disagree", "--timezone Europe/Berlin", "time,tz,a|2025-03-09 01:00,EST,1", "disagrees…--zone-column"},
	{"a wet road is no zone", "", "site,time,road,value|a,2026-01-31 23:00,DRY,1|a,2026-02-01 00:00,WET,2", twoHours},
	{"a district is no zone", "", "site,time,zone,value|a,2026-01-31 23:00,3,1|a,2026-02-01 00:00,3,2", twoHours},

	{"order flips", "", "time,a|12/03/2025,1|13/03/2025,2|03/14/2025,3", "f.csv:4:…--time-format…swapped-dates"},
	{"dots, month first", "", "time,a|03.04.2025 18:00,1|03.05.2025 00:00,2|03.05.2025 06:00,2", "f.csv:3: time leaps…--time-format"},
	{"dots, month first, daily", "", "time,a|03.04.2025,1|03.05.2025,2|03.06.2025,2", "f.csv:3: time leaps…--time-format"},
	{"dots, said so", "--time-format mdy", "time,a|02.28.2024,1|02.29.2024,2", twoDays},
	{"12 hours from 0", "", "time,a|2025-08-30 10:00,1|2025-08-30 11:00,1|2025-08-30 00:00,2|2025-08-30 01:00,3", "f.csv:4:…12-hour"},
	{"half of the day unknown", "--repair-times 12-hour", "time,a|2025-08-20 03:00,1|2025-08-30 11:00,1|2025-08-30 01:00,2", "f.csv:2:…AM or PM"},
	{"the hour after midnight", "--repair-times midnight", "time,a|2026-01-31 23:30,1|2026-01-31 00:00,2|2026-01-31 00:30,3|2026-02-01 01:00,4",
		"01-31T23:30 a=1, 02-01T00:00 a=2, 02-01T00:30 a=3, 02-01T01:00 a=4"},
	{"no repair", "--repair-times none", "time,a|2026-01-31 22:00,3|2026-01-31 23:00,1|2026-01-31 00:00,2", "01-31T00:00 a=2, 01-31T22:00 a=3, 01-31T23:00 a=1"},

	{"just early", "", "time,a|2026-01-31T22:00:00Z,|2026-01-31T22:59:59Z,1|2026-01-31T23:59:58Z,2", twoHours},
	{"just early, as the clocks change", "--timezone Europe/Berlin", "time,a|2025-03-28 23:59:59,1|2025-03-30 00:00:00,2|2025-03-30 23:59:58,3",
		"03-28T23:00 a=1, 03-29T23:00 a=2, 03-30T22:00 a=3"},
	{"ends of days", "", "time,a|2026-01-30T23:59:59Z,1|2026-01-31T23:59:59Z,2", "01-30T23:59 a=1, 01-31T23:59 a=2"},
	{"no grid", "", "time,a|2026-01-31T22:17:31Z,|2026-01-31T22:59:59Z,1|2026-01-31T23:31:12Z,", "01-31T22:59 a=1"},
}

func (e example) withLines() example {
	e.text = strings.ReplaceAll(e.text, "|", "\n") + "\n"
	return e
}

func TestTimes(t *testing.T) {
	for _, e := range timeExamples {
		table, err := e.withLines().table(t)
		e.reads(t, table, err)
	}
}

func TestRepairIsNamedAsAKey(t *testing.T) {
	e := example{"midnight", "", "time,a|2026-01-31 22:00,3|2026-01-31 23:00,1|2026-01-31 00:00,2", "set repair_times to midnight"}
	s, err := e.withLines().csvFile(t, "a")
	if err != nil {
		t.Fatal(err)
	}
	s.InConfig = true
	_, err = readReadings(s)
	e.says(t, err)
}

// A randomTable has two sensors, and is wide or long, and oldest or newest first.
type randomTable struct {
	times             []time.Time
	long, newestFirst bool
}

func newRandomTable(rng *rand.Rand, start time.Time, span time.Duration, steps ...time.Duration) randomTable {
	table, step := randomTable{long: rng.IntN(2) == 0, newestFirst: rng.IntN(2) == 0}, steps[rng.IntN(len(steps))]
	for at := start; at.Sub(start) <= span; at = at.Add(step) {
		table.times = append(table.times, at)
	}
	return table
}

func (r randomTable) text(format func(time.Time) string) string {
	var rows []string
	for i, at := range r.times {
		if r.long {
			rows = append(rows, fmt.Sprintf("%s,a,%d.5\n%[1]s,007,-%[2]d.5\n", format(at), i))
		} else {
			rows = append(rows, fmt.Sprintf("%s,%d.5,-%[2]d.5\n", format(at), i))
		}
	}
	if r.newestFirst {
		slices.Reverse(rows)
	}
	if r.long {
		return "time,sensor,value\n" + strings.Join(rows, "")
	}
	return "time,a,007\n" + strings.Join(rows, "")
}

func (r randomTable) readings(t *testing.T) string {
	table, err := example{text: r.text(func(at time.Time) string { return at.Format(time.RFC3339) }), flags: "--repair-times none"}.table(t)
	if err != nil {
		t.Fatal(err)
	}
	return describe(table)
}

func TestFaultsAreNamedAndRepaired(t *testing.T) {
	faults := map[string]func(time.Time) string{
		twelveHour: func(at time.Time) string { return at.Format("2006-01-02 03:04") },
		oldMidnight: func(at time.Time) string {
			return at.Add(-time.Second).Format("2006-01-02 ") + at.Format("15:04")
		},
		swappedDates: func(at time.Time) string {
			if at.Day() <= 12 {
				return fmt.Sprintf("%d-%02d-%02d %s", at.Year(), at.Day(), at.Month(), at.Format("15:04"))
			}
			return at.Format("2006-01-02 15:04")
		},
	}
	for name, format := range faults {
		rng := rand.New(rand.NewPCG(1, 2))
		for range 15 {
			start := time.Date(2025, time.Month(1+rng.IntN(12)), 9+rng.IntN(3), 6*rng.IntN(4), 0, 0, 0, time.UTC)
			r := newRandomTable(rng, start, time.Duration(4+rng.IntN(4))*day, 30*time.Minute, time.Hour, 3*time.Hour)
			e := example{name: fmt.Sprint(name, " from ", start), text: r.text(format), want: "--repair-times to " + name}
			_, err := e.table(t)
			e.says(t, err)
			e.flags, e.want = "--repair-times "+name, r.readings(t)
			table, err := e.table(t)
			e.reads(t, table, err)
		}
	}
}

func TestGapsAndJoinedFilesAreNoFault(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for n := range 150 {
		start := time.Date(2025, 1, 1+rng.IntN(365), 0, 0, 0, 0, time.UTC)
		r := newRandomTable(rng, start, time.Duration(20+rng.IntN(60))*day, 6*time.Hour, day, 7*day)
		cut := rng.IntN(len(r.times) - 1)
		switch n % 3 {
		case 0:
			r.times = slices.Delete(r.times, cut+1, cut+1+rng.IntN(len(r.times)-cut-1))
		case 1:
			r.times = slices.Concat(r.times[cut:], r.times[:cut])
		default:
			rng.Shuffle(len(r.times), func(i, j int) { r.times[i], r.times[j] = r.times[j], r.times[i] })
		}
		layout := []string{"2006-01-02 15:04", "02.01.2006 15:04"}[rng.IntN(2)]
		e := example{name: fmt.Sprint(n), text: r.text(func(at time.Time) string { return at.Format(layout) }), want: r.readings(t)}
		table, err := e.table(t)
		e.reads(t, table, err)
	}
}

// FuzzTimes requires that a table is refused by name, or has its readings in order and can be written.
func FuzzTimes(f *testing.F) {
	for i, e := range timeExamples {
		f.Add(uint8(i), e.withLines().text)
	}
	f.Add(uint8(0), "time,a\n2025-11-03,1\n2025-12-03,2\n2025-03-13,3\n")
	f.Fuzz(func(t *testing.T, n uint8, text string) {
		e := example{flags: timeExamples[int(n)%len(timeExamples)].flags, text: text}
		table, err := e.table(t)
		if err != nil && strings.Contains(err.Error(), swappedDates) {
			e.flags += " --repair-times " + swappedDates
			table, err = e.table(t)
		}
		if err != nil {
			if !strings.HasPrefix(err.Error(), "f.csv:") {
				t.Errorf("the file is not named: %v", err)
			}
			return
		}
		var before time.Time
		for r := range table.Readings() {
			if r.Time.Before(before) {
				t.Errorf("not in order: %s", describe(table))
			}
			before = r.Time
		}
		requireWritable(t, e, table)
	})
}
