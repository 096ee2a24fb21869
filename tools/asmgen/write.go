package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func findQuotable() {
	declare("findQuotable", "func(rows *uint32, views *byte, n int, buffers *[]byte, delimiter uint64) int")
	rows, views, n, buffers := load("rows"), load("views"), load("n"), load("buffers")
	wanted := []reg.VecVirtual{
		broadcast(load("delimiter"), XMM()), broadcast(constant('"'), XMM()),
		broadcast(constant('\n'), XMM()), broadcast(constant('\r'), XMM()),
	}
	row, found, length, mask, bytes := GP64(), GP64(), GP64(), GP32(), XMM()
	// test jumps to the label if any of the bytes that keep selects is wanted.
	test := func(keep uint32, label string) {
		hits := XMM()
		VPCMPEQB(bytes, wanted[0], hits)
		for _, char := range wanted[1:] {
			equal := XMM()
			VPCMPEQB(bytes, char, equal)
			VPOR(equal, hits, hits)
		}
		VPMOVMSKB(hits, mask)
		TESTL(U32(keep), mask)
		JNZ(LabelRef(label))
	}
	XORQ(row, row)
	XORQ(found, found)

	Label("view")
	MOVL(Mem{Base: views}, length.As32())
	SUBQ(Imm(1), length)
	CMPQ(length, Imm(maxInline))
	JCC(LabelRef("empty_or_long"))
	VMOVDQU(Mem{Base: views}, bytes)
	test(0xfff0, "found")
	Label("next")
	ADDQ(Imm(viewSize), views)
	INCQ(row)
	CMPQ(row, n)
	JLT(LabelRef("view"))
	Store(found, ReturnIndex(0))
	RET()

	Label("empty_or_long")
	INCQ(length)
	JZ(LabelRef("found"))
	text := longText(Mem{Base: views}, buffers)
	CMPQ(length, Imm(16))
	JCC(LabelRef("sixteen"))
	VMOVQ(Mem{Base: text}, bytes)
	VPINSRQ(Imm(1), Mem{Base: text, Index: length, Scale: 1, Disp: -8}, bytes, bytes)
	JMP(LabelRef("last"))
	Label("sixteen")
	VMOVDQU(Mem{Base: text, Index: length, Scale: 1, Disp: -16}, bytes)
	test(0xffff, "found")
	SUBQ(Imm(16), length)
	CMPQ(length, Imm(16))
	JHI(LabelRef("sixteen"))
	VMOVDQU(Mem{Base: text}, bytes)
	Label("last")
	test(0xffff, "found")
	JMP(LabelRef("next"))

	Label("found")
	MOVL(row.As32(), Mem{Base: rows, Index: found, Scale: 4})
	INCQ(found)
	JMP(LabelRef("next"))
}

func joinCells() {
	// A Cells is two slice headers: views, then buffers.
	const cellsSize, buffersField = 48, 24
	declare("joinCells", "func(dst *byte, room int, columns *byte, width, from, to int, delimiter uint64) (size, next int)")
	out, limit, columnsEnd, at, atEnd := load("dst"), load("room"), load("width"), load("from"), load("to")
	delimiter := GP64()
	Load(Param("delimiter"), delimiter)
	ADDQ(out, limit)
	IMUL3Q(Imm(cellsSize), columnsEnd, columnsEnd)
	ADDQ(load("columns"), columnsEnd)
	SHLQ(Imm(4), at)
	SHLQ(Imm(4), atEnd)
	rowStart, view, length, bytes := GP64(), GP64(), GP64(), XMM()

	Label("row")
	MOVQ(out, rowStart)
	CMPQ(at, atEnd)
	JCC(LabelRef("done"))
	CMPQ(out, limit)
	JHI(LabelRef("done"))
	cells := load("columns")
	Label("cell")
	MOVQ(Mem{Base: cells}, view)
	MOVL(Mem{Base: view, Index: at, Scale: 1}, length.As32())
	CMPQ(length, Imm(maxInline))
	JHI(LabelRef("long"))
	VMOVDQU(Mem{Base: view, Index: at, Scale: 1}, bytes)
	VPSRLDQ(Imm(4), bytes, bytes)
	VMOVDQU(bytes, Mem{Base: out})
	Label("copied")
	MOVB(delimiter.As8(), Mem{Base: out, Index: length, Scale: 1})
	LEAQ(Mem{Base: out, Index: length, Scale: 1, Disp: 1}, out)
	ADDQ(Imm(cellsSize), cells)
	CMPQ(cells, columnsEnd)
	JCS(LabelRef("cell"))
	MOVB(Imm('\n'), Mem{Base: out, Disp: -1})
	ADDQ(Imm(viewSize), at)
	JMP(LabelRef("row"))

	Label("long")
	rest := GP64()
	LEAQ(Mem{Base: out, Index: length, Scale: 1}, rest)
	CMPQ(rest, limit)
	JHI(LabelRef("done"))
	text := longText(Mem{Base: view, Index: at, Scale: 1}, Mem{Base: cells, Disp: buffersField})
	MOVQ(length, rest)
	// move copies the bytes at the start of the text or, with atEnd, those just before rest.
	move := func(instruction func(...Op), size int, atEnd bool) {
		from, to := Mem{Base: text}, Mem{Base: out}
		if atEnd {
			from, to = from.Idx(rest, 1).Offset(-size), to.Idx(rest, 1).Offset(-size)
		}
		instruction(from, bytes)
		instruction(bytes, to)
	}
	move8, move16 := func(o ...Op) { VMOVQ(o[0], o[1]) }, func(o ...Op) { VMOVDQU(o[0], o[1]) }
	CMPQ(length, Imm(16))
	JCC(LabelRef("sixteen"))
	move(move8, 8, false)
	move(move8, 8, true)
	JMP(LabelRef("copied"))
	Label("sixteen")
	move(move16, 16, true)
	SUBQ(Imm(16), rest)
	CMPQ(rest, Imm(16))
	JHI(LabelRef("sixteen"))
	move(move16, 16, false)
	JMP(LabelRef("copied"))

	Label("done")
	SUBQ(load("dst"), rowStart)
	SHRQ(Imm(4), at)
	Store(rowStart, Return("size"))
	Store(at, Return("next"))
	RET()
}
