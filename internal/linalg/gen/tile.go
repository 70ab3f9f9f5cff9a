package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A level is an instruction set.
type level struct {
	name  string
	lanes int // float64s in a register
	spec  reg.Spec
}

var avx2 = level{"AVX2", 4, reg.S256}

// register names one, since the allocator would reach for those that only AVX-512 has.
func (l level) register(i int) reg.Register { return reg.Vector.Lookup(reg.Index(i), l.spec) }

func (l level) vector(base reg.Register, i int) Mem { return Mem{Base: base, Disp: 8 * l.lanes * i} }

// zero clears a register of any width, through its lowest part.
func zero(i int) {
	low := reg.Vector.Lookup(reg.Index(i), reg.S128)
	VXORPD(low, low, low)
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

// tile has a body for each number of rows. Every element is summed in the order of k.
func tile(l level, name, element string) {
	TEXT(name+l.name, NOSPLIT,
		"func(depth int, a *float64, aRow, aStep int, b *"+element+", bRow int, c *float64, cRow, rows, cols int)")
	Pragma("noescape")
	size := map[string]int{"float32": 4, "float64": 8}[element]
	depth, a, aRow, aStep, b := param("depth"), param("a"), stride("aRow"), stride("aStep"), param("b")
	bRow, c, cRow, height, cols, third := param("bRow"), param("c"), stride("cRow"), param("rows"), param("cols"), GP64()
	IMUL3Q(U8(size), bRow, bRow)
	fourRows := func(base, step reg.Register) [tileRows]Mem {
		LEAQ(Mem{Base: step, Index: step, Scale: 2}, third)
		return [tileRows]Mem{{Base: base}, {Base: base, Index: step, Scale: 1}, {Base: base, Index: step, Scale: 2}, {Base: base, Index: third, Scale: 1}}
	}
	sum := func(i, j int) reg.Register { return l.register(i*tileVectors + j) }
	across, down := func(j int) reg.Register { return sum(tileRows, j) }, l.register(15)
	for i := range tileRows * tileVectors {
		zero(i)
	}
	for rows := tileRows; rows > 0; rows-- {
		label := func(what string) string { return fmt.Sprint(what, rows) }
		if rows > 1 {
			CMPQ(height, U8(rows))
			JB(LabelRef(label("below")))
		}
		left := fourRows(a, aRow)
		repeat(label("loop"), depth, func() {
			for j := range tileVectors {
				if from := (Mem{Base: b, Disp: size * l.lanes * j}); size == 4 {
					VCVTPS2PD(from, across(j))
				} else {
					VMOVUPD(from, across(j))
				}
			}
			if size == 4 {
				PREFETCHT0(Mem{Base: b, Disp: 2048})
			}
			for i := range rows {
				VBROADCASTSD(left[i], down)
				for j := range tileVectors {
					VFMADD231PD(across(j), down, sum(i, j))
				}
			}
			ADDQ(aStep, a)
			ADDQ(bRow, b)
		})

		// Add a column of vectors to c at a time, and move the next into its registers.
		out := fourRows(c, cRow)
		Label(label("store"))
		CMPQ(cols, U8(l.lanes))
		JB(LabelRef(label("rest")))
		for i := range rows {
			VADDPD(out[i], sum(i, 0), down)
			VMOVUPD(down, out[i])
			for j := range tileVectors - 1 {
				VMOVAPD(sum(i, j+1), sum(i, j))
			}
		}
		ADDQ(U8(8*l.lanes), c)
		SUBQ(U8(l.lanes), cols)
		JNZ(LabelRef(label("store")))
		JMP(LabelRef("done"))
		Label(label("rest"))
		if l == avx2 { // a wider tile is given whole vectors
			loadMask(cols, across(0))
			for i := range rows {
				VMASKMOVPD(out[i], across(0), down)
				VADDPD(down, sum(i, 0), down)
				VMASKMOVPD(down, across(0), out[i])
			}
		}
		if rows > 1 {
			JMP(LabelRef("done"))
			Label(label("below"))
		}
	}
	Label("done")
	VZEROUPPER()
	RET()
}
