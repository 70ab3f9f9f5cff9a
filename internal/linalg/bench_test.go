//go:build unix

package linalg

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func cpuTime(b *testing.B) int64 {
	b.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// compare times an operation beside gonum's. The rate is by CPU time, which other work disturbs less.
func compare(b *testing.B, name string, flops int, ours, theirs func()) {
	b.Helper()
	for i, f := range []func(){ours, theirs} {
		b.Run(name+[]string{"/linalg", "/gonum"}[i], func(b *testing.B) {
			start := cpuTime(b)
			for b.Loop() {
				f()
			}
			b.ReportMetric(float64(flops)*float64(b.N)/float64(cpuTime(b)-start), "GFLOP/s")
		})
	}
}

func random(rows, cols int) *mat.Dense {
	return mat.DenseCopyOf(guarded(rand.New(rand.NewPCG(3, 3)), rows, cols))
}

// BenchmarkProducts uses the shapes of a fit and of an estimate. Run it with -cpu 1.
func BenchmarkProducts(b *testing.B) {
	for _, shape := range [][2]int{{4000, 315}, {4000, 111}, {12000, 63}} {
		n, d := shape[0], shape[1]
		x := random(n, d)
		compare(b, fmt.Sprintf("Gram/%dx%d", n, d), n*d*d,
			func() { Gram(x, nil) }, func() { new(mat.SymDense).SymOuterK(1, x.T()) })
	}
	for _, shape := range [][3]int{{4000, 105, 204}, {13, 105, 204}, {2, 105, 204}, {1, 105, 204}, {13, 63, 21}} {
		n, k, d := shape[0], shape[1], shape[2]
		x, w, c := random(n, k), random(k, d), random(n, d)
		name, ours := "AddMul", func() { AddMul(c, x, w) }
		if packed := Pack(w); n < band {
			name, ours = "AddMulPacked", func() { AddMulPacked(c, x, packed) }
		}
		compare(b, fmt.Sprintf("%s/%dx%dx%d", name, n, k, d), 2*n*k*d, ours, func() { c.Mul(x, w) })
	}
}

// BenchmarkSolvers counts the textbook's operations.
func BenchmarkSolvers(b *testing.B) {
	for _, n := range []int{12, 42, 204} {
		g := Gram(random(2*n, n), nil)
		l, source := Lower(n, g.At), Lower(n, g.At)
		var theirs mat.Cholesky
		compare(b, fmt.Sprint("Factor/", n), n*n*n/3, func() {
			for i, row := range source {
				copy(l[i], row)
			}
			l.Factor(0)
		}, func() { theirs.Factorize(mat.NewSymDense(n, g.RawMatrix().Data)) })
	}
	const n, d = 80, 315
	g := Gram(random(2*n, n), nil)
	compare(b, "Eigen/80", 9*n*n*n, func() { Eigen(g) },
		func() { new(mat.EigenSym).Factorize(mat.NewSymDense(n, g.RawMatrix().Data), true) })
	a, x, y := random(d, d), mat.NewVecDense(d, random(1, d).RawRowView(0)), mat.NewVecDense(d, nil)
	compare(b, "MulVec/315", 2*d*d, func() { MulVec(y.RawVector().Data, a, x.RawVector().Data) }, func() { y.MulVec(a, x) })
}
