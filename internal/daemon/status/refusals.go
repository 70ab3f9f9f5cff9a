package status

import (
	"maps"
	"slices"
	"time"

	"ekmcd/internal/stateformat"
)

const (
	// MaxUnknownIDs keeps a broken feed from flooding the memory and the log. Every refusal is still counted.
	MaxUnknownIDs = 1000
	// keepUnknownFor is how long an id stays unknown after its last reading, so that a feed that was corrected
	// does not stay in the status for good. It allows for a sensor that reports once a week.
	keepUnknownFor = 8 * 24 * time.Hour
)

// A Refusal describes one refused message or reading.
type Refusal struct {
	Time    time.Time `json:"time"` // when the stream stored the message
	Subject string    `json:"subject"`
	Detail  string    `json:"detail"`
}

// Refuse counts a refusal, and keeps it as the last of its reason.
func (t *Tracker) Refuse(reason string, r Refusal) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.network.LastRefused == nil {
		t.network.LastRefused = map[string]Refusal{}
	}
	t.network.Refused[reason]++
	t.network.LastRefused[reason] = r
}

// ListUnknown takes an id that is not in the network's list, and when the stream stored its reading.
func (t *Tracker) ListUnknown(id string, stored time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.unknownSeen == nil {
		t.unknownSeen = map[string]time.Time{}
	}
	if _, listed := t.unknownSeen[id]; !listed {
		if len(t.unknownSeen) >= MaxUnknownIDs {
			return
		}
		t.network.Unknown = append(t.network.Unknown, id)
	}
	t.unknownSeen[id] = stored
}

// PruneUnknown drops the unknown ids that the sensor list has gained, and those that have long sent nothing.
func (t *Tracker) PruneUnknown(listed map[string]bool, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.unknownSeen, func(id string, seen time.Time) bool { return listed[id] || now.Sub(seen) > keepUnknownFor })
	t.network.Unknown = slices.DeleteFunc(t.network.Unknown, func(id string) bool {
		_, kept := t.unknownSeen[id]
		return !kept
	})
	if len(t.network.Unknown) == 0 {
		t.network.Unknown = nil // which the JSON leaves out
	}
}

// SaveRefusals returns the refusals and the unknown ids, for a checkpoint.
func (t *Tracker) SaveRefusals() stateformat.RefusalsV1 {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := &t.network
	saved := stateformat.RefusalsV1{Shard: n.Shard}
	for _, reason := range slices.Sorted(maps.Keys(n.Refused)) {
		last := n.LastRefused[reason]
		saved.Reasons = append(saved.Reasons, stateformat.RefusedV1{
			Reason: reason, Count: n.Refused[reason], Time: last.Time, Subject: last.Subject, Detail: last.Detail,
		})
	}
	for _, id := range n.Unknown {
		saved.Unknown = append(saved.Unknown, stateformat.UnknownIDV1{ID: id, Seen: t.unknownSeen[id]})
	}
	return saved
}

// RestoreRefusals replaces the refusals and the unknown ids with those of a checkpoint.
// If every shard starts from the checkpoint of a daemon that ran alone, only the first takes them.
func (t *Tracker) RestoreRefusals(saved stateformat.RefusalsV1) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := &t.network
	n.Refused, n.LastRefused, n.Unknown, t.unknownSeen = map[string]uint64{}, nil, nil, map[string]time.Time{}
	if saved.Shard != n.Shard && n.Shard != "1" {
		return
	}
	if len(saved.Reasons) > 0 {
		n.LastRefused = map[string]Refusal{}
	}
	for _, r := range saved.Reasons {
		n.Refused[r.Reason], n.LastRefused[r.Reason] = r.Count, Refusal{Time: r.Time, Subject: r.Subject, Detail: r.Detail}
	}
	for _, u := range saved.Unknown {
		n.Unknown, t.unknownSeen[u.ID] = append(n.Unknown, u.ID), u.Seen
	}
}
