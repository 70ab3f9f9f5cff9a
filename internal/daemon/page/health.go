package page

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
)

const (
	// refusalsShownFor is how long a refusal keeps the page from saying that everything is read.
	refusalsShownFor = time.Hour
	// usualBacklog is how many messages may wait without a notice, besides one for each sensor. A step's readings often come at once.
	usualBacklog = 1000
)

// health says whether everything is being read and stored.
type health struct {
	Level    string // "good", "notice" or "trouble"
	Headline string
	Troubles []trouble // first those that keep readings from being stored
}

// A trouble is something wrong with the daemon, or with one of its networks.
type trouble struct {
	Network             string // the labels of networks or shards, or empty for the daemon
	What, Cause, Advice string
	Since               time.Time
	stops               bool // whether readings are not stored because of it
}

func newHealth(r status.Report) health {
	all := daemonTroubles(r)
	var waiting []string
	for _, n := range r.Networks {
		all = append(all, networkTroubles(n)...)
		if n.Step.IsZero() {
			waiting = append(waiting, n.Label())
		}
	}
	if len(waiting) > 0 {
		all = append(all, trouble{
			Network: strings.Join(waiting, ", "), What: "waiting for the first step to close",
			Advice: "It closes when readings come from beyond its end and the lateness. If none come, check that the sensors publish to the network's subjects.",
		})
	}
	stopping := slices.DeleteFunc(slices.Clone(all), func(t trouble) bool { return !t.stops })
	others := slices.DeleteFunc(all, func(t trouble) bool { return t.stops })
	switch {
	case len(stopping) > 0:
		return health{"trouble", "Not everything is being read and stored", append(stopping, others...)}
	case len(r.Networks) == 0:
		return health{"good", "Standing by: this daemon has no shard", nil}
	case len(waiting) == len(r.Networks):
		return health{"notice", "No step has closed yet", others}
	case len(others) > 0:
		return health{"notice", "Readings are being stored, but something needs attention", others}
	case r.Member != "" && len(r.Networks) != len(r.Shards): // it knows nothing of the other daemons' problems
		return health{"good", "Everything in this daemon's shards is being read and stored", nil}
	}
	return health{"good", "Everything is being read and stored", nil}
}

func daemonTroubles(r status.Report) (all []trouble) {
	awaitsHistory := strings.Contains(r.NotReady, status.AwaitingHistory.Text()) // which its network reports, with other advice
	if r.NotReady != "" && !awaitsHistory {
		all = append(all, trouble{
			What: "not ready", Cause: r.NotReady, Since: r.NotReadySince, stops: true,
			Advice: "Check that NATS is running and can be reached. ekmcd keeps trying. What sensors publish while NATS is down can be lost.",
		})
	}
	if r.Stalled != "" {
		all = append(all, trouble{What: r.Stalled, Advice: "Restart the daemon. It goes on from its last checkpoint.", stops: true})
	}
	for _, s := range r.Shards {
		if s.Member == "" {
			all = append(all, trouble{
				Network: s.Network + "/" + s.Shard, What: "no daemon serves this shard", stops: true,
				Advice: "A takeover takes one or two leases. If it lasts longer, read the daemons' logs.",
			})
		}
	}
	return all
}

func networkTroubles(n status.Network) (all []trouble) {
	for _, p := range n.Problems {
		all = append(all, trouble{What: p.Kind.Text(), Cause: p.Cause, Advice: p.Kind.Advice(), Since: p.Since, stops: p.Kind.StopsReadings()})
	}
	if since := allDarkSince(n); !since.IsZero() {
		all = append(all, trouble{
			What: "every sensor that should report is dark", Since: since, stops: true,
			Advice: "Check the gateway or the feed that publishes their readings. Until they return, the estimates rest on old readings.",
		})
	}
	if n.Pending > usualBacklog+uint64(len(n.Sensors)) && !n.Has(status.NoBroker) {
		all = append(all, trouble{
			What:   fixed(float64(n.Pending), 0) + " messages wait in the stream",
			Advice: "What is shown is behind the sensors. Check that the count falls.",
		})
	}
	if lately := recentRefusals(n); len(lately) > 0 {
		all = append(all, trouble{
			What: "messages or readings were refused in the last hour", Cause: strings.Join(lately, "; "),
			Advice: "The network's page has the counts. Try a message with ekmcd decode.",
		})
	}
	for i := range all {
		all[i].Network = n.Label()
	}
	return all
}

// allDarkSince returns when the last sensor went dark, or the zero time if one still reports.
func allDarkSince(n status.Network) (since time.Time) {
	for _, s := range n.Sensors {
		if s.State == engine.Reporting || s.State == engine.Suspect {
			return time.Time{}
		}
		if s.DarkSince.After(since) {
			since = s.DarkSince
		}
	}
	return since
}

// recentRefusals describes the last refusal for each reason, if it is recent.
func recentRefusals(n status.Network) (all []string) {
	for _, reason := range slices.Sorted(maps.Keys(n.LastRefused)) {
		if last := n.LastRefused[reason]; time.Since(last.Time) < refusalsShownFor {
			all = append(all, fmt.Sprintf("%s: %s", reason, last.Detail))
		}
	}
	return all
}
