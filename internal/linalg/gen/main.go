// Command gen writes the assembly of package linalg. It is a module of its own, to keep
// the generator out of the daemon's dependencies.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	tileRows    = 4
	tileVectors = 3
)

func main() {
	masks = maskTable()
	for _, l := range []level{avx2, avx512} {
		tile(l, "tile", "float64")
		dot(l)
		exp(l)
	}
	tile(avx2, "tilePacked", "float32")
	rowPacked()
	pack()
	eliminate()
	axpy()
	dotAxpy()
	rotate()
	sqrt()
	tileSingle()
	narrow()
	decay()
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

// A level is an instruction set.
type level struct {
	name  string
	lanes int // float64s in a register
	spec  reg.Spec
}

var avx2, avx512 = level{"AVX2", 4, reg.S256}, level{"AVX512", 8, reg.S512}

// register names one, since the allocator would reach for those that only AVX-512 has.
func (l level) register(i int) reg.Register { return reg.Vector.Lookup(reg.Index(i), l.spec) }

func (l level) vector(base reg.Register, i int) Mem { return Mem{Base: base, Disp: 8 * l.lanes * i} }

// zero clears a register of any width, through its lowest part.
func zero(i int) {
	v := low(avx2.register(i))
	VXORPD(v, v, v)
}

func low(v reg.Register) reg.Register { return reg.Vector.Lookup(v.ID().Index(), reg.S128) }

// along runs body and moves the arrays on by width elements, while n has that many left.
func along(label string, n reg.Register, width int, arrays []reg.Register, body func()) {
	SUBQ(U8(width), n)
	JB(LabelRef(label + "End"))
	Label(label)
	body()
	for _, array := range arrays {
		ADDQ(U32(8*width), array)
	}
	SUBQ(U8(width), n)
	JAE(LabelRef(label))
	Label(label + "End")
	ADDQ(U8(width), n)
}

var masks Mem

func maskTable() Mem {
	table := GLOBL("masks", RODATA|NOPTR)
	for i := range 2 * avx2.lanes {
		DATA(8*i, I64(int64(i/avx2.lanes-1)))
	}
	return table
}

// loadMask sets the first n lanes, of four. It negates n.
func loadMask(n, mask reg.Register) {
	table := GP64()
	LEAQ(masks, table)
	NEGQ(n)
	VMOVUPD(Mem{Base: table, Index: n, Scale: 8, Disp: 8 * avx2.lanes}, mask)
}
