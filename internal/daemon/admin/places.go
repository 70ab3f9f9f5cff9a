package admin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"ekmcd/internal/place"
)

const (
	// turnTimeout is how long a request waits for those before it: several grids of the largest size.
	turnTimeout = 15 * time.Second
	// sendTimeout keeps a client that does not read from holding an answer in memory.
	sendTimeout = time.Minute
)

// A placeRoute is /estimate or /grid. It works on the snapshots that the loops publish, and on one request
// at a time, so that however many come, it takes one processor at most.
type placeRoute struct {
	server *Server
	parse  func(*place.Network, url.Values) (place.Query, error)
	turn   chan struct{} // full while a request is worked on
}

func (s *Server) placeRoute(parse func(*place.Network, url.Values) (place.Query, error)) placeRoute {
	return placeRoute{s, parse, make(chan struct{}, 1)}
}

func (p placeRoute) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := p.answer(r)
	if refusal, ok := errors.AsType[place.RefusalError](err); ok {
		http.Error(w, err.Error(), refusal.Status)
		return
	} else if r.Context().Err() != nil { // the client has gone
		return
	} else if err != nil {
		p.server.Log.Error("a place was not estimated", "request", r.URL.RequestURI(), "error", err)
		http.Error(w, "the estimate failed; the daemon's log has the cause", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", answer.ContentType())
	if cells := answer.Elsewhere(); cells > 0 {
		w.Header().Set(place.ElsewhereHeader, strconv.Itoa(cells))
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(sendTimeout)) // the server's connections all allow one
	_ = answer.Write(w)                                                             // the client has gone
}

func (p placeRoute) answer(r *http.Request) (*place.Answer, error) {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, place.RefusalError{Status: http.StatusBadRequest, Cause: "the parameters cannot be read: " + err.Error()}
	}
	network, err := p.server.placesOf(values.Get("network"))
	if err != nil {
		return nil, err
	}
	query, err := p.parse(network, values) // before the wait, so that a refusal is quick
	if err != nil {
		return nil, err
	}
	waiting, stop := context.WithTimeout(r.Context(), turnTimeout)
	defer stop()
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
		return network.Answer(r.Context(), query)
	case <-waiting.Done():
		return nil, place.RefusalError{Status: http.StatusServiceUnavailable, Cause: "the daemon is busy with other requests for " + r.URL.Path + "; try again"}
	}
}

// placesOf joins the snapshots of a network's shards. The name may be empty if there is only one network.
func (s *Server) placesOf(name string) (*place.Network, error) {
	var names []string
	for _, n := range s.Networks {
		names = append(names, n.Name)
	}
	names = slices.Compact(names)
	switch {
	case name == "" && len(names) == 1:
		name = names[0]
	case name == "":
		return nil, place.RefusalError{Status: http.StatusBadRequest, Cause: fmt.Sprintf("give network, as one of %q", names)}
	case !slices.Contains(names, name):
		return nil, place.RefusalError{Status: http.StatusNotFound, Cause: fmt.Sprintf("there is no network %.70q, only %q", name, names)}
	}
	var joined *place.Network
	for _, n := range s.running() {
		switch shard := n.Places.Load(); {
		case n.Name != name:
		case shard == nil:
			return nil, place.RefusalError{Status: http.StatusServiceUnavailable, Cause: "network " + name + " is starting; try again"}
		case joined == nil:
			joined = new(*shard)
		default:
			joined.Shards = slices.Concat(joined.Shards, shard.Shards)
		}
	}
	if joined == nil {
		return nil, place.RefusalError{Status: http.StatusServiceUnavailable, Cause: "this daemon serves no shard of network " + name + " just now; ask another of the cluster"}
	}
	return joined, nil
}
