package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ekmcd/internal/daemon/cluster"
	"ekmcd/internal/input/config"
	"ekmcd/storage"
)

// runCluster serves this daemon's share of the shards until it has stopped.
func (d *daemon) runCluster(ctx context.Context, state *storage.StateDir) error {
	for {
		err := d.runMember(ctx, state)
		if !errors.Is(err, cluster.ErrBucketGone) {
			return err
		}
		if d.log.Error("joining the cluster again", "error", err); d.isStopping() {
			return nil
		}
	}
}

func (d *daemon) runMember(ctx context.Context, state *storage.StateDir) error {
	var member *cluster.Member
	err := d.networks[0].retry(ctx, "joining the cluster", func(ctx context.Context) (err error) {
		member, err = d.join(ctx, state)
		return err
	})
	if errors.Is(err, errStopping) {
		return nil
	} else if err != nil {
		return err
	}
	d.log.Info("joined the cluster", "member", member.ID)

	shards, networks := make([]cluster.Shard, len(d.networks)), map[cluster.Shard]*network{}
	for i, n := range d.networks {
		shards[i], networks[n.shard.Shard] = n.shard.Shard, n
		n.bound.Store(true)
	}
	return member.Run(ctx, d.stopping, shards, func(ctx context.Context, t *cluster.Term) error {
		return networks[t.Shard].serve(ctx, member, t)
	})
}

// join sees that each network has a stream and a layout, and hands on what this daemon saved when it ran alone.
func (d *daemon) join(ctx context.Context, state *storage.StateDir) (*cluster.Member, error) {
	c := d.config.Cluster
	js, replicas, err := d.broker.Replicate(c.Replicas)
	if err != nil {
		return nil, err
	}
	member, err := cluster.Join(ctx, js, cluster.Options{
		Name: c.Name, Replicas: replicas, Lease: c.Lease, WriteTimeout: d.config.InfluxDB.Timeout, Dropped: d.dropped,
	}, d.log)
	if err != nil {
		return nil, err
	}
	for i, nc := range d.config.Networks {
		if _, err := d.broker.Bind(ctx, nc.Subjects); err != nil {
			return nil, err
		}
		layout, err := member.Layout(ctx, nc.Settings.Name, nc.Sensors, c.Shards)
		if err != nil {
			return nil, err
		}
		for _, n := range d.networks[i*c.Shards:][:c.Shards] {
			n.shard.layout.Store(&layout)
		}
		if err := d.sow(ctx, member, nc.Settings.Name, state.Checkpoint(nc.Settings.Name)); err != nil {
			return nil, fmt.Errorf("carrying the state of network %s into the cluster: %w", nc.Settings.Name, err)
		}
	}
	return member, nil
}

func (d *daemon) dropped(ctx context.Context, network string) (time.Time, error) {
	i := slices.IndexFunc(d.config.Networks, func(n config.Network) bool { return n.Settings.Name == network })
	return d.broker.Dropped(ctx, d.config.Networks[i].Subjects)
}

// sow makes a local checkpoint the seed of a network's shards. It is set aside whether used or not, since it will soon be stale.
func (d *daemon) sow(ctx context.Context, member *cluster.Member, network string, local *storage.Checkpoint) error {
	sown, err := false, local.Load(ctx)
	if errors.Is(err, storage.ErrNoCheckpoint) {
		return nil
	} else if err == nil {
		sown, err = member.SaveSeed(ctx, network, d.config.Cluster.Shards, local.Parts())
	}
	if err != nil && !errors.Is(err, storage.ErrDamaged) {
		return err
	}
	where, failure := local.SetAside(ctx)
	if sown {
		d.log.Info("the shards start from this daemon's checkpoint", "network", network, "moved_to", where)
	} else {
		d.log.Warn("this daemon's checkpoint is damaged, or the cluster has its own already", "network", network, "moved_to", where)
	}
	return failure
}

// reapSeed deletes the network's seed once every shard has a checkpoint of its own.
func (s *shard) reapSeed(ctx context.Context) {
	if !s.reaped {
		ctx, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		s.reaped, _ = s.member.DeleteSeed(ctx, s.Network, s.Count) // the next checkpoint tries again
	}
}
