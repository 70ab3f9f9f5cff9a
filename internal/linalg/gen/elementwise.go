package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// exp splits x into n·ln 2 + r, sums the series of exp(r), and adds n to the exponent's bits.
func exp(l level) {
	const degree = 11
	table, size := GLOBL("expTable"+l.name, RODATA|NOPTR), 0
	constant := func(v float64) Mem {
		at := table.Offset(size)
		for range l.lanes {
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

	TEXT("exp"+l.name, NOSPLIT, "func(vectors int, x *float64)")
	Pragma("noescape")
	vectors, x := param("vectors"), param("x")
	repeat("loop", vectors, func() {
		r, bits, n, sum := l.register(0), l.register(1), l.register(2), l.register(3)
		VMOVUPD(l.vector(x, 0), r)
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
		VMOVUPD(sum, l.vector(x, 0))
		ADDQ(U8(8*l.lanes), x)
	})
	VZEROUPPER()
	RET()
}

// walk runs body along n elements of some arrays: four at a time, then singly. The body works on
// whole registers either way.
func walk(n reg.Register, arrays []reg.Register, body func(load, store func(array, v reg.Register))) {
	along("whole", n, avx2.lanes, arrays, func() {
		body(func(array, v reg.Register) { VMOVUPD(Mem{Base: array}, v) }, func(array, v reg.Register) { VMOVUPD(v, Mem{Base: array}) })
	})
	along("single", n, 1, arrays, func() {
		body(func(array, v reg.Register) { VMOVSD(Mem{Base: array}, low(v)) }, func(array, v reg.Register) { VMOVSD(low(v), Mem{Base: array}) })
	})
	VZEROUPPER()
	RET()
}

func broadcast(name string, v reg.Register) reg.Register {
	address, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	VBROADCASTSD(address.Addr, v)
	return v
}

func axpy() {
	TEXT("axpyAVX2", NOSPLIT, "func(n int, y *float64, alpha float64, x *float64)")
	Pragma("noescape")
	x, y, alpha, u, v := param("x"), param("y"), broadcast("alpha", reg.Y2), reg.Y0, reg.Y1
	walk(param("n"), []reg.Register{x, y}, func(load, store func(array, v reg.Register)) {
		load(x, u)
		load(y, v)
		VFMADD231PD(alpha, u, v)
		store(y, v)
	})
}

func rotate() {
	TEXT("rotateAVX2", NOSPLIT, "func(n int, x, y *float64, cos, sin float64)")
	Pragma("noescape")
	x, y, cos, sin := param("x"), param("y"), broadcast("cos", reg.Y3), broadcast("sin", reg.Y4)
	u, v, w := reg.Y0, reg.Y1, reg.Y2
	walk(param("n"), []reg.Register{x, y}, func(load, store func(array, v reg.Register)) {
		load(x, u)
		load(y, v)
		VMULPD(cos, u, w)
		VFMADD231PD(sin, v, w)
		VMULPD(cos, v, v)
		VFNMADD231PD(sin, u, v)
		store(x, w)
		store(y, v)
	})
}

func sqrt() {
	TEXT("sqrtAVX2", NOSPLIT, "func(n int, x *float64)")
	Pragma("noescape")
	x := param("x")
	walk(param("n"), []reg.Register{x}, func(load, store func(array, v reg.Register)) {
		load(x, reg.Y0)
		VSQRTPD(reg.Y0, reg.Y0)
		store(x, reg.Y0)
	})
}
