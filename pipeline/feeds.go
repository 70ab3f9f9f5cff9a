package pipeline

import (
	"io"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/input/payload"
	"ekmcd/internal/stateformat"
	"ekmcd/storage"
)

// feedsPartName names the part of a checkpoint that holds what the feeds remember.
const feedsPartName = "feeds"

// feeds has the feed of a network and of each that it uses, by the network's name.
type feeds map[string]*payload.Feed

func newFeeds(n config.Network, saved stateformat.FeedsV1) feeds {
	all := feeds{n.Settings.Name: payload.NewFeed(n.Decoder, n.Sensors)}
	for _, used := range n.Used {
		all[used.Settings.Name] = payload.NewFeed(used.Decoder, used.Sensors)
	}
	for name, feed := range all {
		feed.Restore(saved.Feeds[name])
	}
	return all
}

func (all feeds) save() stateformat.FeedsV1 {
	saved := stateformat.FeedsV1{Feeds: map[string]stateformat.FeedMemoryV1{}}
	for name, feed := range all {
		saved.Feeds[name] = feed.Save()
	}
	return saved
}

func (all feeds) part() storage.Part {
	saved := all.save()
	return storage.Part{Name: feedsPartName, Write: func(w io.Writer) error { return stateformat.Write(w, saved) }}
}

// reportWrongZone keeps a feed's finding in the status, and logs only the first.
func (l *loop) reportWrongZone(finding string) {
	if finding == "" {
		return
	}
	l.network.Status.Raise(status.WrongZone, finding)
	if !l.warnedOfZone {
		l.warnedOfZone = true
		l.network.Log.Warn("a clock seems to be in another time zone", "cause", finding)
	}
}
