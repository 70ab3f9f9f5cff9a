package page

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
	"ekmcd/internal/input/timetext"
	"ekmcd/internal/sensor"
)

// shownNeighbours is how many of a sensor's inputs are listed. The others have small shares.
const shownNeighbours = 10

// A sensorView is one sensor's page.
type sensorView struct {
	sensorRow
	Network    *network
	Level      float64 // that intervals should hold
	Range      stepRange
	Steps      []stepRow // oldest first
	Chart      *chart    // nil without a point
	ReadError  error     // why the points could not be read
	Neighbours []related
	Busy       bool      // the loop did not say what its neighbours are
	Quantities []related // the other networks' sensors with the same id
}

// A related sensor is a neighbour, or another quantity of the same station.
type related struct {
	sensorRow // without a status if another daemon serves it
	Network   *network
	ID        string
	Share     float64 // of a neighbour
}

func (d Daemon) newSensorView(ctx context.Context, n *network, a address, report status.Report) (v *sensorView, err error) {
	id, settings := a.Get("sensor"), n.config.Settings
	if _, served := n.sensor(id); !served {
		return nil, n.lacks(id)
	}
	v = &sensorView{Network: n, Level: settings.Level}
	v.Range, err = newStepRange(a, n)
	if err != nil {
		return nil, err
	}
	d.recallNewest(ctx, n)
	v.sensorRow, _ = n.sensor(id)
	v.Steps, v.ReadError = d.readSteps(ctx, n, v.sensorRow, v.Range)
	v.Chart = newChart(v.Steps, v.Range, n.IsDirection())

	neighbours := v.shard.Neighbours(id)
	v.Busy = neighbours == nil
	for _, neighbour := range neighbours[:min(len(neighbours), shownNeighbours)] {
		row, _ := n.sensor(neighbour.ID)
		v.Neighbours = append(v.Neighbours, related{row, n, neighbour.ID, neighbour.Share})
	}
	for _, c := range d.Networks() {
		if other := d.newNetwork(c, report); other.Name != n.Name && other.lists(id) {
			d.recallNewest(ctx, other)
			row, _ := other.sensor(id)
			v.Quantities = append(v.Quantities, related{sensorRow: row, Network: other, ID: id})
		}
	}
	return v, nil
}

func (n *network) lists(id string) bool {
	return slices.ContainsFunc(n.config.Sensors, func(s sensor.Sensor) bool { return s.ID == id })
}

// lacks says why this daemon cannot show a sensor.
func (n *network) lacks(id string) error {
	if !n.lists(id) {
		return mistake{http.StatusNotFound, fmt.Sprintf("the network %s has no sensor “%s”", n.Name, id)}
	}
	message := fmt.Sprintf("the network %s has not started yet", n.Name)
	if len(n.Owners) > 0 {
		owners := make([]string, len(n.Owners))
		for i, o := range n.Owners {
			owners[i] = "shard " + o.Shard + ": " + owner(o.Member)
		}
		message = fmt.Sprintf("this daemon does not serve the sensor “%s” just now (%s)", id, strings.Join(owners, "; "))
	}
	return mistake{http.StatusServiceUnavailable, message}
}

var suspectCauses = map[string]string{
	"stuck":  "It repeats one value while its neighbours change.",
	"spike":  "Its reading is far from what its neighbours suggest.",
	"drift":  "Its readings have long been to one side of what its neighbours suggest.",
	"absurd": "Its reading is far outside the network's range, or looks like an error code.",
}

// Why explains the sensor's state.
func (v *sensorView) Why() string {
	switch {
	case v.Network.Step().IsZero():
		return "The network has closed no step yet."
	case v.State == engine.Dark && v.ended:
		return "It has been dark for longer than max_gap, which is " + timetext.FormatDuration(v.Network.config.Settings.MaxGap) +
			", so its values are no longer estimated."
	}
	return map[engine.State]string{
		engine.Dark:     "It sends no readings, so its values are estimated.",
		engine.Suspect:  suspectCauses[v.SuspectCause] + " Its readings are marked, and no estimate uses them.",
		engine.Excluded: "Its readings are excluded, so its values are estimated.",
		engine.Hidden:   "The sensor list hides it, so its values are estimated, and compared with what it sends.",
		engine.Virtual:  "It has never reported, so its values are estimated from the sensors around it.",
		engine.Planned:  "It is not installed yet, so it has no values.",
		engine.Retired:  "It is retired, so it has no new values.",
	}[v.State]
}
