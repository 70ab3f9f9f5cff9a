package linalg

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// A pool lends buffers. One that was used a moment ago is still in the cache, and a new one is not.
type pool[T float32 | float64] struct{ buffers sync.Pool }

var (
	singles pool[float32]
	doubles pool[float64]
)

// get returns n stale values.
func (p *pool[T]) get(n int) *[]T {
	buffer, ok := p.buffers.Get().(*[]T)
	if !ok {
		buffer = new([]T)
	}
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return buffer
}

func (p *pool[T]) put(buffer *[]T) { p.buffers.Put(buffer) }

// InSlabs stands in for a tall matrix that is too large for the cache. It calls use with a matrix
// for each few of the rows, which start at from. That matrix holds stale values, and must not be kept.
func InSlabs(rows, cols int, use func(from int, part *mat.Dense)) {
	for from := 0; from < rows; from += slab {
		count := min(slab, rows-from)
		buffer := doubles.get(count * cols)
		use(from, mat.NewDense(count, cols, *buffer))
		doubles.put(buffer)
	}
}
