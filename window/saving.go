package window

import (
	"encoding/gob"
	"io"
	"maps"
	"slices"
)

// Save writes the window's state, but for its closed steps: see [Window.Blocks].
func (w *Window) Save(to io.Writer) error { return gob.NewEncoder(to).Encode(w.state) }

// Load returns the window that Save wrote, which then needs all its blocks.
// The grid must be the same; the rest of config may differ.
func Load(config Config, from io.Reader) (*Window, error) {
	w := New(config)
	w.Mark, w.Through = watermark{}, 0 // gob leaves zeros out
	if err := gob.NewDecoder(from).Decode(&w.state); err != nil {
		return nil, err
	}
	w.Mark.recount(&w.config)
	for _, step := range w.Open {
		for sensor := range step {
			w.waiting = reaching(w.waiting, sensor)
			w.waiting[sensor]++
		}
	}
	return w, nil
}

// Steps are saved in blocks, so that the older ones are written only once: 64 steps of a history,
// and 8 of a window, whose readings take five times the room.
func blockOf(step int64) int64     { return step >> 6 }
func ledgerBlock(step int64) int64 { return step >> 3 }

// revisions tell which blocks have changed.
type revisions struct {
	byBlock map[int64]uint64
	newest  uint64
}

func (r *revisions) touch(block int64) { r.set(block, r.newest+1) }

func (r *revisions) set(block int64, revision uint64) {
	if r.byBlock == nil {
		r.byBlock = map[int64]uint64{}
	}
	r.byBlock[block], r.newest = revision, max(r.newest, revision)
}

// Blocks returns the number of each block of closed steps, with a revision that rises whenever the block changes.
func (w *Window) Blocks() map[int64]uint64 { return maps.Clone(w.revisions.byBlock) }

type ledgers struct{ Closed map[int64]ledger }

// SaveBlock writes one block.
func (w *Window) SaveBlock(to io.Writer, number int64) error {
	b := ledgers{maps.Clone(w.closed)}
	maps.DeleteFunc(b.Closed, func(step int64, _ ledger) bool { return ledgerBlock(step) != number })
	return gob.NewEncoder(to).Encode(b)
}

// LoadBlock adds a block that SaveBlock wrote.
func (w *Window) LoadBlock(from io.Reader, number int64, revision uint64) error {
	w.revisions.set(number, revision)
	return gob.NewDecoder(from).Decode(&ledgers{w.closed})
}

type block struct {
	Steps []int64
	Rows  [][]float32
}

// Blocks returns the number of each block, with a revision that rises whenever the block changes.
func (h *History) Blocks() map[int64]uint64 {
	h.open = nil
	return maps.Clone(h.revisions.byBlock)
}

// SaveBlock writes one block.
func (h *History) SaveBlock(to io.Writer, number int64) error {
	byBlock := func(step, n int64) int { return int(blockOf(step) - n) }
	from, _ := slices.BinarySearchFunc(h.steps, number, byBlock)
	end, _ := slices.BinarySearchFunc(h.steps, number+1, byBlock)
	return gob.NewEncoder(to).Encode(block{h.steps[from:end], h.rows[from:end]})
}

// LoadBlock adds a block that SaveBlock wrote. Blocks are loaded in ascending order.
func (h *History) LoadBlock(from io.Reader, number int64, revision uint64) error {
	var b block
	if err := gob.NewDecoder(from).Decode(&b); err != nil {
		return err
	}
	h.steps, h.rows = append(h.steps, b.Steps...), append(h.rows, b.Rows...)
	h.revisions.set(number, revision)
	return nil
}
