// Package memory keeps the daemon's memory close to what it holds, and estimates how much that will be.
package memory

import (
	"fmt"

	"ekmcd/internal/config"
)

const (
	mib = 1 << 20
	// workingBytes is what the heap holds besides the engines: running fits, messages and batches of points.
	workingBytes = 15 * mib
	// programBytes is the resident memory outside the heap, for the code and the runtime.
	programBytes = 45 * mib
	// slackPercent is for the pages that the heap has not yet reused or given back.
	slackPercent = 6
)

// An Estimate is a daemon's peak of resident memory, in bytes, and the two parts of it that keys limit.
type Estimate struct{ Total, History, Models int64 }

// Needed returns the estimate for a daemon that runs all of the networks, once their histories and models are at their limits.
func Needed(networks []config.Network) (e Estimate) {
	live := int64(workingBytes)
	for _, n := range networks {
		f := n.Settings.Footprint(len(n.Sensors))
		e.History, e.Models, live = e.History+f.History, e.Models+f.Models, live+f.History+f.Models+f.Sensors
	}
	e.Total = programBytes + live*int64(100+garbagePercent(uint64(live))+slackPercent)/100
	return e
}

func (e Estimate) String() string {
	const rounding = 10 // MiB; the total is not known more closely
	roundUp := func(bytes, unit int64) int64 { return (bytes + unit*mib - 1) / (unit * mib) * unit }
	return fmt.Sprintf("about %d MiB, with %d MiB of history (history_steps) and %d MiB of models (max_models)",
		roundUp(e.Total, rounding), roundUp(e.History, 1), roundUp(e.Models, 1))
}
