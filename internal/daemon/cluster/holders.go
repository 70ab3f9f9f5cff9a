package cluster

import "time"

// holders is who held each shard's lease when a member last counted them.
type holders struct {
	byShard map[Shard]string
	expires time.Time // by when every one of those leases has been renewed or lost
}

// Holders returns the id of the member that holds each shard, and "" for a free one. It does not wait for NATS,
// and any goroutine may call it. It returns nil if the leases have not been read for the length of one.
// The caller must not change the map.
func (m *Member) Holders() map[Shard]string {
	h := m.holders.Load()
	if h == nil || time.Now().After(h.expires) {
		return nil
	}
	return h.byShard
}

// keepHolders takes the values in the bucket of leases.
func (m *Member) keepHolders(shards []Shard, entries map[string]string) {
	h := holders{byShard: map[Shard]string{}, expires: time.Now().Add(m.options.Lease)}
	for _, s := range shards {
		h.byShard[s] = entries["shard."+s.key()]
	}
	m.holders.Store(&h)
}
