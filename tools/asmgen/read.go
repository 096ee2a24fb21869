package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func classify() {
	declare("classify", "func(marks *byte, text *byte, blocks int, delimiter, quote uint64)")
	marks, text, blocks := load("marks"), load("text"), load("blocks")
	wanted := []reg.VecVirtual{
		broadcast(load("delimiter"), YMM()), broadcast(load("quote"), YMM()),
		broadcast(constant('\n'), YMM()), broadcast(constant('\r'), YMM()),
	}
	Label("block")
	for half := range 2 {
		bytes := YMM()
		VMOVDQU(Mem{Base: text, Disp: 32 * half}, bytes)
		for i, char := range wanted {
			equal, mask := YMM(), GP32()
			VPCMPEQB(bytes, char, equal)
			VPMOVMSKB(equal, mask)
			MOVL(mask, Mem{Base: marks, Disp: 8*i + 4*half})
		}
	}
	ADDQ(Imm(64), text)
	ADDQ(Imm(32), marks)
	DECQ(blocks)
	JNZ(LabelRef("block"))
	VZEROUPPER()
	RET()
}

// positions writes four at a time whether or not as many bits are set, which keeps its branches predictable.
func positions() {
	declare("positions", "func(dst *uint32, masks *uint64, n int, base uint64)")
	dst, masks, n, base := load("dst"), load("masks"), load("n"), load("base")
	mask, end := GP64(), GP64()
	emit := func(count int) {
		for i := range count {
			position := GP64()
			TZCNTQ(mask, position)
			BLSRQ(mask, mask)
			ADDQ(base, position)
			MOVL(position.As32(), Mem{Base: dst, Disp: 4 * i})
		}
		ADDQ(U32(4*count), dst)
	}
	Label("word")
	MOVQ(Mem{Base: masks}, mask)
	TESTQ(mask, mask) // most words of long cells are empty
	JZ(LabelRef("next"))
	POPCNTQ(mask, end)
	LEAQ(Mem{Base: dst, Index: end, Scale: 4}, end)
	emit(8)
	Label("more")
	emit(4)
	TESTQ(mask, mask)
	JNZ(LabelRef("more"))
	MOVQ(end, dst)
	Label("next")
	ADDQ(Imm(64), base)
	ADDQ(Imm(8), masks)
	DECQ(n)
	JNZ(LabelRef("word"))
	RET()
}

// viewMasks holds, for each length up to one past inline, the bytes of a view that come from the text.
func viewMasks() Mem {
	table := GLOBL("viewMasks", RODATA|NOPTR)
	for length := range maxInline + 2 {
		kept := length
		if length > maxInline {
			kept = 4
		}
		DATA(viewSize*length, U64((uint64(1)<<(8*min(kept, 4))-1)<<32))
		DATA(viewSize*length+8, U64(uint64(1)<<(8*max(kept-4, 0))-1))
	}
	return table
}

func cellViews() {
	table := viewMasks()
	declare("cellViews", "func(views *byte, n int, text *byte, bounds *uint32, stride int, quote uint64) (empty, quoted bool)")
	views, n, text, bounds, stride := load("views"), load("n"), load("text"), load("bounds"), load("stride")
	quotes := broadcast(load("quote"), XMM())
	masks, limit := GP64(), constant(maxInline+1)
	LEAQ(table, masks)
	zero, sawEmpty, sawQuote := XMM(), XMM(), XMM()
	for _, x := range []reg.VecVirtual{zero, sawEmpty, sawQuote} {
		VPXOR(x, x, x)
	}

	Label("cell")
	start, length, row, offset := GP64(), GP64(), GP64(), GP32()
	MOVL(Mem{Base: bounds}, start.As32())
	MOVL(Mem{Base: bounds, Disp: 4}, length.As32())
	INCQ(start)
	SUBQ(start, length)
	XORL(offset, offset)
	MOVQ(length, row)
	CMPQ(length, limit)
	CMOVQCC(limit, row)
	CMOVLCC(start.As32(), offset)
	ADDQ(row, row)
	view, frame, equal := XMM(), XMM(), XMM()
	VMOVDQU(Mem{Base: text, Index: start, Scale: 1, Disp: -4}, view)
	VPAND(Mem{Base: masks, Index: row, Scale: 8}, view, view)
	VMOVD(length.As32(), frame)
	VPOR(frame, view, view)
	VMOVDQU(view, Mem{Base: views})
	ORL(offset, Mem{Base: views, Disp: 12})
	VPCMPEQD(view, zero, equal)
	VPOR(equal, sawEmpty, sawEmpty)
	VPCMPEQB(view, quotes, equal)
	VPOR(equal, sawQuote, sawQuote)
	LEAQ(Mem{Base: bounds, Index: stride, Scale: 4}, bounds)
	ADDQ(Imm(viewSize), views)
	DECQ(n)
	JNZ(LabelRef("cell"))

	for result, seen := range []struct {
		in reg.VecVirtual
		at uint64
	}{{sawEmpty, 0}, {sawQuote, 4}} {
		flag := GP32()
		VPEXTRB(Imm(seen.at), seen.in, flag)
		ANDL(Imm(1), flag)
		Store(flag.As8(), ReturnIndex(result))
	}
	RET()
}
