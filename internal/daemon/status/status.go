// Package status says what a running daemon is doing: as JSON, as a table and as a page.
package status

import (
	"maps"
	"slices"
	"sync"
	"time"

	"ekmcd/internal/engine"
	"ekmcd/internal/sensor"
	"ekmcd/storage"
	"ekmcd/window"
)

// A Report is the body of /status. docs/status.md is its contract.
type Report struct {
	NotReady string    `json:"not_ready,omitzero"`
	Networks []Network `json:"networks"`
}

// A Network is the state of one.
type Network struct {
	Name         string            `json:"name"`
	Shard        string            `json:"shard,omitzero"`
	Step         time.Time         `json:"step,omitzero"` // the newest that has closed
	Pending      uint64            `json:"messages_pending"`
	Refused      map[string]uint64 `json:"refused"`
	Unknown      []string          `json:"unknown_sensors,omitzero"`
	StorageError string            `json:"storage_error,omitzero"`
	Sensors      []Sensor          `json:"sensors"`
}

// A Sensor is the state of one.
type Sensor struct {
	ID        string       `json:"id"`
	State     engine.State `json:"state"`
	DarkSince time.Time    `json:"dark_since,omitzero"`
	Model     *Model       `json:"model,omitzero"`

	Lat, Lon float64 `json:"-"` // a plane lies at 0° N, 0° E
}

// A Model describes one in service.
type Model struct {
	Error    float64   `json:"validation_error"`
	Coverage float64   `json:"validation_coverage"`
	Steps    int       `json:"steps"`
	Through  time.Time `json:"through"`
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

// Models returns how many sensors have one.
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

// recentSteps is how many of each sensor's points are remembered.
const recentSteps = 96

// A Sample is a stored point in brief.
type Sample struct {
	step                  int64
	Value, lower, upper   float32
	set, imputed, suspect bool
}

// A Board is where a network's goroutine posts its state for others to read. Nothing on it blocks.
type Board struct {
	grid   window.Grid
	origin sensor.Sensor // of a plane; only the goroutine that posts uses it

	mu      sync.Mutex
	network Network
	recent  map[string]*[recentSteps]Sample
}

// NewBoard returns an empty board. The shard may be empty.
func NewBoard(name, shard string, grid window.Grid) *Board {
	return &Board{grid: grid, network: Network{Name: name, Shard: shard, Refused: map[string]uint64{}, Sensors: []Sensor{}}, recent: map[string]*[recentSteps]Sample{}}
}

// Post replaces the state of the engine.
func (b *Board) Post(step time.Time, pending uint64, statuses []engine.SensorStatus) {
	const metresPerDegree = 111_195
	sensors := make([]Sensor, len(statuses))
	for i, s := range statuses {
		sensors[i] = Sensor{ID: s.ID, State: s.State, DarkSince: s.DarkSince, Lat: s.Y, Lon: s.X}
		if !s.Geographic {
			sensors[i].Lat, sensors[i].Lon = (s.Y-b.origin.Y)/metresPerDegree, (s.X-b.origin.X)/metresPerDegree
		}
		if m := s.Model; m != nil {
			sensors[i].Model = &Model{m.Error, m.Coverage, m.Steps, m.Through}
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.network.Step, b.network.Pending, b.network.Sensors = step, pending, sensors
}

// SetOrigin says which sensor of a plane is put at 0° N, 0° E.
func (b *Board) SetOrigin(s sensor.Sensor) { b.origin = s }

// Forget drops the sensors and their points.
func (b *Board) Forget() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.network.Step, b.network.Sensors, b.network.StorageError = time.Time{}, []Sensor{}, ""
	clear(b.recent)
}

// Refuse counts a refusal.
func (b *Board) Refuse(reason string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.network.Refused[reason]++
}

// ListUnknown adds an id that is not in the network's list.
func (b *Board) ListUnknown(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.network.Unknown = append(b.network.Unknown, id)
}

// Wrote takes the outcome of a write.
func (b *Board) Wrote(points []storage.Point, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.network.StorageError = ""; err != nil {
		b.network.StorageError = err.Error()
		return
	}
	for _, p := range points {
		if p.Measurement != b.network.Name {
			continue
		}
		if b.recent[p.Sensor] == nil {
			b.recent[p.Sensor] = new([recentSteps]Sample)
		}
		step := b.grid.Index(p.Time)
		if slot := &b.recent[p.Sensor][(step%recentSteps+recentSteps)%recentSteps]; !slot.set || slot.step <= step {
			*slot = Sample{step, float32(p.Value), float32(p.Lower), float32(p.Upper), true, p.Imputed, p.Suspect}
		}
	}
}

// Network returns the state last posted.
func (b *Board) Network() Network {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := b.network
	n.Refused, n.Unknown = maps.Clone(n.Refused), slices.Clone(n.Unknown)
	return n
}

// Series returns a sensor's recent points, oldest first.
func (b *Board) Series(id string) []Sample {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.recent[id] == nil {
		return nil
	}
	series := slices.DeleteFunc(slices.Clone(b.recent[id][:]), func(s Sample) bool { return !s.set })
	slices.SortFunc(series, func(p, q Sample) int { return int(p.step - q.step) })
	newest := series[len(series)-1].step
	return slices.DeleteFunc(series, func(s Sample) bool { return s.step <= newest-recentSteps })
}
