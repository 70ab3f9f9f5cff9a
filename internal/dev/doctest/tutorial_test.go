package doctest

import (
	"encoding/json"
	"math"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"ekmcd/internal/dev/testserver"
)

const (
	// tolerance is how far a decimal in a page may be from the real output. Processors round differently.
	tolerance = 0.05
	// waitLimit only keeps a failing test from hanging.
	waitLimit = time.Minute
)

var (
	// example matches a block of commands, the comment that exempts it, and the block with its output.
	example = regexp.MustCompile("(?s)(<!-- not run: [^\n]* -->\n)?```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")
	// query matches commands that change nothing, and so can be repeated until the daemon has caught up.
	query = regexp.MustCompile(`^(ekmcd status|curl|grep)\b`)
	// varying matches what differs between runs: the date in the demo's rows, and evaluate's seconds.
	varying = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\d |\d+\.\d\d +(ekmc|idw|kriging)$`)
	address = regexp.MustCompile(`127\.0\.0\.1:\d+`)
	decimal = regexp.MustCompile(`\d+\\\.\d+`) // within a quoted pattern
)

// matches says whether output is what a page shows. Spacing is ignored, and "..." stands for any text.
func matches(shown, output string) bool {
	normal := func(text string) string { return strings.Join(strings.Fields(varying.ReplaceAllString(text, "")), " ") }
	pattern := regexp.QuoteMeta(normal(shown))
	numbers := decimal.FindAllString(pattern, -1)
	pattern = decimal.ReplaceAllLiteralString(pattern, `(\d+(?:\.\d+)?)`)
	pattern = regexp.MustCompile(` ?(\\\.){3} ?`).ReplaceAllLiteralString(pattern, ".*?")
	found := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(normal(output))
	return found != nil && slices.EqualFunc(numbers, found[1:], func(a, b string) bool {
		want, _ := strconv.ParseFloat(strings.ReplaceAll(a, `\`, ""), 64)
		got, _ := strconv.ParseFloat(b, 64)
		return math.Abs(got-want) <= tolerance*want
	})
}

func TestOutputThatDiffersDoesNotMatch(t *testing.T) {
	const shown = "error 0.20 in 3 steps\n...\ndone\n"
	for output, want := range map[string]bool{
		"error  0.201 in 3 steps\nmore\ndone": true,
		"error 0.25 in 3 steps\ndone":         false,
		"error 0.20 in 4 steps\ndone":         false,
		"error 0.20 in 3 steps\ndone\nfailed": false,
	} {
		if matches(shown, output) != want {
			t.Errorf("matches(%q) is not %v", output, want)
		}
	}
}

// A reader follows pages in a shell. Every address in their commands is replaced with a free one.
type reader struct {
	*shell
	addresses map[string]string
}

func (r reader) freeAddress(shown string) string {
	if r.addresses[shown] == "" {
		r.addresses[shown] = testserver.FreeAddress(r.t)
	}
	return r.addresses[shown]
}

func (r reader) follow(name, page string) {
	for _, e := range example.FindAllStringSubmatch(page, -1) {
		exempt, commands, shown := e[1] != "", address.ReplaceAllStringFunc(e[2], r.freeAddress), e[3]
		for deadline := time.Now().Add(waitLimit); !exempt; time.Sleep(100 * time.Millisecond) {
			output, failed := r.run(commands)
			if failed == "" && (shown == "" || matches(shown, output)) {
				break
			}
			if !query.MatchString(commands) || time.Now().After(deadline) {
				log, _ := r.run("tail ekmcd.log")
				r.t.Fatalf("%s:\n%sfailed: %q\nprinted:\n%sthe page shows:\n%sthe daemon's log ends:\n%s", name, commands, failed, output, shown, log)
			}
		}
	}
}

func TestTheTutorialAndTheHowToPagesWorkWhenPasted(t *testing.T) {
	tutorial, cleanUp, found := strings.Cut(read(t, root+"/docs/tutorial.md"), "## Clean up")
	if !found || !example.MatchString(tutorial) {
		t.Fatal("the tutorial has no commands, or no section that cleans up")
	}
	r := reader{startShell(t), map[string]string{}}
	r.follow("tutorial", tutorial)
	checkDashboardLinks(t, tutorial, "http://"+r.freeAddress("127.0.0.1:8086"))

	pages, err := filepath.Glob(root + "/docs/how-to/*.md")
	check(t, err)
	// The other pages show the network as it is before a sensor is added, and backfill needs that sensor.
	last := []string{"change-sensors.md", "backfill.md", "exclude-a-period.md"}
	slices.SortStableFunc(pages, func(a, b string) int {
		return slices.Index(last, filepath.Base(a)) - slices.Index(last, filepath.Base(b))
	})
	for _, page := range pages {
		r.follow(page, read(t, page))
	}
	r.follow("tutorial", cleanUp)
}

// checkDashboardLinks does what Grafana would do for each of the tutorial's links: it runs the dashboard's
// queries with the link's variables and time range.
func checkDashboardLinks(t *testing.T, tutorial, influxDB string) {
	links := regexp.MustCompile(`/d/ekmcd-(\w+)\?([^)]+)`).FindAllStringSubmatch(tutorial, -1)
	if len(links) == 0 {
		t.Fatal("the tutorial links to no dashboard")
	}
	for _, link := range links {
		var dashboard struct {
			UID        string
			Templating struct {
				List []struct{ Name, Query string }
			}
			Panels []struct{ Targets []struct{ Query string } }
		}
		check(t, json.Unmarshal([]byte(read(t, root+"/grafana/dashboards/"+link[1]+".json")), &dashboard))
		if dashboard.UID != "ekmcd-"+link[1] {
			t.Errorf("%s does not lead to the dashboard %s", link[0], dashboard.UID)
		}
		values, err := url.ParseQuery(link[2])
		check(t, err)
		network := values.Get("var-network")
		variables := strings.NewReplacer("${network:raw}", network, "${network:regex}", network,
			"${sensor:regex}", values.Get("var-sensor"), "$__interval", "1s", "${__to}", strconv.FormatInt(time.Now().UnixMilli(), 10),
			"$timeFilter", "time >= "+influxTime(values.Get("from"))+" AND time <= "+influxTime(values.Get("to")))
		finds := func(q, text string) {
			q = variables.Replace(q)
			testserver.Eventually(t, q+" finds "+text, func() bool {
				_, body := testserver.Get(t, influxDB+"/query?"+url.Values{"db": {"sensors"}, "q": {q}}.Encode())
				return strings.Contains(body, text)
			})
		}
		for _, menu := range dashboard.Templating.List {
			finds(menu.Query, strconv.Quote(values.Get("var-"+menu.Name)))
		}
		for _, panel := range dashboard.Panels {
			for _, target := range panel.Targets {
				// The tutorial has no suspect reading and no refusal for these two queries to find.
				if !strings.Contains(target.Query, `"suspect" = true`) && !strings.Contains(target.Query, "ekmcd:refused") {
					finds(target.Query, `"values":[[`)
				}
			}
		}
	}
}

// influxTime turns a time in a Grafana link into InfluxQL.
func influxTime(text string) string {
	if offset, relative := strings.CutPrefix(text, "now"); relative {
		return "now()" + offset
	}
	return text + "ms"
}
