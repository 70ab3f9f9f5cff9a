package window

import (
	"io"
	"slices"

	"ekmcd/internal/stateformat"
)

// Save writes the window's state, but for its closed steps: see [Window.Blocks].
func (w *Window) Save(to io.Writer) error {
	m := &w.Mark
	saved := stateformat.WindowV1{
		Mark: stateformat.WatermarkV1{
			Round: m.Round, Median: m.Median, Base: m.Base, Since: m.Since, Now: m.Now, Active: m.Active, Ahead: m.Ahead,
		},
		Started: w.Started, Next: w.Next, Through: w.Through, Silent: w.Silent,
		Open: convertOpen(w.allOpen(), saveSamples),
	}
	for _, c := range m.Voters {
		saved.Mark.Voters = append(saved.Mark.Voters, stateformat.VoterV1{Votes: c.Votes, Newest: c.Newest, Heard: c.Heard, Moved: c.Moved})
	}
	for _, old := range w.Old {
		saved.Old = append(saved.Old, stateformat.OldCellV1{Step: old.Step, Samples: saveSamples(old.Samples)})
	}
	return stateformat.Write(to, saved)
}

// Load returns the window that Save wrote, which then needs all its blocks.
// The grid must be the same; the rest of config may differ.
func Load(config Config, from io.Reader) (*Window, error) {
	w := New(config)
	if !w.usable() {
		return nil, errNoStep
	}
	var saved stateformat.WindowV1
	if err := stateformat.Read(from, &saved); err != nil {
		return nil, err
	}
	m := saved.Mark
	w.Mark = watermark{Round: m.Round, Median: m.Median, Base: m.Base, Since: m.Since, Now: m.Now}
	for _, v := range m.Voters {
		w.Mark.Voters = append(w.Mark.Voters, clock{Votes: v.Votes, Newest: v.Newest, Heard: v.Heard, Moved: v.Moved})
	}
	w.Mark.recount(&w.config) // the lateness may have changed
	w.Started, w.Next, w.Through, w.Silent = saved.Started, saved.Next, saved.Through, saved.Silent
	w.Open = convertOpen(saved.Open, loadSamples)
	for _, step := range w.Open {
		for sensor := range step {
			w.openSteps = extended(w.openSteps, sensor)
			w.openSteps[sensor]++
		}
	}
	for _, old := range saved.Old {
		w.Old = append(w.Old, oldStep{Step: old.Step, Samples: loadSamples(old.Samples)})
	}
	return w, nil
}

func convertOpen[From, To sample | stateformat.SampleV1](open map[int64]map[int][]From, convert func([]From) []To) map[int64]map[int][]To {
	converted := make(map[int64]map[int][]To, len(open))
	for step, sensors := range open {
		converted[step] = make(map[int][]To, len(sensors))
		for sensor, samples := range sensors {
			converted[step][sensor] = convert(samples)
		}
	}
	return converted
}

func saveSamples(samples []sample) []stateformat.SampleV1 {
	saved := make([]stateformat.SampleV1, len(samples))
	for i, s := range samples {
		saved[i] = stateformat.SampleV1{Nanos: s.Nanos, Value: s.Value}
	}
	return saved
}

func loadSamples(saved []stateformat.SampleV1) []sample {
	samples := make([]sample, len(saved))
	for i, s := range saved {
		samples[i] = sample{Nanos: s.Nanos, Value: s.Value}
	}
	return samples
}

// SaveBlock writes one block.
func (w *Window) SaveBlock(to io.Writer, number int64) error {
	saved := stateformat.ClosedV1{Closed: map[int64]stateformat.ClosedStepV1{}}
	for step, c := range w.closed {
		if closedBlockOf(step) == number {
			c = c.merged()
			saved.Closed[step] = stateformat.ClosedStepV1{Sensors: c.sensors, Samples: saveSamples(c.samples)}
		}
	}
	return stateformat.Write(to, saved)
}

// LoadBlock adds a block that SaveBlock wrote.
func (w *Window) LoadBlock(from io.Reader, number int64, revision uint64) error {
	var saved stateformat.ClosedV1
	if err := stateformat.Read(from, &saved); err != nil {
		return err
	}
	for step, c := range saved.Closed {
		w.closed[step] = closedStep{sensors: c.Sensors, samples: loadSamples(c.Samples)}
	}
	w.revisions.set(number, revision)
	return nil
}

// SaveBlock writes one block.
func (h *History) SaveBlock(to io.Writer, number int64) error {
	byBlock := func(step, n int64) int { return int(blockOf(step) - n) }
	from, _ := slices.BinarySearchFunc(h.steps, number, byBlock)
	end, _ := slices.BinarySearchFunc(h.steps, number+1, byBlock)
	return stateformat.Write(to, stateformat.HistoryV1{Steps: h.steps[from:end], Rows: h.rows[from:end]})
}

// LoadBlock adds a block that SaveBlock wrote. Blocks are loaded in ascending order.
func (h *History) LoadBlock(from io.Reader, number int64, revision uint64) error {
	var saved stateformat.HistoryV1
	if err := stateformat.Read(from, &saved); err != nil {
		return err
	}
	h.steps, h.rows = append(h.steps, saved.Steps...), append(h.rows, saved.Rows...)
	h.revisions.set(number, revision)
	return nil
}
