package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tileSingle sets a whole tile of c to the product of rows of a and a panel b, all in float32.
func tileSingle() {
	TEXT("tileSingleAVX2", NOSPLIT, "func(depth int, a *float32, b *float32, c *float32, cRow int)")
	Pragma("noescape")
	depth, a, aRow, b, c, cRow, third := param("depth"), param("a"), param("depth"), param("b"), param("c"), param("cRow"), GP64()
	SHLQ(U8(2), aRow)
	LEAQ(Mem{Base: aRow, Index: aRow, Scale: 2}, third)
	left := [tileRows]Mem{{Base: a}, {Base: a, Index: aRow, Scale: 1}, {Base: a, Index: aRow, Scale: 2}, {Base: a, Index: third, Scale: 1}}
	sum := func(i, j int) reg.Register { return avx2.register(i*tileVectors + j) }
	across, down := func(j int) reg.Register { return sum(tileRows, j) }, avx2.register(15)
	for i := range tileRows * tileVectors {
		zero(i)
	}
	repeat("loop", depth, func() {
		for j := range tileVectors {
			VMOVUPS(avx2.vector(b, j), across(j))
		}
		for i := range tileRows {
			VBROADCASTSS(left[i], down)
			for j := range tileVectors {
				VFMADD231PS(across(j), down, sum(i, j))
			}
		}
		ADDQ(U8(4), a)
		ADDQ(U8(32*tileVectors), b)
	})
	for i := range tileRows {
		for j := range tileVectors {
			VMOVUPS(sum(i, j), avx2.vector(c, j))
		}
		LEAQ(Mem{Base: c, Index: cRow, Scale: 4}, c)
	}
	VZEROUPPER()
	RET()
}

// narrow sets dst to (x − centre)·scale, four at a time, and returns the sum of their squares.
func narrow() {
	TEXT("narrowAVX2", NOSPLIT, "func(vectors int, dst *float32, x, centre, scale *float64) float64")
	Pragma("noescape")
	dst, x, centre, scale := param("dst"), param("x"), param("centre"), param("scale")
	zero(0)
	repeat("loop", param("vectors"), func() {
		VMOVUPD(Mem{Base: x}, reg.Y1)
		VSUBPD(Mem{Base: centre}, reg.Y1, reg.Y1)
		VMULPD(Mem{Base: scale}, reg.Y1, reg.Y1)
		VFMADD231PD(reg.Y1, reg.Y1, reg.Y0)
		VCVTPD2PSY(reg.Y1, reg.X1)
		VMOVUPS(reg.X1, Mem{Base: dst})
		ADDQ(U8(16), dst)
		for _, array := range []reg.Register{x, centre, scale} {
			ADDQ(U8(32), array)
		}
	})
	sum := sumLanes()
	VZEROUPPER()
	Store(sum, ReturnIndex(0))
	RET()
}

// decay sets dst to exp(−|d|), or with root to exp(−√|d|), eight at a time. It works as exp does, in float32.
func decay() {
	const degree = 7
	table, size := GLOBL("decayTable", RODATA|NOPTR), 0
	constant := func(v float64) Mem {
		at := table.Offset(size)
		for range 2 * avx2.lanes {
			DATA(size, U32(math.Float32bits(float32(v))))
			size += 4
		}
		return at
	}
	sign, floor, log2e, ln2, rounder := constant(math.Copysign(0, -1)), constant(-80), constant(math.Log2E), constant(math.Ln2), constant(3<<22)
	var terms []Mem
	for k := degree; k >= 0; k-- {
		terms = append(terms, constant(1/math.Gamma(float64(k+1))))
	}

	TEXT("decayAVX2", NOSPLIT, "func(vectors int, dst *float64, d *float32, root bool)")
	Pragma("noescape")
	dst, d, root := param("dst"), param("d"), Load(Param("root"), GP8())
	r, bits, n, sum, negative := reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4
	VMOVUPS(sign, negative)
	repeat("loop", param("vectors"), func() {
		VANDNPS(Mem{Base: d}, negative, r)
		TESTB(root, root)
		JZ(LabelRef("rooted"))
		VSQRTPS(r, r)
		Label("rooted")
		VORPS(negative, r, r)
		VMAXPS(floor, r, r)
		VMOVUPS(rounder, bits)
		VFMADD231PS(log2e, r, bits)
		VSUBPS(rounder, bits, n)
		VFNMADD231PS(ln2, n, r)
		VMOVUPS(terms[0], sum)
		for _, term := range terms[1:] {
			VFMADD213PS(term, r, sum)
		}
		VPSLLD(U8(23), bits, bits)
		VPADDD(bits, sum, sum)
		VEXTRACTF128(U8(1), sum, low(r))
		for half, v := range []reg.Register{sum, r} {
			VCVTPS2PD(low(v), v)
			VMOVUPD(v, avx2.vector(dst, half))
		}
		ADDQ(U8(32), d)
		ADDQ(U8(64), dst)
	})
	VZEROUPPER()
	RET()
}
