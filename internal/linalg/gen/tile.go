package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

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
		out := fourRows(c, cRow)
		for _, row := range out[:rows] {
			for at := 0; at < 8*l.lanes*tileVectors+32; at += 64 {
				PREFETCHT0(row.Offset(at))
			}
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
		out = fourRows(c, cRow)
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

// rowPacked adds to c the product of one row and as many packed panels as a tile has rows.
func rowPacked() {
	const panelRow = 4 * tileVectors * 4 // bytes
	TEXT("rowPackedAVX2", NOSPLIT, "func(depth int, a *float64, b *float32, c *float64)")
	Pragma("noescape")
	depth, a, b, c, size, third := param("depth"), param("a"), param("b"), param("c"), GP64(), GP64()
	IMUL3Q(U8(panelRow), depth, size)
	LEAQ(Mem{Base: size, Index: size, Scale: 2}, third)
	panels := [tileRows]Mem{{Base: b}, {Base: b, Index: size, Scale: 1}, {Base: b, Index: size, Scale: 2}, {Base: b, Index: third, Scale: 1}}
	across, down := avx2.register(14), avx2.register(15)
	for i := range tileRows * tileVectors {
		zero(i)
	}
	repeat("loop", depth, func() {
		VBROADCASTSD(Mem{Base: a}, down)
		for i, panel := range panels {
			PREFETCHT0(panel.Offset(512))
			for j := range tileVectors {
				VCVTPS2PD(panel.Offset(4*avx2.lanes*j), across)
				VFMADD231PD(across, down, avx2.register(i*tileVectors+j))
			}
		}
		ADDQ(U8(8), a)
		ADDQ(U8(panelRow), b)
	})
	for i := range tileRows * tileVectors {
		VADDPD(avx2.vector(c, i), avx2.register(i), down)
		VMOVUPD(down, avx2.vector(c, i))
	}
	VZEROUPPER()
	RET()
}

// pack copies rows of b, each times its weight, into a panel. It reads only the lanes that mask sets.
func pack() {
	TEXT("packAVX2", NOSPLIT, "func(depth int, to *float64, toRow int, b *float64, bRow int, weights *float64, mask *int64)")
	Pragma("noescape")
	depth, to, toRow, b, bRow := param("depth"), param("to"), stride("toRow"), param("b"), stride("bRow")
	weights, mask := param("weights"), param("mask")
	weight, v := avx2.register(tileVectors), avx2.register(tileVectors+1)
	for j := range tileVectors {
		VMOVUPD(avx2.vector(mask, j), avx2.register(j))
	}
	repeat("loop", depth, func() {
		VBROADCASTSD(Mem{Base: weights}, weight)
		for j := range tileVectors {
			VMASKMOVPD(avx2.vector(b, j), avx2.register(j), v)
			VMULPD(weight, v, v)
			VMOVUPD(v, avx2.vector(to, j))
		}
		PREFETCHT1(Mem{Base: b, Disp: 128}) // the next panel
		PREFETCHT1(Mem{Base: b, Disp: 192})
		ADDQ(U8(8), weights)
		ADDQ(bRow, b)
		ADDQ(toRow, to)
	})
	VZEROUPPER()
	RET()
}
