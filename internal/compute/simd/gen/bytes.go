package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// positions writes six places for every 64 bytes whether or not there are as many, which spares a branch on each.
func positions() {
	const (
		places    = 6
		placeSize = 4 // bytes in an int32
		stretch   = 2 * ymmBytes
	)
	TEXT("positionsAVX2", NOSPLIT, "func(dst []int32, text []byte, c byte, first int) int")
	Pragma("noescape")
	dst := base("dst")
	text := base("text")
	at := integer("first")
	hits := GP64()
	upper := GP64()
	end := GP64()
	VPBROADCASTB(argument("c"), reg.Y0)
	new(machine).repeat(length("text"), stretch, func() {
		VPCMPEQB(Mem{Base: text}, reg.Y0, reg.Y1)
		VPCMPEQB(Mem{Base: text, Disp: ymmBytes}, reg.Y0, reg.Y2)
		VPMOVMSKB(reg.Y1, hits.As32())
		VPMOVMSKB(reg.Y2, upper.As32())
		SHLQ(U8(ymmBytes), upper)
		ORQ(upper, hits)
		POPCNTQ(hits, end)
		LEAQ(Mem{Base: dst, Index: end, Scale: placeSize}, end)
		Label("more")
		for i := range places {
			TZCNTQ(hits, upper)
			ADDQ(at, upper)
			MOVL(upper.As32(), Mem{Base: dst, Disp: placeSize * i})
			BLSRQ(hits, hits)
		}
		LEAQ(Mem{Base: dst, Disp: placeSize * places}, dst) // unlike an addition, this keeps the flags
		JNZ(LabelRef("more"))
		MOVQ(end, dst)
		ADDQ(U8(stretch), text)
		ADDQ(U8(stretch), at)
	})
	SUBQ(base("dst"), dst)
	SHRQ(U8(2), dst)
	Store(dst, ReturnIndex(0))
	VZEROUPPER()
	RET()
}
