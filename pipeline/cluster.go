package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"ekmcd/internal/config"
	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/daemon/retry"
	"ekmcd/internal/daemon/status"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
)

// A membership runs the shards that the cluster gives this daemon. Each shard is a [network] of its own.
// Only this file imports package cluster.
type membership struct {
	*daemon
	shards  []cluster.Shard                           // in the order of the daemon's networks
	layouts atomic.Pointer[map[string]cluster.Layout] // by network; set before the daemon is ready
	member  atomic.Pointer[cluster.Member]            // nil until the daemon has joined
}

// planCluster adds every shard of each network, on standby, and returns the one job that runs them.
func (d *daemon) planCluster() ([]job, error) {
	m, count := &membership{daemon: d}, d.config.Cluster.Shards
	for _, c := range d.config.Networks {
		for i := range count {
			d.addNetwork(c, strconv.Itoa(i+1)).Standby.Store(true)
			m.shards = append(m.shards, cluster.Shard{Network: c.Settings.Name, Index: i, Count: count})
		}
	}
	d.checkReload, d.admin.Cluster = m.checkShardsKept, m.owners
	return []job{m.run}, nil
}

// owners returns this daemon's id and who serves each shard, as far as those are known.
func (m *membership) owners() (id string, owners []status.ShardOwner) {
	member := m.member.Load()
	if member == nil {
		return "", nil
	}
	holders := member.Holders()
	for _, s := range m.shards {
		if holder, known := holders[s]; known {
			owners = append(owners, status.ShardOwner{Network: s.Network, Shard: strconv.Itoa(s.Index + 1), Member: holder})
		}
	}
	return member.ID, owners
}

func (m *membership) run(ctx context.Context) error {
	retrier := retry.Retrier{Log: m.log, Running: m.running, Pause: m.networks[0].Pause}
	for m.running.Err() == nil {
		var member *cluster.Member
		err := retrier.Do(ctx, "joining the cluster", func(ctx context.Context) (err error) {
			member, err = m.join(ctx)
			return err
		})
		if errors.Is(err, retry.ErrStopping) {
			break
		} else if err != nil {
			return err
		}
		m.member.Store(member)
		m.log.Info("joined the cluster", "member", member.ID)
		for _, n := range m.networks {
			n.Bound.Store(true)
		}
		err = member.Run(ctx, m.running.Done(), m.shards, func(ctx context.Context, t *cluster.Term) error { return m.serve(ctx, member, t) })
		if !errors.Is(err, cluster.ErrBucketGone) {
			return err
		}
		m.log.Error("joining the cluster again", "error", err)
	}
	return nil
}

// serve runs a shard for one term, and puts it on standby again.
func (m *membership) serve(ctx context.Context, member *cluster.Member, t *cluster.Term) error {
	n := m.networks[slices.Index(m.shards, t.Shard)]
	n.Standby.Store(false)
	defer n.Reset()
	return m.runNetwork(ctx, t.Running, n, &shard{Term: t, member: member, layout: (*m.layouts.Load())[n.Name], halo: m.config.Cluster.Halo})
}

// join sees that each network has a stream, a layout and something to start from.
func (m *membership) join(ctx context.Context) (*cluster.Member, error) {
	c := m.config.Cluster
	js, replicas, err := m.broker.Replicate(c.Replicas)
	if err != nil {
		return nil, err
	}
	member, err := cluster.Join(ctx, js, cluster.Options{
		Name: c.Name, Replicas: replicas, Lease: c.Lease, MaxBytes: int64(m.config.NATS.MaxBytes), WriteTimeout: m.config.InfluxDB.Timeout,
		Dropped: func(ctx context.Context, network string) (time.Time, error) {
			return m.broker.Dropped(ctx, m.loaded(network).Subjects)
		},
	}, m.log)
	if err != nil {
		return nil, err
	}
	layouts := map[string]cluster.Layout{}
	var firstStarts []config.Network
	for _, n := range m.config.Networks {
		name := n.Settings.Name
		if err := m.bind(ctx, &n); err != nil {
			return nil, err
		}
		layouts[name], err = member.Layout(ctx, name, n.Sensors, c.Shards)
		if err != nil {
			return nil, err
		}
		if err := m.seed(ctx, member, n); err != nil {
			return nil, fmt.Errorf("carrying the state of network %s into the cluster: %w", name, err)
		}
		if found, err := member.HasCheckpoint(ctx, name, c.Shards); err != nil {
			return nil, err
		} else if !found {
			firstStarts = append(firstStarts, *m.loaded(name))
		}
	}
	// The files are not kept, since other members may take all the shards.
	if _, err := checkHistories(m.log, firstStarts); err != nil {
		return nil, retry.Fatalf("%w", err)
	}
	m.layouts.Store(&layouts)
	return member, nil
}

// loaded returns a network's configuration as last loaded.
func (m *membership) loaded(name string) *config.Network {
	return m.networks[slices.IndexFunc(m.networks, func(n *network) bool { return n.Name == name })].config.Load()
}

// seed gives the shards the checkpoint that this daemon saved when it ran alone, if there is one.
// That is then set aside whether it is used or not, since it will soon be stale.
func (m *membership) seed(ctx context.Context, member *cluster.Member, n config.Network) error {
	name, local, used := n.Settings.Name, m.state.Checkpoint(n.Settings.Name), false
	_, err := restore(ctx, &alone{Checkpoint: local}, n) // what this ekmcd cannot read must stay out of the cluster
	if errors.Is(err, storage.ErrNoCheckpoint) {
		return nil
	} else if err == nil {
		used, err = member.SaveSeed(ctx, name, m.config.Cluster.Shards, local.Parts())
	}
	if err != nil && !unusable(err) {
		return err
	}
	where, failure := local.SetAside(ctx)
	if used {
		m.log.Info("the shards start from this daemon's checkpoint", "network", name, "moved_to", where)
	} else {
		m.log.Warn("this daemon's checkpoint cannot be used, or the cluster has its own already", "network", name, "moved_to", where)
	}
	return failure
}

// checkShardsKept returns nil if a new sensor list leaves every sensor in its shard. One that moved would lose
// its readings in open steps, since the old shard would not write them and the new one has not kept them.
func (m *membership) checkShardsKept(next config.Network) error {
	name := next.Settings.Name
	moved := (*m.layouts.Load())[name].Moved(m.loaded(name).Sensors, next.Sensors)
	if len(moved) > 0 {
		m.log.Error("not reloaded, since sensors would move to another shard; stop every daemon, delete the cluster's buckets, and start again",
			"network", name, "sensors", moved)
		return fmt.Errorf("sensor %s would move to another shard; the log says what to do", status.Quoted(moved[0]))
	}
	return nil
}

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
		own.filters = c.AllSubjectsOf(c.Sensors)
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
