package table

import (
	"compress/gzip"
	"runtime"
	"strings"
	"testing"
)

func gzipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text)) // a builder does not fail
	_ = w.Close()
	return packed.String()
}

// reads checks the readings of a table, or the parts of its error.
func (e example) reads(t *testing.T, table *Table, err error) {
	t.Helper()
	if err != nil && strings.Contains(e.want, "…") {
		e.says(t, err)
	} else if err != nil {
		t.Errorf("%s: %v", e.name, err)
	} else if got := describe(table); got != e.want {
		t.Errorf("%s: got %s, want %s", e.name, got, e.want)
	}
}

var containers = []example{
	{"gzip", "", gzipped(cleanFile), clean},
	{"gzip of UTF-16", "", gzipped(utf16File), clean},
	{"two gzip files, concatenated", "", gzipped(cleanFile[:20]) + gzipped(cleanFile[20:]), clean},
	{"truncated", "", gzipped(cleanFile)[:40], "f.csv: …truncated"},
	{"wrong checksum", "", strings.TrimRight(gzipped(cleanFile), "\x00") + "\x01\x00\x00", "f.csv: …corrupt"},
	{"empty", "", gzipped(""), "f.csv: …empty"},
	{"gzip twice", "", gzipped(gzipped(cleanFile)), "f.csv: …twice"},
	{"tar in gzip", "", gzipped(strings.Repeat("\x00", 257) + "ustar\x00"), "f.csv: …tar archive"},
	{"zip", "", "PK\x03\x04", "zip…xlsx"},
	{"bzip2", "", "BZh91AY&SY", "bzip2…unpack"},
	{"xz", "", "\xfd7zXZ\x00", "xz…unpack"},

	{"RDB", "--value-column flow", strings.Repeat("#  site, name, date, time\n", 2*headRows) +
		"agency\tsite_no\tdatetime\tflow\n5s\t15s\t20d\t14n\nX\ta\t2026-01-31\t4\n#\nagency\tsite_no\tdatetime\tflow\n5s\t15s\t20d\t14n\nX\t007\t2026-01-31\t5\n",
		"01-31T00:00 a=4, 01-31T00:00 007=5"},
	{"comments", "", "#logger 4\n" + cleanFile + "#wet, so taken in, at 5, for 2 hours\n#2026-02-01T01:00:00Z,99,99\n##\n#wet,5,5\n", clean},
	{"header with #", "", "#" + cleanFile, clean},
	{"old header as a comment", "", "#time,007,a\n" + cleanFile, clean},
	{"comment before an id", "", "sensor,time,value\na,2026-01-31,1\n#007,2026-01-31,99\n", "01-31T00:00 a=1"},
	{"comment before a constant", "--value-column v", "net,sensor,time,v\nX,a,2026-01-31,1\n#X,007,2026-01-31,99\n", "01-31T00:00 a=1"},
	{"comment before a row number", "--value-column v", "n,sensor,time,v\n1,a,2026-01-31,1\n#2,007,2026-01-31,99\n", "01-31T00:00 a=1"},
	{"name with #", "--value-column v", "label,sensor,time,v\nQuay,a,2026-01-31,1\n#2 pump,007,2026-01-31,2\n", "01-31T00:00 a=1, 01-31T00:00 007=2"},

	{"options of another file", "--delimiter ; --decimal comma", cleanFile, clean},
	{"decimal mark of another file", "--decimal point", "time;a\n2026-01-30;1,234\n2026-01-31;1,5\n", "01-30T00:00 a=1.234, 01-31T00:00 a=1.5"},
	{"a slip among thousands", "--decimal comma", "time;a\n2026-01-29;1.234\n2026-01-30;1.345\n2026-01-31;1.45\n", `f.csv:4:…"1.45"`},
	{"delimiter of another file", "--delimiter ,", "time;a\n2026-01-31;1,5\n", "01-31T00:00 a=1.5"},
	{"delimiter against the titles", "--delimiter ;", "x,y\nx,y\nx,y\ntime;a\n2026-01-31;1\n", "01-31T00:00 a=1"},
}

func TestContainers(t *testing.T) {
	for _, e := range containers {
		table, err := e.table(t)
		e.reads(t, table, err)
	}
}

func TestGzipOverTheLimitTakesNoMemory(t *testing.T) {
	const limit = 16 << 20
	packed := []byte(gzipped(strings.Repeat("1", limit+1)))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := gunzip(packed, limit)
	runtime.ReadMemStats(&after)
	example{want: "expands to more than"}.says(t, err)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > limit/4 {
		t.Errorf("%d bytes were allocated", allocated)
	}
	if text, err := gunzip(packed, limit+1); err != nil || len(text) != limit+1 {
		t.Errorf("at the limit: %d bytes, %v", len(text), err)
	}
}
