package page

import (
	"cmp"
	"context"
	"slices"
	"time"

	"ekmcd/imputer"
	"ekmcd/internal/audit"
	"ekmcd/internal/config"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/engine"
	"ekmcd/storage"
)

// states are in the order of an operator's interest.
var states = []engine.State{
	engine.Dark, engine.Suspect, engine.Excluded, engine.Reporting, engine.Hidden, engine.Virtual, engine.Planned, engine.Retired,
}

// A network is as much of one as this daemon serves.
type network struct {
	Name   string
	Zone   *time.Location
	Parts  []status.Network    // one for each shard that this daemon serves
	Owners []status.ShardOwner // in a cluster, of every shard
	Member string              // this daemon's id in the cluster

	config *config.Network
	shards []Shard
}

func (d Daemon) newNetwork(c *config.Network, r status.Report) *network {
	n := &network{Name: c.Settings.Name, Zone: cmp.Or(c.Table.Zone, time.UTC), Member: r.Member, config: c, shards: d.Shards(c.Settings.Name)}
	for _, shard := range n.shards {
		n.Parts = append(n.Parts, shard.Tracker.Network())
	}
	n.Owners = slices.DeleteFunc(slices.Clone(r.Shards), func(s status.ShardOwner) bool { return s.Network != n.Name })
	return n
}

// Step returns the start of the newest step that has closed in any shard.
func (n *network) Step() (newest time.Time) {
	for _, part := range n.Parts {
		if part.Step.After(newest) {
			newest = part.Step
		}
	}
	return newest
}

// Audited reports whether the audit is on.
func (n *network) Audited() bool { return n.config.Settings.Audit }

// IsDirection reports whether the values are directions.
func (n *network) IsDirection() bool { return n.config.Settings.Kind == imputer.Direction }

// IsCounter reports whether the values are totals. Its errors and its field are of the gain in a step.
func (n *network) IsCounter() bool { return n.config.Settings.Kind == imputer.Counter }

// hasStoredError reports whether the audit's table needs a column for the stored estimates' error.
func hasStoredError(rows []audit.Figures) bool {
	return slices.ContainsFunc(rows, func(f audit.Figures) bool { return f.StoredError > 0 })
}

// A stateCount is how many sensors are in a state.
type stateCount struct {
	State engine.State
	Count int
}

// Counts returns those of the states that some sensor has.
func (n *network) Counts() (counts []stateCount) {
	for _, state := range states {
		c := stateCount{State: state}
		for _, part := range n.Parts {
			c.Count += part.Count(state)
		}
		if c.Count > 0 {
			counts = append(counts, c)
		}
	}
	return counts
}

// A sensorRow is a sensor's state, with its newest stored point.
type sensorRow struct {
	*engine.SensorStatus
	Newest status.Sample
	shard  Shard
	ended  bool // it gets no more points
}

// Current returns its newest point, or none if it gets no more. It is for showing a value without its time.
func (s sensorRow) Current() status.Sample {
	if s.ended {
		return status.Sample{}
	}
	return s.Newest
}

// Since returns when it became dark or suspect, or the zero time.
func (s sensorRow) Since() time.Time { return cmp.Or(s.DarkSince, s.SuspectSince) }

func (n *network) sensors() (rows []sensorRow) {
	for p, part := range n.Parts {
		for i := range part.Sensors {
			rows = append(rows, n.row(p, i))
		}
	}
	return rows
}

func (n *network) sensor(id string) (sensorRow, bool) {
	for p, part := range n.Parts {
		if i := slices.IndexFunc(part.Sensors, func(s engine.SensorStatus) bool { return s.ID == id }); i >= 0 {
			return n.row(p, i), true
		}
	}
	return sensorRow{}, false
}

func (n *network) row(part, sensor int) sensorRow {
	s, shard := &n.Parts[part].Sensors[sensor], n.shards[part]
	return sensorRow{s, shard.Tracker.Newest(s.ID), shard, s.State == engine.Retired || n.pastMaxGap(s, n.Parts[part].Step)}
}

// pastMaxGap reports whether a sensor has been dark for too long to be estimated at a step.
func (n *network) pastMaxGap(s *engine.SensorStatus, step time.Time) bool {
	grid, limit := n.config.Settings.Grid, n.config.Settings.MaxGap
	return s.State == engine.Dark && limit > 0 && grid.Index(step)-grid.Index(s.DarkSince) >= int64(grid.Steps(limit))
}

// recallNewest reads the newest points back once after each shard's start.
func (d Daemon) recallNewest(ctx context.Context, n *network) {
	settings := n.config.Settings
	for p, part := range n.Parts {
		tracker := n.shards[p].Tracker
		if part.Step.IsZero() || part.StorageError != "" || !tracker.BeginRecall() {
			continue
		}
		step := settings.Grid.Index(part.Step)
		found, err := d.Storage.read(context.WithoutCancel(ctx), n.config, n.Name, "", step-int64(settings.Lag), step)
		if err != nil {
			d.Log.Warn("the status page has no values until the next step closes", "network", n.Name, "error", err)
		}
		points := make([]storage.Point, len(found))
		for i, point := range found {
			points[i] = point.ToWrite(n.Name)
		}
		tracker.Remember(points)
	}
}
