//go:build browser

package pipeline

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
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

func (b *browser) awaitElement(selector string) {
	b.t.Helper()
	testserver.Eventually(b.t, "the page has "+selector, func() bool { return len(b.find(selector)) > 0 })
}

func (b *browser) open(url string) {
	call[struct{}](b, http.MethodPost, "/url", fmt.Sprintf(`{"url":%q}`, url))
}

func (b *browser) address() string { return call[string](b, http.MethodGet, "/url", "") }

// evaluate returns the value of a JavaScript expression.
func evaluate[T any](b *browser, expression string) T {
	b.t.Helper()
	script, err := json.Marshal("return " + expression)
	check(b.t, err)
	return call[T](b, http.MethodPost, "/execute/sync", `{"args":[],"script":`+string(script)+`}`)
}

// texts reads the visible elements in one call, since a refresh may replace them between two.
func (b *browser) texts(selector string) []string {
	b.t.Helper()
	return evaluate[[]string](b, fmt.Sprintf(
		`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText ?? e.textContent)`, selector))
}

func (b *browser) text(selector string) string { return strings.Join(b.texts(selector), "\n") }

// await waits until the text of the elements that match has all the parts.
func (b *browser) await(selector string, parts ...string) {
	b.t.Helper()
	var text string
	defer func() {
		if b.t.Failed() {
			b.t.Logf("%s is %q", selector, text)
		}
	}()
	testserver.Eventually(b.t, fmt.Sprintf("%s says %q", selector, parts), func() bool {
		text = b.text(selector)
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
	})
}

func (b *browser) awaitTrue(expression string) {
	b.t.Helper()
	testserver.Eventually(b.t, expression, func() bool { return evaluate[bool](b, expression) })
}

// WebDriver's codes of keys.
const enter, arrowLeft = "\ue007", "\ue012"

// press focuses an element, and types on it.
func (b *browser) press(selector, keys string) {
	b.t.Helper()
	b.awaitElement(selector)
	evaluate[struct{}](b, fmt.Sprintf("document.querySelector(%q).focus()", selector))
	var actions []string
	for _, key := range keys {
		actions = append(actions, fmt.Sprintf(`{"type":"keyDown","value":%q},{"type":"keyUp","value":%[1]q}`, string(key)))
	}
	call[struct{}](b, http.MethodPost, "/actions", `{"actions":[{"type":"key","id":"keys","actions":[`+strings.Join(actions, ",")+`]}]}`)
}

// point moves the mouse to the middle of an element, and may click there.
func (b *browser) point(selector string, click bool) {
	b.t.Helper()
	b.awaitElement(selector)
	at := evaluate[[2]int](b, fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round);
	})(document.querySelector(%q))`, selector))
	actions := fmt.Sprintf(`{"type":"pointerMove","x":%d,"y":%d}`, at[0], at[1])
	if click {
		actions += `,{"type":"pointerDown","button":0},{"type":"pointerUp","button":0}`
	}
	call[struct{}](b, http.MethodPost, "/actions", `{"actions":[{"type":"pointer","id":"mouse","actions":[`+actions+`]}]}`)
}

func (b *browser) becomePhone() {
	call[struct{}](b, http.MethodPost, "/goog/cdp/execute",
		`{"cmd":"Emulation.setDeviceMetricsOverride","params":{"width":360,"height":740,"deviceScaleFactor":2,"mobile":true}}`)
}
