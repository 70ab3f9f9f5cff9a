package page

import (
	"encoding/json"
	"net/http"
	"time"

	"ekmcd/internal/engine"
)

// mapData is what static/map.js draws. Only the page reads it, so it may change in any release.
type mapData struct {
	Geographic bool      `json:"geographic"`
	Step       time.Time `json:"step"`
	Zone       string    `json:"zone"`   // the name of the network's clock at that step
	Offset     int       `json:"offset"` // of that clock from UTC, in seconds
	Sensors    []mapDot  `json:"sensors"`
}

type mapDot struct {
	ID       string       `json:"id"`
	X        float64      `json:"x"`
	Y        float64      `json:"y"`
	State    engine.State `json:"state"`
	Value    string       `json:"value"`
	Selected bool         `json:"selected"`
}

func (d Daemon) serveMap(w http.ResponseWriter, r *http.Request) {
	data, err := d.newMap(r.URL.RawQuery)
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(data) // the reader has gone
}

// newMap takes the query of a network's view.
func (d Daemon) newMap(query string) (*mapData, error) {
	a, err := parseAddress(query)
	if err != nil {
		return nil, err
	}
	n, err := d.findNetwork(a.Get("network"), d.Report())
	if err != nil {
		return nil, err
	}
	selects, err := selection(a)
	if err != nil {
		return nil, err
	}
	served := map[string]sensorRow{}
	for _, s := range n.sensors() {
		served[s.ID] = s
	}
	data := &mapData{Geographic: n.config.Sensors[0].Geographic, Step: n.Step(), Sensors: []mapDot{}}
	data.Zone, data.Offset = data.Step.In(n.Zone).Zone()
	for _, site := range n.config.Sensors { // which have the list's own coordinates, as /grid does
		if s, ok := served[site.ID]; ok {
			data.Sensors = append(data.Sensors, mapDot{site.ID, site.X, site.Y, s.State, markedValue(s.Current()), selects(s)})
		}
	}
	return data, nil
}
