package pipeline

import (
	"context"
	"sync/atomic"

	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/input/config"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// A shard is what a network has besides when it is one part of a configured network, which this
// daemon may serve from time to time. Without a cluster it is nil, and everything is the network's own.
type shard struct {
	cluster.Shard
	layout atomic.Pointer[cluster.Layout] // nil until the cluster is joined
	whole  atomic.Pointer[config.Network] // as last loaded
	ended  atomic.Pointer[chan struct{}]  // closed when the tenure ends; nil between tenures

	member *cluster.Member
	tenure *cluster.Term
	owners map[string]int // the shard of each listed sensor
	reaped bool
}

// serve runs the network for one tenure of its shard.
func (n *network) serve(ctx context.Context, member *cluster.Member, t *cluster.Term) error {
	s, ended := n.shard, make(chan struct{})
	s.ended.Store(&ended)
	s.member, s.tenure, n.checkpoints, n.stopping = member, t, t, t.Leaving
	n.configure(*s.whole.Load())
	defer func() {
		s.ended.Store(nil)
		close(ended)
		n.session, n.stopping = session{}, n.daemon.stopping
		n.pulse.rest()
		n.board.Forget()
		n.bound.Store(true)
	}()
	return n.run(ctx)
}

// served reports whether this daemon runs the network just now.
func (n *network) served() bool { return n.shard == nil || n.shard.ended.Load() != nil }

// configure takes the network's part of a configuration.
func (n *network) configure(c config.Network) {
	n.Network = c
	n.board.SetOrigin(c.Sensors[0])
	s := n.shard
	if s == nil {
		return
	}
	layout := s.layout.Load()
	n.Sensors = layout.Sensors(c.Sensors, s.Index, n.daemon.config.Cluster.Halo)
	n.Table.Sensors, n.Table.IgnoreUnlisted = n.Sensors, true
	n.Settings.Owns = func(listed sensor.Sensor) bool { return layout.Of(listed) == s.Index }
	s.owners = layout.Owners(c.Sensors)
}

// strays returns the sensors that a new list would move to another shard. Their readings in open steps
// would be lost, since the old shard would not write them and the new one has not kept them.
func (s *shard) strays(next []sensor.Sensor) (ids []string) {
	layout := s.layout.Load()
	if layout == nil {
		return nil
	}
	owners := layout.Owners(s.whole.Load().Sensors)
	for _, sensor := range next {
		if owner, listed := owners[sensor.ID]; listed && owner != layout.Of(sensor) {
			ids = append(ids, sensor.ID)
		}
	}
	return ids
}

// filters returns the subjects of each sensor that the network reads, or nil if it must read them all.
func (n *network) filters() [][]string {
	if n.shard == nil || n.shard.Count == 1 {
		return nil
	}
	return n.SubjectsOf(n.Sensors)
}

// answersFor reports whether a refusal is this network's to count and pass on, so that only one shard
// does: that of the sensor, if it is known which, and otherwise the first.
func (n *network) answersFor(sensor, subject string) bool {
	s := n.shard
	if s == nil {
		return true
	}
	if owner, named := s.owners[n.Decoder.SubjectSensor(subject)]; named { // even if this shard reads every subject, another may not
		return owner == s.Index
	}
	return s.owners[sensor] == s.Index
}

// store writes points, if the network is still this daemon's.
func (n *network) store(ctx context.Context, batch []storage.Point) error {
	if n.shard == nil {
		return n.daemon.sink.Write(ctx, batch)
	}
	return n.shard.tenure.Write(func(ctx context.Context) error { return n.daemon.sink.Write(ctx, batch) })
}
