package pipeline

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
)

// A question asks a network's goroutine whom a sensor leans on.
type question struct {
	id     string
	answer chan []engine.Neighbour
}

// post puts the engine's state where the metrics and the status page find it, and answers the page.
func (n *network) post() {
	s := n.driver.Status()
	if last := n.metrics.status.Load(); !s.Step.Equal(last.Step) || time.Since(n.posted) > time.Second {
		n.posted = time.Now()
		n.board.Update(s.Step, n.reader.Pending, n.driver.Sensors())
	}
	n.metrics.observe(s, n.reader.Pending)
	for range len(n.questions) {
		q := <-n.questions
		q.answer <- n.driver.Neighbours(q.id)
	}
}

// neighbours gives up on a network that is waiting for a fit or a server.
func (n *network) neighbours(id string) []engine.Neighbour {
	q := question{id, make(chan []engine.Neighbour, 1)}
	select {
	case n.questions <- q:
	default:
		return nil
	}
	select {
	case neighbours := <-q.answer:
		return neighbours
	case <-time.After(2 * time.Second):
		return nil
	}
}

func (d *daemon) report() (r status.Report) {
	if err := d.ready(); err != nil {
		r.NotReady = err.Error()
	}
	r.Networks = []status.Network{}
	for _, n := range d.served() {
		r.Networks = append(r.Networks, n.board.Network())
	}
	return r
}

func (d *daemon) handleStatus(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		networks := d.served()
		page := status.Page{Neighbours: func(n int, id string) []engine.Neighbour { return networks[n].neighbours(id) }}
		for _, n := range networks {
			page.Trackers = append(page.Trackers, n.board)
		}
		page.ServeHTTP(w, r)
	})
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(d.report()) // the reader has gone
	})
}

// recordHealth writes a network's health to InfluxDB until ctx ends, and its sensors' when a step has
// closed or an hour has passed. What cannot be written is not kept: the next record supersedes it.
func (n *network) recordHealth(ctx context.Context) {
	var step, written time.Time
	for tick := time.Tick(n.daemon.config.InfluxDB.HealthEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		if !n.served() {
			continue
		}
		now, state := time.Now(), n.board.Network()
		sensors := len(state.Sensors) > 0 && (!state.Step.Equal(step) || now.Sub(written) > time.Hour)
		if err := n.daemon.influx.WriteRecords(ctx, n.board.Records(now, sensors)); err != nil {
			n.log.Debug("health was not recorded", "error", err)
		} else if sensors {
			step, written = state.Step, now
		}
	}
}
