package cluster

import (
	"context"

	"ekmcd/storage"
)

// A seed is a whole network's checkpoint, from a single daemon. A shard that has none of its own starts from it.
func seedKey(network string) string { return networkKey(network) + ".seed" }

// countSaved returns how many of a network's shards have a checkpoint.
func (m *Member) countSaved(ctx context.Context, network string, shards int) (n int, err error) {
	for index := range shards {
		r, _, err := m.readRecord(ctx, Shard{network, index, shards}.key())
		if err != nil {
			return 0, err
		}
		if r.Manifest != "" {
			n++
		}
	}
	return n, nil
}

// HasCheckpoint reports whether a network has a seed, or any of its shards a checkpoint.
func (m *Member) HasCheckpoint(ctx context.Context, network string, shards int) (bool, error) {
	if seed, _, err := m.readRecord(ctx, seedKey(network)); err != nil || seed.Manifest != "" {
		return err == nil, err
	}
	n, err := m.countSaved(ctx, network, shards)
	return n > 0, err
}

// SaveSeed stores a seed, and reports whether it did: it is too late once a shard has a checkpoint.
func (m *Member) SaveSeed(ctx context.Context, network string, shards int, parts []storage.Part) (bool, error) {
	if n, err := m.countSaved(ctx, network, shards); err != nil || n > 0 {
		return false, err
	}
	c := m.checkpoints(seedKey(network), "")
	if err := c.read(ctx); err != nil {
		return false, err
	}
	c.record = record{Term: c.record.Term + 1}
	return true, c.Save(ctx, parts)
}

// DeleteSeed deletes a network's seed if no shard needs it any more, and reports whether there is none left.
func (m *Member) DeleteSeed(ctx context.Context, network string, shards int) (bool, error) {
	c := m.checkpoints(seedKey(network), "")
	if err := c.read(ctx); err != nil || c.record.Manifest == "" {
		return err == nil, err
	}
	if n, err := m.countSaved(ctx, network, shards); err != nil || n < shards {
		return false, err
	}
	if err := c.commit(ctx, record{Term: c.record.Term}); err != nil {
		return false, err
	}
	return true, c.sweep(ctx, nil)
}
