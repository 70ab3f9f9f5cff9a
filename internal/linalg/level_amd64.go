package linalg

import (
	"math"
	"slices"

	"golang.org/x/sys/cpu"
)

func init() {
	level = offered()
	if level == avx512 && !slices.Equal(probe(avx2), probe(avx512)) {
		level = avx2
	}
}

// offered returns the widest instruction set that the processor and the system support.
func offered() instructionSet {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return plain
	case !cpu.X86.HasAVX512F:
		return avx2
	}
	return avx512
}

// probe sets the level, and returns what every kernel that has a wide version makes of the same input.
// A level that changed a single bit would change how a checkpoint replays.
func probe(l instructionSet) []float64 {
	level = l
	x := make([]float64, 203)
	for i := range x {
		x[i] = 30 * math.Sin(float64(i*i))
	}
	var results []float64
	for rows := 1; rows <= tileRows+1; rows++ {
		product := Mul(Sliding(x, rows, 7, 9), Sliding(x[1:], 7, 3*tileCols+rows, 11))
		results = append(results, product.RawMatrix().Data...)
	}
	for n := 64; n < 100; n++ {
		results = append(results, Dot(x[:n], x[n:]))
	}
	Exp(x)
	return append(results, x...)
}
