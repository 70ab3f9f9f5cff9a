package linalg

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// Both sum in the same order, and the compiler fuses the portable code's multiplications and additions.
func TestNEONTilesHaveTheBitsOfThePortableCode(t *testing.T) {
	if level != neon {
		t.Fatalf("level %d is in use", level)
	}
	defer func() { level = neon }()
	products := func(l instructionSet) (results []float64) {
		level = l
		rng := rand.New(rand.NewPCG(8, 8))
		for rows := 1; rows <= tileRows+1; rows++ {
			for cols := 1; cols <= rowCols+tileCols; cols++ {
				depth := 1 + rng.IntN(20)
				a, b := guarded(rng, rows, depth), guarded(rng, depth, cols)
				packed, radial := mat.NewDense(rows, cols, nil), mat.NewDense(rows, cols, nil)
				AddMulPacked(packed, a, Pack(b))
				NewRadial(Pack(b), ones[:depth], false).Compare(radial, a)
				for _, m := range []*mat.Dense{Mul(a, b), Gram(a, nil), packed, radial} {
					results = append(results, m.RawMatrix().Data...)
				}
			}
		}
		return results
	}
	if !slices.Equal(products(neon), products(plain)) {
		t.Error("the results differ")
	}
}
