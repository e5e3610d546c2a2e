package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/mercer-go/mercer/internal/compute/simd/gen/series"
)

// skip counts the leading elements, in whole steps of two vectors, that hold nothing under the limit.
func (m *machine) skip() {
	m.function("skip", "func(x []%[1]s, limit %[1]s) int", func() {
		x := base("x")
		n := length("x")
		hits := GP32()
		found := m.label("found")
		m.broadcast(argument("limit"), m.v(1))
		m.repeat(n, 2*m.lanes, func() {
			m.mov(Mem{Base: x}, m.v(0))
			m.least(Mem{Base: x, Disp: m.bytes()}, m.v(0), m.v(0))
			if m.avx512 {
				m.compare(lessThan, m.v(1), m.v(0), reg.K1)
				KMOVW(reg.K1, hits)
			} else {
				m.compare(lessThan, m.v(1), m.v(0), m.v(0))
				m.signs(m.v(0), hits)
			}
			TESTL(hits, hits)
			JNZ(LabelRef(found))
			ADDQ(U32(2*m.bytes()), x)
		})
		Label(found)
		skipped := length("x")
		SUBQ(n, skipped)
		Store(skipped, ReturnIndex(0))
	})
}

func (m *machine) minimum() {
	m.function("least", "func(x []%[1]s) %[1]s", func() {
		x := base("x")
		n := length("x")
		for j := range 4 {
			m.mov(Mem{Base: x}, m.v(j))
		}
		for _, vectors := range []int{4, 1} {
			m.repeat(n, vectors*m.lanes, func() {
				for j := range vectors {
					m.least(Mem{Base: x, Disp: j * m.bytes()}, m.v(j), m.v(j))
				}
				ADDQ(U32(vectors*m.bytes()), x)
			})
		}
		m.least(m.v(2), m.v(0), m.v(0))
		m.least(m.v(3), m.v(1), m.v(1))
		m.movScalar(m.foldLanes(m.least, 0, 1), result())
	})
}

// widen keeps the extremes of a strip of columns in registers. The minimum and maximum instructions return their first
// operand, in Go's order, if the other is NaN. Hardware does not foresee the strips, so the next block is prefetched.
func (m *machine) widen() {
	const unroll = 4
	m.function("widen", "func(least, most, a []%[1]s, lda, rows int)", func() {
		least := base("least")
		most := base("most")
		strip := base("a")
		lda := m.stride("lda")
		block := integer("rows")
		IMULQ(lda, block)
		cell := m.v(2 * unroll)
		m.sweep(length("least"), unroll, []reg.Register{least, most, strip}, func(in access, vectors int) {
			for j := range vectors {
				in.load(Mem{Base: least, Disp: j * m.bytes()}, m.v(j))
				in.load(Mem{Base: most, Disp: j * m.bytes()}, m.v(unroll+j))
			}
			row := copyOf(strip)
			m.repeat(integer("rows"), 1, func() {
				for j := range vectors {
					if j*m.bytes()%cacheLine == 0 {
						PREFETCHT0(Mem{Base: row, Index: block, Scale: 1, Disp: j * m.bytes()})
					}
					in.load(Mem{Base: row, Disp: j * m.bytes()}, cell)
					m.least(m.v(j), cell, m.v(j))
					m.most(m.v(unroll+j), cell, m.v(unroll+j))
				}
				ADDQ(lda, row)
			})
			for j := range vectors {
				in.store(m.v(j), Mem{Base: least, Disp: j * m.bytes()})
				in.store(m.v(unroll+j), Mem{Base: most, Disp: j * m.bytes()})
			}
		})
	})
}

func (m *machine) gains() {
	m.function("gains", "func(dst, slope, row, diagonal []%[1]s, top, own %[1]s)", func() {
		dst := base("dst")
		slope := base("slope")
		row := base("row")
		diagonal := base("diagonal")
		rise := m.v(0)
		curvature := m.v(1)
		spare := m.v(2)
		top := m.v(3)
		own := m.v(4)
		zero := m.v(5)
		two := m.v(6)
		floor := m.v(7)
		m.broadcast(argument("top"), top)
		m.broadcast(argument("own"), own)
		m.zero(zero)
		m.broadcast(m.constant(2), two)
		m.broadcast(m.constant(-series.MinCurvature), floor)
		m.sweep(length("dst"), 2, []reg.Register{dst, slope, row, diagonal}, func(in access, vectors int) {
			for at := 0; at < vectors*m.bytes(); at += m.bytes() {
				m.sub(in.operand(Mem{Base: slope, Disp: at}, spare), top, rise)
				m.most(zero, rise, rise)
				m.mul(rise, rise, rise)
				m.add(in.operand(Mem{Base: diagonal, Disp: at}, spare), own, spare)
				in.load(Mem{Base: row, Disp: at}, curvature)
				m.fms213(spare, two, curvature) // negated, which gives the result its sign
				m.least(floor, curvature, curvature)
				m.div(curvature, rise, rise)
				in.store(rise, Mem{Base: dst, Disp: at})
			}
		})
	})
}
