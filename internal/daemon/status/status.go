// Package status says what a running daemon is doing: as JSON, as a table, and as records for the dashboards.
package status

import (
	"maps"
	"slices"
	"sync"
	"time"

	"ekmcd/internal/audit"
	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/window"
)

// A Report is the body of /status. Users rely on its JSON names.
type Report struct {
	NotReady      string       `json:"not_ready,omitzero"`
	NotReadySince time.Time    `json:"not_ready_since,omitzero"`
	Stalled       string       `json:"stalled,omitzero"` // why /healthz would fail
	Networks      []Network    `json:"networks"`
	Member        string       `json:"member,omitzero"` // this daemon's id in its cluster
	Shards        []ShardOwner `json:"shards,omitzero"` // of the whole cluster
}

// A ShardOwner says which member of a cluster serves a shard.
type ShardOwner struct {
	Network string `json:"network"`
	Shard   string `json:"shard"`           // from 1
	Member  string `json:"member,omitzero"` // empty if nobody serves it
}

// A Network is the state of one network, or of one of its shards.
type Network struct {
	Name         string                `json:"name"`
	Shard        string                `json:"shard,omitzero"`
	Step         time.Time             `json:"step,omitzero"` // the newest that has closed
	Pending      uint64                `json:"messages_pending"`
	Refused      map[string]uint64     `json:"refused"`
	LastRefused  map[string]Refusal    `json:"last_refused,omitzero"` // by reason
	Unknown      []string              `json:"unknown_sensors,omitzero"`
	StorageError string                `json:"storage_error,omitzero"`
	LastStored   time.Time             `json:"last_stored,omitzero"` // by the wall clock
	Backfill     Backfill              `json:"backfill,omitzero"`
	Problems     []Problem             `json:"problems,omitzero"`
	Level        float64               `json:"interval_level,omitzero"`
	Audit        []audit.Figures       `json:"audit,omitzero"`
	Sensors      []engine.SensorStatus `json:"sensors"`
}

// Label returns the name, with the shard if there is one.
func (n Network) Label() string {
	if n.Shard == "" {
		return n.Name
	}
	return n.Name + "/" + n.Shard
}

// Count returns how many sensors are in a state.
func (n Network) Count(state engine.State) (count int) {
	for _, s := range n.Sensors {
		if s.State == state {
			count++
		}
	}
	return count
}

// Has reports whether the network has a problem of a kind.
func (n Network) Has(kind Kind) bool {
	return slices.ContainsFunc(n.Problems, func(p Problem) bool { return p.Kind == kind })
}

// Models returns how many sensors have a model.
func (n Network) Models() (count int) {
	for _, s := range n.Sensors {
		if s.Model != nil {
			count++
		}
	}
	return count
}

// Refusals returns the count over all reasons.
func (n Network) Refusals() (sum uint64) {
	for _, count := range n.Refused {
		sum += count
	}
	return sum
}

// A Tracker holds a network's latest state and points, for other goroutines to read. No method waits for the network.
type Tracker struct {
	grid window.Grid

	mu       sync.Mutex
	network  Network
	newest   map[string]Sample // by sensor
	recalled bool
	problems

	unknownSeen map[string]time.Time // when the stream stored the last reading of each unknown id
}

// NewTracker returns an empty tracker. The shard may be empty.
func NewTracker(name, shard string, grid window.Grid) *Tracker {
	return &Tracker{grid: grid, network: Network{Name: name, Shard: shard, Refused: map[string]uint64{}, Sensors: []engine.SensorStatus{}}, newest: map[string]Sample{}}
}

// Update replaces the state of the engine. It keeps the slice.
// The maps need degrees, so a plane is converted to them, with the origin at 0° N, 0° E.
func (t *Tracker) Update(step time.Time, sensors []engine.SensorStatus, origin sensor.Sensor) {
	const metresPerDegree = 111_195
	for i := range sensors {
		if site := &sensors[i].Site; !site.Geographic {
			site.X, site.Y, site.Geographic = (site.X-origin.X)/metresPerDegree, (site.Y-origin.Y)/metresPerDegree, true
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.network.Step, t.network.Sensors = step, sensors
}

// SetAudit replaces the audit's figures, and the level that intervals should hold. It keeps the slice.
func (t *Tracker) SetAudit(figures []audit.Figures, level float64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.network.Audit, t.network.Level = figures, level
}

// SetPending takes a new count of the messages that wait in the stream.
func (t *Tracker) SetPending(messages uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.network.Pending = messages
}

// Forget drops the sensors, their points and the problems of one run.
func (t *Tracker) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.network.Step, t.network.Sensors, t.problems = time.Time{}, []engine.SensorStatus{}, t.ofDaemon()
	t.network.Audit = nil
	clear(t.newest)
	t.recalled = false
}

// Network returns the latest state.
func (t *Tracker) Network() Network {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.network
	n.Refused, n.LastRefused, n.Unknown = maps.Clone(n.Refused), maps.Clone(n.LastRefused), slices.Clone(n.Unknown)
	n.LastStored, n.Problems, n.StorageError = t.lastStored, t.current(time.Now()), t.raised[WriteFailing].Cause
	return n
}
