package window

import "maps"

// Steps are saved in blocks, so that the older ones are written only once: 64 steps of a history,
// and 8 of a window, whose readings take five times the room. The sizes are part of the state format.
func blockOf(step int64) int64       { return step >> 6 }
func closedBlockOf(step int64) int64 { return step >> 3 }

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

// Blocks returns the number of each block, with a revision that rises whenever the block changes.
func (h *History) Blocks() map[int64]uint64 {
	h.open = nil
	return maps.Clone(h.revisions.byBlock)
}
