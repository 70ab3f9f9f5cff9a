package ekmc

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"
	"sync"
)

// cachedAnchors is a few times the anchors of one estimate, so that those which stay are seldom replaced.
const cachedAnchors = 32

// An anchorCache has the ensemble's z at the latest anchors. Most anchors stay the same from one step of a
// gap to the next, and running the ensemble on them again would be half of an estimate's cost.
//
// A key stands for all that z depends on, and a row's z does not depend on the rows beside it. So an estimate
// has the same bits whatever the cache holds, and the cache need not be saved.
type anchorCache struct {
	mu    sync.Mutex
	keys  [cachedAnchors]uint64
	z     [cachedAnchors]float64
	added int
}

var anchorSeed = maphash.MakeSeed()

// anchorKey returns the key of a row of the design, under some weights of the members.
func anchorKey(row, weights []float64) uint64 {
	bytes := make([]byte, 0, 1024) // enough for a usual row, and on the stack
	for _, values := range [][]float64{row, weights} {
		for _, v := range values {
			bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(v))
		}
	}
	return maphash.Bytes(anchorSeed, bytes)
}

func (c *anchorCache) get(key uint64) (z float64, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := slices.Index(c.keys[:min(c.added, cachedAnchors)], key); at >= 0 {
		return c.z[at], true
	}
	return 0, false
}

// add replaces the oldest.
func (c *anchorCache) add(key uint64, z float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.added % cachedAnchors
	c.keys[at], c.z[at] = key, z
	c.added++
}
