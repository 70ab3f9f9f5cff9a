// Package page serves the status page. It is read-only, and loads nothing from outside.
//
// Go's templates write every view, so that each has an address and users' text is escaped in one place.
// The scripts in static only refresh the view, draw the map, and show a chart's values on pointing.
package page

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
)

//go:embed templates static
var files embed.FS

var templates = template.Must(template.New("").Funcs(formats).ParseFS(files, "templates/*"))

// A Daemon is what the page shows. No function may wait long for a network's loop.
type Daemon struct {
	Report func() status.Report
	// Networks returns each network's configuration as last loaded, with the sensors of all its shards.
	Networks func() []*config.Network
	// Shards returns those of a network that this daemon serves. A daemon that is alone has one.
	Shards  func(network string) []Shard
	Storage *Storage
	Log     *slog.Logger
}

// A Shard is a network, or the part of one, that a loop runs.
type Shard struct {
	Tracker *status.Tracker
	// Neighbours returns the inputs of a sensor's estimates, or nil if the loop is busy. Without any, the slice is empty.
	Neighbours func(id string) []engine.Neighbour
}

// Handler returns the page's routes. Any other path gets a page that says so.
func (d Daemon) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		v := d.newView()
		v.write(w, d.fill(r, v))
	})
	mux.HandleFunc("/page/map", d.serveMap)
	static, _ := fs.ReadDir(files, "static") // it is embedded
	for _, file := range static {
		mux.HandleFunc("/page/"+file.Name(), func(w http.ResponseWriter, r *http.Request) {
			http.ServeFileFS(w, r, files, "static/"+file.Name())
		})
	}
	return mux
}

// A view is what the templates show. The health comes first in every one.
type view struct {
	Title   string
	Now     time.Time
	Names   []string // of the networks
	Root    string   // the relative address of the front page, so that a proxy may serve it under a path
	Address address
	Health  health

	Message  string // why the address shows nothing
	Networks []*network
	List     *sensorList
	Sensor   *sensorView

	report status.Report
}

func (d Daemon) newView() *view {
	v := &view{Title: "Status", Now: time.Now(), report: d.Report()}
	v.Health = newHealth(v.report)
	for _, c := range d.Networks() {
		v.Names = append(v.Names, c.Settings.Name)
	}
	return v
}

// A mistake is an address that shows nothing.
type mistake struct {
	status  int
	message string
}

func (m mistake) Error() string { return m.message }

func statusOf(err error) int {
	if m, ok := errors.AsType[mistake](err); ok {
		return m.status
	}
	return http.StatusBadRequest
}

// fill adds what the request's address asks for.
func (d Daemon) fill(r *http.Request, v *view) (err error) {
	v.Root = "./" + strings.Repeat("../", max(strings.Count(r.URL.EscapedPath(), "/")-1, 0))
	if r.URL.Path != "/" {
		return mistake{http.StatusNotFound, "there is no page at " + r.URL.Path}
	}
	v.Address, err = parseAddress(r.URL.RawQuery)
	if err != nil {
		return err
	}
	if len(v.Address) == 0 && len(v.Names) > 1 {
		for _, c := range d.Networks() {
			v.Networks = append(v.Networks, d.newNetwork(c, v.report))
		}
		return nil
	}
	n, err := d.findNetwork(v.Address.Get("network"), v.report)
	if err != nil {
		return err
	}
	v.Address.set("network", n.Name)
	if id := v.Address.Get("sensor"); id != "" {
		v.Title = id + " · " + n.Name
		v.Sensor, err = d.newSensorView(r.Context(), n, v.Address, v.report)
		return err
	}
	d.recallNewest(r.Context(), n)
	v.Title, v.Networks = n.Name, []*network{n}
	v.List, err = newSensorList(n, v.Address)
	return err
}

// findNetwork takes a name, which may have a shard's number after a slash. Without a name, it returns the first.
func (d Daemon) findNetwork(label string, report status.Report) (*network, error) {
	all := d.Networks()
	name, _, _ := strings.Cut(label, "/")
	i := slices.IndexFunc(all, func(c *config.Network) bool { return label == "" || c.Settings.Name == name })
	if i < 0 {
		return nil, mistake{http.StatusNotFound, fmt.Sprintf("there is no network called “%s”", label)}
	}
	return d.newNetwork(all[i], report), nil
}

// write sends the view, with the message of an error in place of what was asked for.
func (v *view) write(w http.ResponseWriter, problem error) {
	code := http.StatusOK
	if problem != nil {
		v.Title, v.Message, code = "Nothing to show", problem.Error(), statusOf(problem)
	}
	var body bytes.Buffer
	if err := templates.ExecuteTemplate(&body, "layout.html", v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; base-uri 'none'; form-action 'self'")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(code)
	_, _ = body.WriteTo(w) // the reader has gone
}
