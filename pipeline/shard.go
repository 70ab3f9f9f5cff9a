package pipeline

import (
	"context"
	"time"

	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/input/config"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// deleteSeedTimeout limits how long tidying up can hold the loop. The next checkpoint tries again.
const deleteSeedTimeout = time.Minute

// A shard is the [assignment] that a cluster gives: one part of a network, for one term.
type shard struct {
	*cluster.Term
	member   *cluster.Member
	layout   cluster.Layout
	halo     int
	seedGone bool
}

func (s *shard) share(c config.Network) share {
	index, owners := s.Shard.Index, s.layout.Owners(c.Sensors)
	c.Sensors = s.layout.Sensors(c.Sensors, index, s.halo)
	c.Table.Sensors, c.Table.IgnoreUnlisted = c.Sensors, true
	c.Settings.Owns = func(listed sensor.Sensor) bool { return s.layout.Of(listed) == index }
	// One shard reports each refusal: that of the sensor, if it is known which, and otherwise the first.
	own := share{Network: c, reports: func(sensor, subject string) bool {
		if owner, named := owners[c.Decoder.SubjectSensor(subject)]; named { // even if this shard reads every subject, another may not
			return owner == index
		}
		return owners[sensor] == index
	}}
	if s.Shard.Count > 1 {
		own.filters = c.SubjectsOf(c.Sensors)
	}
	return own
}

func (s *shard) loaded() (unsaved, rewound bool) { return s.Seeded(), s.Repairs }

func (s *shard) whileOwner(_ context.Context, write func(context.Context) error) error {
	return s.Write(write)
}

// save also deletes the network's seed, once every shard has a checkpoint of its own.
func (s *shard) save(ctx context.Context, parts []storage.Part, reached time.Time) error {
	s.Reached = reached
	err := s.Save(ctx, parts)
	if err == nil && !s.seedGone {
		ctx, cancel := context.WithTimeout(ctx, deleteSeedTimeout)
		defer cancel()
		s.seedGone, _ = s.member.DeleteSeed(ctx, s.Shard.Network, s.Shard.Count)
	}
	return err
}
