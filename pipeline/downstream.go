package pipeline

import (
	"slices"

	"ekmcd/internal/input/config"
	"ekmcd/storage"
)

// sendEstimates publishes those of some stored points, if the network asks for that. A failure stops nothing.
func (n *network) sendEstimates(points []storage.Point) {
	// A reload can change this subject but not those that are read, so the check at loading is not enough.
	reads := func(other config.Network) bool { return other.Receives(n.Publish) }
	if n.Publish == "" || slices.ContainsFunc(n.daemon.config.Networks, reads) {
		return
	}
	if err := n.daemon.broker.SendEstimates(n.Publish, points); err != nil && n.logged.due("estimates") {
		n.log.Warn("estimates were not published", "subject", n.Publish, "error", err)
	}
}
