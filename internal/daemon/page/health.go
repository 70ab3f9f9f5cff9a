package page

import (
	"slices"
	"time"

	"ekmcd/internal/daemon/status"
)

// refusalsShownFor is how long a refusal keeps the page from saying that everything is read.
const refusalsShownFor = time.Hour

// health says whether everything is being read and stored.
type health struct {
	Level    string // "good", "notice" or "trouble"
	Headline string
	Troubles []trouble
}

// A trouble is something wrong with the daemon, or with one of its networks.
type trouble struct {
	Network             string // a shard's label, or empty for the daemon
	What, Cause, Advice string
	Since               time.Time
	stops               bool // whether readings are not stored because of it
}

func newHealth(r status.Report) health {
	h := health{Troubles: troubles(r)}
	some := func(is func(status.Network) bool) bool { return slices.ContainsFunc(r.Networks, is) }
	switch {
	case len(h.Troubles) > 0 && h.Troubles[0].stops:
		h.Level, h.Headline = "trouble", "Not everything is being read and stored"
	case len(h.Troubles) > 0:
		h.Level, h.Headline = "notice", "Readings are being stored, but something needs attention"
	case len(r.Networks) == 0:
		h.Level, h.Headline = "good", "Standing by: this daemon has no shard"
	case some(refusedLately):
		h.Level, h.Headline = "notice", "Some messages were refused in the last hour. The others are being read and stored"
	case some(func(n status.Network) bool { return n.Step.IsZero() }):
		h.Level, h.Headline = "notice", "Waiting for a network's first step to close"
	default:
		h.Level, h.Headline = "good", "Everything is being read and stored"
	}
	return h
}

func refusedLately(n status.Network) bool {
	for _, last := range n.LastRefused {
		if time.Since(last.Time) < refusalsShownFor {
			return true
		}
	}
	return false
}

// troubles returns first those that keep readings from being stored.
func troubles(r status.Report) []trouble {
	var stopping, others []trouble
	if r.NotReady != "" {
		stopping = append(stopping, trouble{
			What: "not ready", Cause: r.NotReady, Since: r.NotReadySince, stops: true,
			Advice: "Check that the server is running and can be reached. ekmcd keeps trying. What sensors publish while NATS is down can be lost.",
		})
	}
	if r.Stalled != "" {
		stopping = append(stopping, trouble{What: r.Stalled, Advice: "Restart the daemon. It goes on from its last checkpoint.", stops: true})
	}
	for _, s := range r.Shards {
		if s.Member == "" {
			stopping = append(stopping, trouble{
				Network: s.Network + "/" + s.Shard, What: "no daemon serves this shard", stops: true,
				Advice: "A takeover takes about one lease. If it lasts longer, read the daemons' logs.",
			})
		}
	}
	for _, n := range r.Networks {
		for _, p := range n.Problems {
			t := trouble{Network: n.Label(), What: p.Kind.Text(), Cause: p.Cause, Advice: p.Kind.Advice(), Since: p.Since, stops: p.Kind.StopsReadings()}
			if t.stops {
				stopping = append(stopping, t)
			} else {
				others = append(others, t)
			}
		}
	}
	return append(stopping, others...)
}
