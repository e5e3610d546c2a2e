package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// positions writes six places for every 64 bytes whether or not there are as many, which spares a branch on each.
func positions() {
	TEXT("positionsAVX2", NOSPLIT, "func(dst []int32, text []byte, c byte, first int) int")
	Pragma("noescape")
	dst, text, at, hits, upper, end := base("dst"), base("text"), integer("first"), GP64(), GP64(), GP64()
	VPBROADCASTB(argument("c"), reg.Y0)
	new(machine).repeat(length("text"), 64, func() {
		VPCMPEQB(Mem{Base: text}, reg.Y0, reg.Y1)
		VPCMPEQB(Mem{Base: text, Disp: 32}, reg.Y0, reg.Y2)
		VPMOVMSKB(reg.Y1, hits.As32())
		VPMOVMSKB(reg.Y2, upper.As32())
		SHLQ(U8(32), upper)
		ORQ(upper, hits)
		POPCNTQ(hits, end)
		LEAQ(Mem{Base: dst, Index: end, Scale: 4}, end)
		Label("more")
		for i := range 6 {
			TZCNTQ(hits, upper)
			ADDQ(at, upper)
			MOVL(upper.As32(), Mem{Base: dst, Disp: 4 * i})
			BLSRQ(hits, hits)
		}
		LEAQ(Mem{Base: dst, Disp: 24}, dst)
		JNZ(LabelRef("more"))
		MOVQ(end, dst)
		ADDQ(U8(64), text)
		ADDQ(U8(64), at)
	})
	SUBQ(base("dst"), dst)
	SHRQ(U8(2), dst)
	Store(dst, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
