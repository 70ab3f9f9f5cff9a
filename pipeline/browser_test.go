//go:build browser

package pipeline

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"ekmcd/internal/dev/testserver"
)

// A browser is a WebDriver session in headless Chromium.
type browser struct {
	t   *testing.T
	url string
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	address := testserver.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	chromium, err := exec.LookPath("chromium")
	check(t, err)
	driver := exec.Command("chromedriver", "--port="+port) //nolint:noctx // It must outlive the test's context, to close the browser.
	check(t, driver.Start())
	t.Cleanup(func() { _, _ = driver.Process.Kill(), driver.Wait() })
	testserver.Eventually(t, "chromedriver answers", func() bool {
		status, _ := testserver.Get(t, "http://"+address+"/status")
		return status == http.StatusOK
	})

	flags := `"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--window-size=1200,800"`
	if os.Geteuid() == 0 {
		flags += `, "--no-sandbox"`
	}
	b := &browser{t, "http://" + address + "/session"}
	session := call[struct{ SessionID string }](b, http.MethodPost, "",
		fmt.Sprintf(`{"capabilities":{"alwaysMatch":{"goog:chromeOptions":{"binary":%q,"args":[%s]}}}}`, chromium, flags))
	b.url += "/" + session.SessionID
	t.Cleanup(func() { call[struct{}](b, http.MethodDelete, "", "") })
	return b
}

func call[T any](b *browser, method, path, body string) T {
	b.t.Helper()
	request, err := http.NewRequest(method, b.url+path, strings.NewReader(body)) //nolint:noctx // Cleanups call it too.
	check(b.t, err)
	response, err := http.DefaultClient.Do(request)
	check(b.t, err)
	defer response.Body.Close()
	var answer struct{ Value json.RawMessage }
	check(b.t, json.NewDecoder(response.Body).Decode(&answer))
	if response.StatusCode != http.StatusOK {
		b.t.Fatalf("%s %s: %s", path, body, answer.Value)
	}
	var value T
	check(b.t, json.Unmarshal(answer.Value, &value))
	return value
}

// find returns the paths of the elements that match.
func (b *browser) find(selector string) (paths []string) {
	b.t.Helper()
	for _, element := range call[[]map[string]string](b, http.MethodPost, "/elements", fmt.Sprintf(`{"using":"css selector","value":%q}`, selector)) {
		for _, id := range element {
			paths = append(paths, "/element/"+id)
		}
	}
	return paths
}

func (b *browser) first(selector string) string {
	b.t.Helper()
	var found []string
	testserver.Eventually(b.t, "the page has "+selector, func() bool { found = b.find(selector); return len(found) > 0 })
	return found[0]
}

func (b *browser) click(selector string) {
	call[struct{}](b, http.MethodPost, b.first(selector)+"/click", "{}")
}

func (b *browser) text(selector string) string {
	return call[string](b, http.MethodGet, b.first(selector)+"/text", "")
}

func TestStatusPageInABrowser(t *testing.T) {
	h, _ := busyHarness(t, func(*harness) {})
	h.play()
	b := newBrowser(t)
	call[struct{}](b, http.MethodPost, "/url", fmt.Sprintf(`{"url":"http://%s/"}`, h.config.HTTP.Listen))
	if reporting, dark := len(b.find("#map .reporting")), len(b.find("#map .dark")); reporting != 3 || dark != 1 {
		t.Errorf("the map has %d reporting and %d dark", reporting, dark)
	}

	b.click("#map .dark")
	if got := b.text("#chosen"); got != oddID || len(b.find("img")) > 0 {
		t.Errorf("the id became %q", got)
	}
	for _, part := range []string{"band", "reporting", "dark"} {
		if box := call[struct{ Width, Height float64 }](b, http.MethodGet, b.first("#series ."+part)+"/rect", ""); box.Width < 50 || box.Height < 1 {
			t.Errorf("the series' %s part is drawn as %+v", part, box)
		}
	}
	neighbour := b.text("#neighbours a")
	b.click("#neighbours a")
	testserver.Eventually(t, "the neighbour is chosen", func() bool { return b.text("#chosen") == neighbour })
}
