//go:build browser

package pipeline

import (
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/dev/sim"
	"ekmcd/internal/dev/testserver"
)

const allIsWell = "Everything is being read and stored"

func (h *harness) pageURL(query string) string { return "http://" + h.config.HTTP.Listen + "/" + query }

func (h *harness) sensorURL(id string) string {
	return h.pageURL("?network=air&sensor=" + url.QueryEscape(id))
}

func TestBrowserShowsTroubleFirst(t *testing.T) {
	s, db, nats := hourly(10), testserver.StartInfluxDB(t), testserver.StartNATS(t)
	db.Query("CREATE DATABASE brief")
	h, b := newHarness(t, s.Sensors), newBrowser(t)
	h.useInfluxDB(db)
	h.config.InfluxDB.Bucket, h.config.NATS.Servers = "brief", []config.URL{config.NewURL(nats.URL)}
	h.start()
	b.open(h.pageURL("")) // and never again, since the page refreshes itself
	first, rest := s.Split(5)
	h.publish(first)
	b.await("main > :first-child", allIsWell)

	nats.Stop()
	b.await("main > :first-child", "Not everything", "no connection to NATS", "since 20", "Check that")
	b.await(".waiting", "unknown")
	if r := h.fetchReport(); r.NotReady == "" || r.NotReadySince.IsZero() {
		t.Errorf("/status is %+v", r)
	}
	nats.Start()
	b.await("main > :first-child", allIsWell)

	db.Query("ALTER RETENTION POLICY autogen ON brief DURATION 1d SHARD DURATION 1h")
	h.publish(rest)
	b.await("main > :first-child", "Not everything", "storage rejects points", "beyond retention", "Correct the cause")
	h.awaitProblem(status.Rejecting, "beyond retention")

	db.Kill()
	b.open(h.sensorURL(s.Sensors[0].ID))
	b.await("#series", "cannot be read from storage")
	h.stop()
	b.await("#lost", "The daemon does not answer", "as of")
}

// The ids of stationHarness's sensors.
const (
	darkID     = oddID
	stuckID    = `Zürich "Nord"`
	excludedID = "s02"
)

// stationHarness has played 150 steps of pressures in pascals. One sensor has gone dark, one is stuck,
// one was excluded for a while, and one is not in the list. It has two networks, and is read from files in the folder returned.
func stationHarness(t *testing.T) (h *harness, all sim.Series, dir string) {
	all = sim.New(8, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(450)
	all.Sensors[0].ID, all.Sensors[1].ID, all.Sensors[7].ID = darkID, stuckID, "l'été"
	for n, row := range all.Rows {
		for i, v := range row.Values {
			row.Values[i] = math.Round(101_000 + 30*v)
		}
		row.Values[1] = all.Rows[min(n, 425)].Values[1]
	}
	history, live := all.Fail(0, 430, 450).Split(300)
	listed := sim.Series{Sensors: all.Sensors[:7]}
	h, dir = newHarness(t, nil), t.TempDir()
	for name, text := range map[string][]byte{
		"air.csv": listed.SensorsCSV(), "damp.csv": listed.SensorsCSV(), "history.csv": history.CSV(),
		"exclusions.csv": []byte("sensor,from,to,reason\n" + excludedID + ",2014-05-16,2014-05-16,<b>calibration</b>\n"),
	} {
		check(t, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	c, err := LoadConfig(h.configureStations(dir, fmt.Sprintf("nats.listen = %q", h.config.NATS.Listen),
		"history = 'history.csv'\nignore_unlisted = true\nexclusions = 'exclusions.csv'\nmethod = 'linear'"))
	check(t, err)
	h.config = *c
	h.start()
	h.publish(live)
	h.awaitEnd(live)
	return h, all, dir
}

func TestBrowserAnswersQuestionsAboutSensors(t *testing.T) {
	h, all, dir := stationHarness(t)
	b := newBrowser(t)
	const darkSince = "dark since 2014-05-18 22:00 UTC" // row 430

	t.Run("a dark sensor", func(t *testing.T) {
		b.t = t
		b.open(h.pageURL(""))
		b.press("#network-air a.dark", enter)
		b.await("#shown", "1 to 1 of 1")
		b.press("#sensors tbody a", enter)
		b.await("#sensor", darkID, darkSince, "estimated for 2014-05-19 13:00 UTC", "90% interval of 101,")
		if rows := len(b.find("#steps tbody tr")); rows != 146 || len(b.find("img")) > 0 || len(b.texts(".times text")) < 4 {
			t.Errorf("%d rows, and the ticks %q", rows, b.texts(".times text"))
		}
		b.point("#plot", false)
		b.await("#pointed", "2014-05-16 0", ": 101,", "measured")
		b.press("#plot", "\ue010"+arrowLeft) // End
		b.await("#pointed", "2014-05-19 12:00 UTC", "estimated, interval 101,", "by linear")
		b.await("#quantities", "damp")
		neighbour := b.texts("#neighbours a")[0]
		b.press("#neighbours a", enter)
		b.await("#chosen", neighbour)
	})
	t.Run("a chosen range, in pascals", func(t *testing.T) {
		b.t = t
		b.open(h.sensorURL(darkID) + "&from=2014-05-15T00:00&to=2014-05-15T05:00")
		want := all.Rows[14*24+5].Values[0]
		if rows := b.texts("#steps tbody tr"); len(rows) != 6 || !strings.Contains(rows[0], fmt.Sprintf("101,%03.0f", want-101_000)) {
			t.Errorf("the rows are %q, and the last reading was %v", rows, want)
		}
		if ticks := b.texts(".values text"); len(ticks) < 3 || !strings.HasPrefix(ticks[0], "101,") {
			t.Errorf("the axis has %q", ticks)
		}
		b.awaitTrue(`[...document.querySelectorAll(".values text")].every(e => e.getBoundingClientRect().left >= e.parentNode.getBoundingClientRect().left)`)
	})
	t.Run("a suspect sensor and an excluded period", func(t *testing.T) {
		b.t = t
		b.open(h.sensorURL(stuckID))
		b.await("#sensor", stuckID, "suspect (stuck) since 2014-05-18", "repeats one value")
		b.await("#steps", "suspect", "its neighbours suggest 101,")
		b.awaitElement("#plot use.suspect")
		b.open(h.sensorURL(excludedID))
		b.await("#evidence", "2014-05-16 00:00 UTC until 2014-05-17 00:00 UTC: <b>calibration</b>")
		if rows, hatched, sent := len(b.find("#steps .excluded")), len(b.find("#plot .excluded-area")), len(b.find("#plot .sent")); rows != 24 || hatched != 24 || sent != 24 {
			t.Errorf("%d excluded rows, %d hatched steps and %d readings", rows, hatched, sent)
		}
	})
	t.Run("a mistyped address", func(t *testing.T) {
		b.t = t
		for query, message := range map[string]string{
			"?network=aer": "no network called “aer”", "?network=air&sensor=<i>": "no sensor “<i>”", "?net=air": "“net”",
			"status/page": "no page at /status/page", "?network=air&sensor=s02&from=soon": `from is "soon"`,
		} {
			b.open(h.pageURL(query))
			b.await("#mistake", message)
		}
	})
	t.Run("a restart", func(t *testing.T) {
		b.t = t
		b.open(h.sensorURL(darkID))
		before := b.text("#sensor, #steps")
		h.stop()
		b.await("#lost", "does not answer")
		h.start()
		b.awaitTrue(`document.getElementById("lost")?.hidden ?? false`)
		b.await("#sensor, #steps", before, darkSince)
		b.open(h.pageURL("?network=air"))
		b.await(".refused", "150 as unknown_sensor")
		b.await("#sensors tbody tr:last-child", "101,")
	})
	t.Run("an unknown id that is then listed", func(t *testing.T) {
		b.t = t
		b.open(h.pageURL("?network=air"))
		b.await(".unknown", "l'été")
		check(t, os.WriteFile(filepath.Join(dir, "air.csv"), all.SensorsCSV(), 0o600))
		h.reload <- syscall.SIGHUP
		b.await("#sensors", "l'été")
		b.awaitTrue(`!document.querySelector(".unknown")`)
	})
	t.Run("a phone", func(t *testing.T) {
		b.t = t
		b.becomePhone()
		for _, address := range []string{h.pageURL(""), h.pageURL("?network=air"), h.sensorURL(darkID), h.sensorURL(excludedID), h.pageURL(strings.Repeat("x", 200))} {
			b.open(address)
			if width := evaluate[int](b, "document.documentElement.scrollWidth"); width != 360 {
				t.Errorf("%s is %d wide", address, width)
			}
		}
	})
	b.t = t
}

func TestBrowserFindsOneSensorOfMany(t *testing.T) {
	s := sim.New(207, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(8)
	for i := range 60 {
		s = s.Fail(3*i, 2, 8)
	}
	h, b := newHarness(t, s.Sensors), newBrowser(t)
	h.start()
	h.publish(s)
	h.awaitEnd(s)

	b.open(h.pageURL("?state=dark"))
	b.await("#shown", "1 to 50 of 60")
	b.press("#next", enter)
	b.await("#shown", "51 to 60 of 60")
	b.press("#sort-sensor", enter)
	b.awaitTrue(`document.querySelector(".sensor-heading").ariaSort === "ascending"`)
	b.press("#sort-sensor", enter)
	b.await("#sensors tbody tr:first-child", s.Sensors[177].ID)

	b.awaitTrue(`document.getElementById("map").dataset.inView === "207"`)
	b.press("#map", "++")
	b.press("#show-field", " ")
	b.await("#field-key", " to ", "for 2014-05-01 05:00:00 UTC")
	inView, address := evaluate[string](b, `document.getElementById("map").dataset.inView`), b.address()
	if inView == "207" {
		t.Error("the map did not zoom")
	}
	b.open("about:blank")
	b.open(address) // as someone would who is sent it
	b.awaitTrue(fmt.Sprintf(`document.getElementById("map").dataset.inView === %q && document.getElementById("show-field").checked`, inView))
	b.await("#sensors tbody tr:first-child", s.Sensors[177].ID)

	wanted := s.Sensors[200]
	b.open(h.pageURL(fmt.Sprintf("#view=%f,%f,50", wanted.X, wanted.Y)))
	b.press("#filter [type=search]", strings.ToUpper(wanted.ID))
	b.await("#shown", "1 to 1 of 1")
	b.point("#map", true)
	b.await("#chosen", wanted.ID)
}

func TestBrowserKeepsTheUsersPlaceAcrossRefreshes(t *testing.T) {
	s := sim.New(4, time.Date(2014, 5, 1, 0, 0, 0, 0, time.UTC), time.Hour, 1).Take(30)
	first, rest := s.Split(10)
	second, third := rest.Split(10)
	h, b := newHarness(t, s.Sensors), newBrowser(t)
	h.config.Networks[0].Table.Zone = time.FixedZone("+02:00", 2*60*60)
	h.start()
	b.open(h.pageURL(fmt.Sprintf("#view=%f,%f,50", s.Sensors[0].X, s.Sensors[0].Y)))
	b.await("#health", "No step has closed yet", "air: waiting")
	b.awaitTrue(`document.getElementById("map").dataset.inView > 0`)
	b.point("#map", false)
	b.await("#pointed", s.Sensors[0].ID+": virtual")
	evaluate[struct{}](b, `getSelection().selectAllChildren(document.getElementById("health"))`)
	h.publish(first)
	b.await("#health", allIsWell) // although its text was selected
	b.await("#pointed", s.Sensors[0].ID+": reporting")
	h.awaitEnd(first)
	b.press("#show-field", " ")
	b.await("#field-key", "for 2014-05-01 09:00:00 +02:00")

	const to = `document.querySelector("[name=to]").value`
	b.open(h.sensorURL(s.Sensors[0].ID) + "&last=1d")
	b.await("#steps", "2014-05-01 09:00")
	b.press("#plot", arrowLeft)
	b.await("#pointed", "2014-05-01 08:00")
	h.publish(second)
	b.await("#steps", "2014-05-01 19:00")
	b.await("#pointed", "2014-05-01 08:00")
	b.awaitTrue(`document.activeElement.id === "plot" && ` + to + ` === "2014-05-01T19:00"`)

	b.press("[name=to]", "\ue013") // the up arrow
	typed := evaluate[string](b, to)
	b.press("#plot", arrowLeft)
	h.publish(third)
	b.await("#steps", "2014-05-02 05:00")
	if got := evaluate[string](b, to); got != typed {
		t.Errorf("a refresh changed the field from %s to %s", typed, got)
	}
}

func TestBrowserShowsWhoServesEachShard(t *testing.T) {
	s := hourly(6)
	h, b := newHarness(t, s.Sensors), newBrowser(t)
	h.useCluster()
	h.config.Cluster.Lease = 5 * time.Second // the browser's start must not make it expire
	h.start()
	b.open(h.pageURL("?network=air/2"))
	b.await("#shown", "1 to 4 of 4")
	testserver.Eventually(t, "both shards have an owner", func() bool {
		member := h.fetchReport().Member + " (this daemon)"
		return slices.Equal(b.texts(".shards td"), []string{"1", member, "2", member})
	})
}
