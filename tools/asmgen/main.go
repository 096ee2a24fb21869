// Command asmgen writes the AVX2 assembly of package simd. Each routine's contract stands on its plain Go twin there.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of a string view.
const (
	viewSize  = 16
	maxInline = 12
)

func main() {
	ConstraintExpr("!purego")
	classify()
	positions()
	cellViews()
	findQuotable()
	joinCells()
	prefetch()
	unsnappy()
	Generate()
}

func declare(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func load(name string) reg.Register { return Load(Param(name), GP64()) }

// broadcast fills dst with the low byte of value.
func broadcast(value reg.Register, dst reg.VecVirtual) reg.VecVirtual {
	VMOVQ(value, dst.AsX())
	VPBROADCASTB(dst.AsX(), dst)
	return dst
}

func constant(value uint32) reg.Register {
	r := GP64()
	MOVQ(U32(value), r)
	return r
}

// longText returns the address of the bytes of the view at, which is not inline.
func longText(at Mem, buffers Op) reg.Register {
	text, offset := GP64(), GP64()
	MOVL(at.Offset(8), offset.As32())
	LEAQ(Mem{Base: offset, Index: offset, Scale: 2}, offset) // a slice header has three words
	MOVQ(buffers, text)
	MOVQ(Mem{Base: text, Index: offset, Scale: 8}, text)
	MOVL(at.Offset(12), offset.As32())
	ADDQ(offset, text)
	return text
}

func prefetch() {
	declare("prefetch", "func(addresses *uintptr, n int, offset uintptr)")
	addresses, n, offset := load("addresses"), load("n"), load("offset")
	Label("next")
	address := GP64()
	MOVQ(Mem{Base: addresses}, address)
	// Into the second cache, since a batch's lines overflow the first, and an AMD Zen drops most of a long run of PREFETCHT0.
	PREFETCHT1(Mem{Base: address, Index: offset, Scale: 1})
	ADDQ(Imm(8), addresses)
	DECQ(n)
	JNZ(LabelRef("next"))
	RET()
}
