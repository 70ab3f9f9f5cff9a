package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func dot(l level) {
	TEXT("dot"+l.name, NOSPLIT, "func(n int, x, y *float64) float64")
	Pragma("noescape")
	sum := sumProducts(l, param("n"), param("x"), param("y"))
	VZEROUPPER()
	Store(sum, ReturnIndex(0))
	RET()
}

// sumProducts keeps sixteen sums, whatever the level, then four, and does what is left under a mask.
// It changes n, x and y.
func sumProducts(l level, n, x, y reg.Register) reg.Register {
	const sums = 16
	add := func(l level, vectors int) func() {
		return func() {
			for i := range vectors {
				at := i * l.lanes / avx2.lanes
				VMOVUPD(l.vector(x, i), l.register(4))
				VFMADD231PD(l.vector(y, i), l.register(4), l.register(at))
			}
		}
	}
	for i := range 4 {
		zero(i)
	}
	along("sixteen", n, sums, []reg.Register{x, y}, add(l, sums/l.lanes))
	if l == avx512 {
		VEXTRACTF64X4(U8(1), reg.Z0, reg.Y1)
		VEXTRACTF64X4(U8(1), reg.Z2, reg.Y3)
	}
	along("four", n, avx2.lanes, []reg.Register{x, y}, add(avx2, 1))
	loadMask(n, reg.Y6)
	VMASKMOVPD(Mem{Base: x}, reg.Y6, reg.Y4)
	VMASKMOVPD(Mem{Base: y}, reg.Y6, reg.Y5)
	VFMADD231PD(reg.Y4, reg.Y5, reg.Y1)

	VADDPD(reg.Y1, reg.Y0, reg.Y0)
	VADDPD(reg.Y3, reg.Y2, reg.Y2)
	VADDPD(reg.Y2, reg.Y0, reg.Y0)
	return sumLanes()
}

// sumLanes adds up those of Y0.
func sumLanes() reg.Register {
	VEXTRACTF128(U8(1), reg.Y0, reg.X1)
	VADDPD(reg.X1, reg.X0, reg.X0)
	VUNPCKHPD(reg.X0, reg.X0, reg.X1)
	VADDSD(reg.X1, reg.X0, reg.X0)
	return reg.X0
}

// dotAxpy returns aᵀx and adds alpha·a to y, so that a is read once.
func dotAxpy() {
	const sums = 4
	TEXT("dotAxpyAVX2", NOSPLIT, "func(n int, a, x, y *float64, alpha float64) float64")
	Pragma("noescape")
	n, a, x, y, alpha, v, w := param("n"), param("a"), param("x"), param("y"), broadcast("alpha", reg.Y7), reg.Y4, reg.Y5
	vectors := func(count int) func() {
		return func() {
			for i := range count {
				VMOVUPD(avx2.vector(a, i), v)
				VFMADD231PD(avx2.vector(x, i), v, avx2.register(i))
				VFMADD213PD(avx2.vector(y, i), alpha, v)
				VMOVUPD(v, avx2.vector(y, i))
			}
		}
	}
	for i := range sums {
		zero(i)
	}
	arrays := []reg.Register{a, x, y}
	along("sixteen", n, sums*avx2.lanes, arrays, vectors(sums))
	along("four", n, avx2.lanes, arrays, vectors(1))
	along("single", n, 1, arrays, func() {
		VMOVSD(Mem{Base: a}, low(v))
		VMOVSD(Mem{Base: x}, low(w))
		VFMADD231PD(w, v, reg.Y1)
		VFMADD213SD(Mem{Base: y}, low(alpha), low(v))
		VMOVSD(low(v), Mem{Base: y})
	})
	VADDPD(reg.Y1, reg.Y0, reg.Y0)
	VADDPD(reg.Y3, reg.Y2, reg.Y2)
	VADDPD(reg.Y2, reg.Y0, reg.Y0)
	sum := sumLanes()
	VZEROUPPER()
	Store(sum, ReturnIndex(0))
	RET()
}

// eliminate walks the rows itself, since a call would cost more than most of their sums.
func eliminate() {
	const header = 24 // bytes of a slice
	TEXT("eliminateAVX2", NOSPLIT, "func(count int, rows *[]float64, diagonal *float64, inverse float64)")
	Pragma("noescape")
	count, rows, diagonal, inverse := param("count"), param("rows"), param("diagonal"), low(broadcast("inverse", reg.Y7))
	beyond, n, x, y, entry := GP64(), GP64(), GP64(), GP64(), GP64()
	MOVQ(U32(2), beyond)
	repeat("row", count, func() {
		MOVQ(Mem{Base: rows}, x)
		MOVQ(Mem{Base: rows, Disp: 8}, n)
		SUBQ(beyond, n)
		JS(LabelRef("done"))
		LEAQ(Mem{Base: x, Index: n, Scale: 8}, entry)
		IMUL3Q(U8(8), n, y)
		NEGQ(y)
		ADDQ(diagonal, y)
		sum := sumProducts(avx2, n, x, y)
		VMOVSD(Mem{Base: entry}, reg.X1)
		VSUBSD(sum, reg.X1, sum)
		VMULSD(inverse, sum, sum)
		VMOVSD(sum, Mem{Base: entry})
		ADDQ(U8(header), rows)
		INCQ(beyond)
	})
	Label("done")
	VZEROUPPER()
	RET()
}
