package cluster

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Serve does a shard's work until the term's Running ends, or ctx ends because its lease is lost.
// An error needs an operator, and ends the member.
type Serve func(ctx context.Context, t *Term) error

// A workload says how many shards each member held a moment ago, and which shards were free.
type workload struct {
	loads map[string]int // by member
	free  []Shard
}

func (c workload) lightest() int { return slices.Min(slices.Collect(maps.Values(c.loads))) }

// shouldGive reports whether a member is the one to give a shard up, so that the loads come within one of each other.
func (c workload) shouldGive(id string) bool {
	for other, load := range c.loads {
		if load > c.loads[id] || load == c.loads[id] && other > id {
			return false
		}
	}
	return len(c.free) == 0 && c.loads[id] > c.lightest()+1
}

// Run serves this member's share of the shards until stop is closed or a bucket is gone, and each has been handed back.
// The members that hold the fewest shards take the free ones. After half a lease, any member does.
func (m *Member) Run(ctx context.Context, stop <-chan struct{}, shards []Shard, serve Serve) (failure error) {
	held, freeSince := map[Shard]*lease{}, map[Shard]time.Time{}
	failures := make(chan error, len(shards))
	work, abandon := context.WithCancel(ctx)
	defer abandon()
	var holders sync.WaitGroup
	defer func() {
		m.resign(ctx)
		for _, l := range held {
			l.giveUp()
		}
		holders.Wait()
		for len(failures) > 0 {
			failure = errors.Join(failure, <-failures)
		}
	}()

	var lastError string // so that the same one is logged once
	announced := false   // the first round takes nothing, so that daemons that start together see each other first
	for tick := time.Tick(m.options.Lease / roundsPerLease); ; {
		maps.DeleteFunc(held, func(_ Shard, l *lease) bool { return l.ended.Load() })
		c, err := m.count(ctx, shards)
		if errors.Is(err, ErrBucketGone) {
			abandon() // a holder may be waiting to read from that bucket
			return err
		} else if err != nil && err.Error() != lastError {
			m.log.Warn("the cluster's leases cannot be shared out", "error", err)
		}
		lastError = fmt.Sprint(err)
		if err == nil {
			maps.DeleteFunc(freeSince, func(s Shard, _ time.Time) bool { return !slices.Contains(c.free, s) })
		}
		for _, s := range c.free {
			if freeSince[s].IsZero() {
				freeSince[s] = time.Now()
			}
			if !announced || held[s] != nil || c.loads[m.ID] > c.lightest() && time.Since(freeSince[s]) < m.options.Lease/waitsPerLease {
				continue
			}
			if l := m.take(ctx, s); l != nil {
				held[s] = l
				c.loads[m.ID]++
				holders.Go(func() {
					if err := l.hold(work, serve); err != nil {
						failures <- err
					} else {
						l.ended.Store(true)
					}
				})
			}
		}
		announced = announced || err == nil
		if err == nil && c.shouldGive(m.ID) {
			giveUpOne(shards, held)
		}

		select {
		case <-stop:
			return nil
		case err := <-failures:
			return err
		case <-tick:
		}
	}
}

// giveUpOne gives up the last shard that is held, which goes on being the last until it is gone.
func giveUpOne(shards []Shard, held map[Shard]*lease) {
	for _, s := range slices.Backward(shards) {
		if l := held[s]; l != nil {
			l.giveUp()
			return
		}
	}
}

// count renews this member's presence, and returns the workload. It ignores members that are configured
// with other shards, since they would never take a shard that was given up for them.
func (m *Member) count(ctx context.Context, shards []Shard) (workload, error) {
	ctx, cancel := context.WithTimeout(ctx, m.options.Lease/countsPerLease)
	defer cancel()
	if err := m.checkBuckets(ctx); errors.Is(err, ErrBucketGone) {
		return workload{}, err
	}
	kind := digest(shards)
	if _, err := m.leases.PutString(ctx, "member."+m.ID, kind); err != nil {
		return workload{}, err
	}
	entries, err := m.liveLeases(ctx)
	if err != nil {
		return workload{}, err
	}
	m.keepHolders(shards, entries)
	c := workload{loads: map[string]int{m.ID: 0}}
	for key, value := range entries {
		if id, ok := strings.CutPrefix(key, "member."); ok && value == kind {
			c.loads[id] = 0
		}
	}
	for _, s := range shards {
		holder, taken := entries["shard."+s.key()]
		if _, present := c.loads[holder]; present {
			c.loads[holder]++
		} else if !taken {
			c.free = append(c.free, s)
		}
		delete(entries, "shard."+s.key())
	}
	for _, s := range shards {
		for key := range entries {
			if s.Index == 0 && strings.HasPrefix(key, "shard."+networkKey(s.Network)+".") {
				return workload{}, fmt.Errorf("another daemon cuts network %s into another number of shards; stop them all to change cluster.shards", s.Network)
			}
		}
	}
	return c, nil
}

// digest names a set of shards.
func digest(shards []Shard) string {
	keys := make([]string, len(shards))
	for i, s := range shards {
		keys[i] = s.key()
	}
	slices.Sort(keys)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(keys, " "))))
}

// liveLeases returns the values in the bucket. A watch could not take their place, since a key expires silently.
func (m *Member) liveLeases(ctx context.Context) (map[string]string, error) {
	stream, err := m.js.Stream(ctx, "KV_"+m.leases.Bucket())
	if err != nil {
		return nil, err
	}
	prefix := "$KV." + m.leases.Bucket() + "."
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(prefix+">"))
	if err != nil {
		return nil, err
	}
	entries := map[string]string{}
	for subject := range info.State.Subjects {
		switch entry, err := m.leases.Get(ctx, strings.TrimPrefix(subject, prefix)); {
		case err == nil:
			entries[entry.Key()] = string(entry.Value())
		case !errors.Is(err, jetstream.ErrKeyNotFound):
			return nil, err
		}
	}
	return entries, nil
}

// resign tells the others not to leave shards to this member.
func (m *Member) resign(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, m.requestTimeout())
	defer cancel()
	_ = m.leases.Delete(ctx, "member."+m.ID) // if this fails, it expires
}
