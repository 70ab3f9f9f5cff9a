package window

import (
	"encoding/gob"
	"io"
	"maps"
	"slices"
)

// Save writes the window's state.
func (w *Window) Save(to io.Writer) error { return gob.NewEncoder(to).Encode(w.state) }

// Load returns the window that Save wrote. The grid must be the same; the rest of config may differ.
func Load(config Config, from io.Reader) (*Window, error) {
	w := New(config)
	w.Mark, w.Through = watermark{}, 0 // gob leaves zeros out
	if err := gob.NewDecoder(from).Decode(&w.state); err != nil {
		return nil, err
	}
	w.Mark.recount(&w.config)
	for _, step := range w.Open {
		for sensor := range step {
			w.waiting[sensor]++
		}
	}
	return w, nil
}

// A history is saved in blocks of consecutive steps, so that the older ones are written only once.
func blockOf(step int64) int64 { return step >> 6 }

type block struct {
	Steps []int64
	Rows  [][]float32
}

func (h *History) touch(step int64) {
	h.revision++
	h.revisions[blockOf(step)] = h.revision
}

// Blocks returns the number of each block, with a revision that rises whenever the block changes.
func (h *History) Blocks() map[int64]uint64 { return maps.Clone(h.revisions) }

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
	h.revisions[number], h.revision = revision, max(h.revision, revision)
	return nil
}
