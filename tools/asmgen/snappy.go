package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// snappyTags has, for each tag byte, an element's length, its offset's high bits, and the mask of the low ones in the bytes
// that follow, in 16 bits each. A literal has an offset above its length, so that one test finds all that is unusual.
func snappyTags() Mem {
	const rare = 0xffff
	table := GLOBL("snappyTags", RODATA|NOPTR)
	for tag := range uint64(256) {
		length, high, mask := tag>>2+1, uint64(0), uint64(0)
		switch kind := tag & 3; {
		case kind == 0 && length <= 60:
			high = length
		case kind == 1:
			length, high, mask = tag>>2&7+4, tag>>5<<8, 0xff
		case kind == 2:
			mask = 0xffff
		default:
			length = rare
		}
		DATA(8*int(tag), U64(length|high<<16|mask<<32))
	}
	return table
}

// unsnappy does literals and copies with the same instructions, since their order in a column of numbers cannot be predicted.
func unsnappy() {
	tags := snappyTags()
	declare("unsnappy", "func(dst *byte, written, dstLimit int, src *byte, read, srcLimit int) (nowWritten, nowRead int)")
	dst, out, outLimit, in, inLimit := load("dst"), load("written"), load("dstLimit"), load("read"), load("srcLimit")
	src, table := load("src"), GP64()
	ADDQ(dst, out)
	ADDQ(dst, outLimit)
	ADDQ(src, in)
	ADDQ(src, inLimit)
	LEAQ(tags, table)
	tag, length, offset, from, kind, after := GP64(), GP64(), GP64(), GP64(), GP64(), GP64()
	piece := XMM()
	move := func(at int) {
		VMOVDQU(Mem{Base: from, Disp: at}, piece)
		VMOVDQU(piece, Mem{Base: out, Disp: at})
	}
	Label("start")
	MOVBLZX(Mem{Base: in}, tag.As32())

	Label("element")
	CMPQ(in, inLimit)
	JAE(LabelRef("done"))
	CMPQ(out, outLimit)
	JAE(LabelRef("done"))
	entry := Mem{Base: table, Index: tag, Scale: 8}
	MOVWLZX(entry, length.As32())
	MOVWLZX(entry.Offset(2), kind.As32())
	MOVL(Mem{Base: in, Disp: 1}, offset.As32())
	ANDL(entry.Offset(4), offset.As32())
	ADDL(kind.As32(), offset.As32())
	MOVQ(out, from)
	SUBQ(offset, from)
	CMPQ(from, dst)
	JLT(LabelRef("done"))
	CMPL(length.As32(), offset.As32())
	JA(LabelRef("overlap"))

	// The next tag is loaded from both places that it may be in, before it is known which.
	MOVL(tag.As32(), kind.As32())
	SHRL(Imm(2), tag.As32())
	ANDL(Imm(3), kind.As32())
	LEAQ(Mem{Base: in, Disp: 1}, offset)
	CMOVQEQ(offset, from)
	LEAQ(Mem{Base: offset, Index: tag, Scale: 1, Disp: 1}, after)
	MOVBLZX(Mem{Base: in, Index: tag, Scale: 1, Disp: 2}, offset.As32())
	MOVBLZX(Mem{Base: in, Index: kind, Scale: 1, Disp: 1}, tag.As32())
	LEAQ(Mem{Base: in, Index: kind, Scale: 1, Disp: 1}, in)
	CMOVLEQ(offset.As32(), tag.As32())
	CMOVQEQ(after, in)
	move(0)
	CMPL(length.As32(), Imm(16))
	JA(LabelRef("long"))
	ADDQ(length, out)
	JMP(LabelRef("element"))

	Label("long")
	move(16)
	move(32)
	move(48)
	ADDQ(length, out)
	JMP(LabelRef("element"))

	Label("overlap")
	TESTL(offset.As32(), offset.As32())
	JZ(LabelRef("done"))
	ANDL(Imm(3), tag.As32())
	LEAQ(Mem{Base: in, Index: tag, Scale: 1, Disp: 1}, in)
	repeatPattern(from, out, offset, length)
	JMP(LabelRef("start"))

	Label("done")
	SUBQ(dst, out)
	SUBQ(load("src"), in)
	Store(out, Return("nowWritten"))
	Store(in, Return("nowRead"))
	RET()
}

// repeatPattern writes the period bytes at from, which end at out, again and again for at most 64 bytes, and advances out.
func repeatPattern(from, out reg.Register, period, length reg.GPVirtual) {
	// Row p has the place in a pattern of p bytes of each of 64.
	places := GLOBL("patternPlaces", RODATA|NOPTR)
	for at := 0; at < 16*64; at += 8 {
		var word uint64
		for i := range 8 {
			word |= uint64((at%64+i)%max(at/64, 1)) << (8 * i)
		}
		DATA(at, U64(word))
	}
	pattern, piece := XMM(), XMM()
	CMPL(period.As32(), Imm(16))
	JB(LabelRef("short"))
	for at := 0; at < 64; at += 16 {
		VMOVDQU(Mem{Base: from, Disp: at}, piece)
		VMOVDQU(piece, Mem{Base: out, Disp: at})
	}
	JMP(LabelRef("repeated"))
	Label("short")
	VMOVDQU(Mem{Base: from}, pattern)
	SHLL(Imm(6), period.As32())
	LEAQ(places, from)
	for at := 0; at < 64; at += 16 {
		VPSHUFB(Mem{Base: from, Index: period, Scale: 1, Disp: at}, pattern, piece)
		VMOVDQU(piece, Mem{Base: out, Disp: at})
	}
	Label("repeated")
	ADDQ(length, out)
}
