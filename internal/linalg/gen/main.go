// Command gen writes the assembly of package linalg. It is a module of its own, to keep
// the generator out of the daemon's dependencies.
package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes       = 4 // float64s in a register
	tileRows    = 4
	tileVectors = 3
)

func main() {
	masks = maskTable()
	tile(avx2, "tile", "float64")
	tile(avx2, "tilePacked", "float32")
	dot()
	exp()
	Generate()
}

func param(name string) reg.Register { return Load(Param(name), GP64()) }

// stride loads a count of float64s as a count of bytes.
func stride(name string) reg.Register {
	r := param(name)
	SHLQ(U8(3), r)
	return r
}

// repeat runs body n times, for n of at least 1.
func repeat(label string, n reg.Register, body func()) {
	Label(label)
	body()
	DECQ(n)
	JNZ(LabelRef(label))
}

func vector(base reg.Register, i int) Mem { return Mem{Base: base, Disp: 8 * lanes * i} }

// dot sums four vectors at a time, then one, then what is left under a mask.
func dot() {
	masks := GLOBL("dotMasks", RODATA|NOPTR) // read from the middle, it gives any number of set lanes
	for i := range 2 * lanes {
		DATA(8*i, I64(int64(i/lanes-1)))
	}
	TEXT("dotAVX2", NOSPLIT, "func(n int, x, y *float64) float64")
	Pragma("noescape")
	n, x, y := param("n"), param("x"), param("y")
	sums := []reg.VecVirtual{YMM(), YMM(), YMM(), YMM()}
	for _, sum := range sums {
		VXORPD(sum, sum, sum)
	}
	for _, width := range []int{len(sums), 1} {
		loop, done := fmt.Sprint("by", width), fmt.Sprint("done", width)
		Label(loop)
		CMPQ(n, U8(width*lanes))
		JB(LabelRef(done))
		for i, sum := range sums[:width] {
			v := YMM()
			VMOVUPD(vector(x, i), v)
			VFMADD231PD(vector(y, i), v, sum)
		}
		ADDQ(U32(8*width*lanes), x)
		ADDQ(U32(8*width*lanes), y)
		SUBQ(U8(width*lanes), n)
		JMP(LabelRef(loop))
		Label(done)
	}
	table, mask, u, v := GP64(), YMM(), YMM(), YMM()
	LEAQ(masks, table)
	NEGQ(n)
	VMOVUPD(Mem{Base: table, Index: n, Scale: 8, Disp: 8 * lanes}, mask)
	VMASKMOVPD(vector(x, 0), mask, u)
	VMASKMOVPD(vector(y, 0), mask, v)
	VFMADD231PD(u, v, sums[1])

	VADDPD(sums[1], sums[0], sums[0])
	VADDPD(sums[3], sums[2], sums[2])
	VADDPD(sums[2], sums[0], sums[0])
	low, high := sums[0].AsX(), XMM()
	VEXTRACTF128(U8(1), sums[0], high)
	VADDPD(high, low, low)
	VHADDPD(low, low, low)
	VZEROUPPER()
	Store(low, ReturnIndex(0))
	RET()
}

// exp splits x into n·ln 2 + r, sums the series of exp(r), and adds n to the exponent's bits.
func exp() {
	const degree = 11
	table, size := GLOBL("expTable", RODATA|NOPTR), 0
	constant := func(v float64) Mem {
		at := table.Offset(size)
		for range lanes {
			DATA(size, U64(math.Float64bits(v)))
			size += 8
		}
		return at
	}
	floor, log2e, ln2, rounder := constant(-700), constant(math.Log2E), constant(math.Ln2), constant(3<<51)
	var terms []Mem
	for k := degree; k >= 0; k-- {
		terms = append(terms, constant(1/math.Gamma(float64(k+1))))
	}

	TEXT("expAVX2", NOSPLIT, "func(vectors int, x *float64)")
	Pragma("noescape")
	vectors, x := param("vectors"), param("x")
	repeat("loop", vectors, func() {
		r, bits, n, sum := YMM(), YMM(), YMM(), YMM()
		VMOVUPD(vector(x, 0), r)
		VMAXPD(floor, r, r)
		VMOVUPD(rounder, bits)
		VFMADD231PD(log2e, r, bits)
		VSUBPD(rounder, bits, n)
		VFNMADD231PD(ln2, n, r)
		VMOVUPD(terms[0], sum)
		for _, term := range terms[1:] {
			VFMADD213PD(term, r, sum)
		}
		VPSLLQ(U8(52), bits, bits)
		VPADDQ(bits, sum, sum)
		VMOVUPD(sum, vector(x, 0))
		ADDQ(U8(8*lanes), x)
	})
	VZEROUPPER()
	RET()
}
