package stored_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"ekmcd/internal/dev/testserver"
	"ekmcd/internal/stored"
	"ekmcd/storage"
)

var start = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

func hour(h int) time.Time { return start.Add(time.Duration(h) * time.Hour) }

func line(text string, h int) string { return fmt.Sprintf("%s %d\n", text, hour(h).UnixNano()) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "points.lp")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func read(t *testing.T, r stored.Reader, q stored.Query) (points []stored.Point, err error) {
	for p, err := range r.Points(t.Context(), q) {
		if err != nil {
			return nil, err
		}
		points = append(points, p)
	}
	return points, nil
}

func expect(t *testing.T, r stored.Reader, q stored.Query, want []stored.Point) {
	t.Helper()
	got, err := read(t, r, q)
	check(t, err)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%T (-want +got)\n%s", r, diff)
	}
}

func TestAFileAndInfluxDBGiveTheSamePoints(t *testing.T) {
	server := testserver.StartInfluxDB(t, "max-row-limit = 10")
	db, err := storage.NewInfluxDB(storage.InfluxDBOptions{URL: server.URL, Token: testserver.Token, Bucket: testserver.Bucket})
	check(t, err)
	both := func(lines string) []stored.Reader {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/write?db="+testserver.Bucket, strings.NewReader(lines))
		check(t, err)
		request.Header.Set("Authorization", "Token "+testserver.Token)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		if response.StatusCode != http.StatusNoContent {
			t.Fatal(response.Status)
		}
		return []stored.Reader{stored.Files{file(t, lines)}, stored.InfluxDB{DB: db}}
	}

	t.Run("fields", func(t *testing.T) {
		const odd = `o'b\a "x", y`
		readers := both(line(`air,sensor=a value=1,lower=0,upper=2,imputed=true,method="ekmc",suspect=false,expected=1,level=2i,level_p1=0.25,level_p2=0.75`, 1) +
			line(`air,sensor=o'b\a\ "x"\,\ y value=5,lower=4,upper=6,imputed=true,method="idw",suspect=false,expected=5`, 0) +
			line(`air,sensor=b value=7,lower=6,upper=9,imputed=true,method="ekmc",count=3i,estimated_share=0.5`, 0) +
			line(`air_aside,sensor=a value=9`, 1) + line(`air,sensor=a value=9`, 2) + line(`air,sensor=a value=9`, -1) + line(`air,sensor=c note="no value"`, 0) +
			line(`air,sensor=a value=3,lower=3,upper=3,imputed=false,method="measured",suspect=true`, 1))
		want := []stored.Point{
			{Sensor: "b", Time: hour(0), Value: 7, Lower: 6, Upper: 9, Expected: 7, Imputed: true, Method: "ekmc", Count: 3, EstimatedShare: 0.5},
			{Sensor: odd, Time: hour(0), Value: 5, Lower: 4, Upper: 6, Expected: 5, Imputed: true, Method: "idw", Count: stored.NoCount, EstimatedShare: 1},
			{Sensor: "a", Time: hour(1), Value: 3, Lower: 3, Upper: 3, Expected: 1, Suspect: true, Method: "measured", Count: stored.NoCount, Levels: []float64{0.25, 0.75}},
		}
		for _, r := range readers {
			q := stored.Query{Measurement: "air", From: hour(0), To: hour(2), Step: time.Hour, NetworkSize: 3}
			expect(t, r, q, want)
			q.Sensors = []string{odd, "a"}
			expect(t, r, q, want[1:])
			q.Sensors = append(slices.Repeat([]string{"too many to name"}, 5000), "b")
			expect(t, r, q, want[:1])
			q.Measurement = "none"
			expect(t, r, q, nil)
		}
	})

	t.Run("revisions of any age, over many pages", func(t *testing.T) {
		const hours = 400
		rng, want := rand.New(rand.NewPCG(1, 0)), make([]stored.Point, hours)
		var lines strings.Builder
		for n := range 20 * hours {
			h, v := n/20, float64(n)
			if n%20 > 0 {
				h = rng.IntN(h + 1)
			}
			lines.WriteString(line(fmt.Sprintf("revised,sensor=a value=%v", v), h))
			want[h] = stored.Point{Sensor: "a", Time: hour(h), Value: v, Lower: v, Upper: v, Expected: v, Count: stored.NoCount}
		}
		for _, r := range both(lines.String()) {
			expect(t, r, stored.Query{Measurement: "revised", From: hour(-50), To: hour(hours), Step: time.Hour, NetworkSize: 1000}, want)
		}
	})
}

func TestFilesAsTheyAreFound(t *testing.T) {
	q := stored.Query{Measurement: "air", From: time.Unix(0, 0), To: hour(9), Step: time.Hour}
	old, clean := line("air,sensor=a value=9", 0), line("air,sensor=a value=1", 0)+line("air,sensor=a value=2", 1)
	want, err := read(t, stored.Files{file(t, clean)}, q)
	if err != nil || len(want) != 2 {
		t.Fatal(want, err)
	}
	for _, text := range []string{
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), strings.TrimSpace(clean), "# a note\n\n" + clean,
		clean + "air,sensor=a val", clean + "air,sensor=a value=3 17356",
	} {
		expect(t, stored.Files{file(t, text)}, q, want)
	}
	expect(t, stored.Files{file(t, clean), file(t, old), file(t, "")}, q, want)

	for text, cause := range map[string]string{
		"time,a\n2025-01-01,1\n":                   "points.lp:1: not line protocol",
		clean + line(`air,sensor=a value="x"`, 2):  `points.lp:3: the field value of sensor "a" is "x", not a number`,
		clean + line(`air,sensor=a value=1..2`, 2): "points.lp:3: ",
		strings.ReplaceAll(clean, "\n", "\r"):      "carriage return",
		strings.Replace(clean, "\n", "", 1):        "points.lp:1: ",
		"\x1f\x8b\x08":                             "gunzip",
		"\xff\xfea\x00":                            "UTF-16",
		strings.Repeat("x", 2<<20):                 "longer than",
	} {
		_, err := read(t, stored.Files{file(t, text)}, q)
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40q gives %v, not %q", text, err, cause)
		}
	}
}
