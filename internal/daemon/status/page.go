package status

import (
	"bytes"
	_ "embed" // for the page
	"fmt"
	"html/template"
	"math"
	"net/http"
	"slices"

	"ekmcd/internal/engine"
)

//go:embed page.html
var pageSource string

var page = template.Must(template.New("").Funcs(template.FuncMap{
	"stamp":   stamp,
	"percent": func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
}).Parse(pageSource))

// shownInputs is how many of a sensor's inputs are listed and drawn, so that the map stays readable.
const shownInputs = 8

// A Page is the status page. It has no script and no outside asset.
type Page struct {
	Trackers []*Tracker
	// Neighbours returns the inputs of a sensor of the nth network, or nil if that network is busy.
	Neighbours func(n int, id string) []engine.Neighbour
}

type view struct {
	Names      []string
	Network    Network
	States     []engine.State
	Dots       []dot
	Chosen     *dot
	Neighbours []engine.Neighbour
	Links      []link
	Chart      *chart
}

// A dot is a sensor on a map of 100 by 100.
type dot struct {
	engine.SensorStatus
	X, Y, Radius float64
}

type link struct{ X, Y, Width float64 }

func (p Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if len(p.Trackers) == 0 {
		fmt.Fprintln(w, standingBy)
		return
	}
	v := view{States: []engine.State{engine.Reporting, engine.Dark, engine.Suspect, engine.Excluded, engine.Hidden, engine.Virtual}}
	for _, b := range p.Trackers {
		v.Names = append(v.Names, b.Network().Label())
	}
	n := max(slices.Index(v.Names, r.FormValue("network")), 0)
	v.Network = p.Trackers[n].Network()
	for _, state := range []engine.State{engine.Planned, engine.Retired} { // which few lists have
		if v.Network.Count(state) > 0 {
			v.States = append(v.States, state)
		}
	}
	v.Dots = place(v.Network.Sensors)
	find := func(id string) int { return slices.IndexFunc(v.Dots, func(d dot) bool { return d.ID == id }) }
	if i := find(r.FormValue("sensor")); i >= 0 {
		v.Chosen, v.Neighbours = &v.Dots[i], p.Neighbours(n, v.Dots[i].ID)
		v.Neighbours = v.Neighbours[:min(len(v.Neighbours), shownInputs)]
		v.Chart = newChart(p.Trackers[n].Series(v.Chosen.ID), p.Trackers[n].grid)
		for _, neighbour := range v.Neighbours {
			if j := find(neighbour.ID); j >= 0 {
				v.Links = append(v.Links, link{v.Dots[j].X, v.Dots[j].Y, 0.1 + 3*neighbour.Share})
			}
		}
	}

	var body bytes.Buffer
	if err := page.Execute(&body, v); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:")
	_, _ = body.WriteTo(w) // the reader has gone
}

// place fits the sensors on the map, with north up and equal scales.
func place(sensors []engine.SensorStatus) (dots []dot) {
	if len(sensors) == 0 {
		return nil
	}
	east, north := make([]float64, len(sensors)), make([]float64, len(sensors))
	for i, s := range sensors {
		east[i], north[i] = math.Remainder(s.Site.X-sensors[0].Site.X, 360)*math.Cos(sensors[0].Site.Y*math.Pi/180), s.Site.Y
	}
	left, right, bottom, top := slices.Min(east), slices.Max(east), slices.Min(north), slices.Max(north)
	scale := 88 / max(right-left, top-bottom, 1e-9)                   // which leaves a margin for the dots and the ring
	radius := min(max(14/math.Sqrt(float64(len(sensors))), 0.3), 2.2) // smaller as they crowd, but still visible
	for i, s := range sensors {
		dots = append(dots, dot{s, round(50 + scale*(east[i]-(left+right)/2)), round(50 - scale*(north[i]-(bottom+top)/2)), radius})
	}
	return dots
}

func round(v float64) float64 { return math.Round(100*v) / 100 }
