package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A pairing folds one coordinate of a pair of points into a sum.
type pairing func(a, b, sum, spare Op)

func (m *machine) tiles() {
	noSign := GLOBL(m.name("noSign"), RODATA|NOPTR)
	for at := 0; at < m.bytes(); at += 8 {
		DATA(at, U64(pick[uint64](m, math.MaxInt64, math.MaxInt32<<32|math.MaxInt32)))
	}
	for _, kind := range []struct {
		name string
		pair pairing
	}{
		{"dot", func(a, b, sum, _ Op) { m.fma231(a, b, sum) }},
		{"squared", func(a, b, sum, spare Op) {
			m.sub(a, b, spare)
			m.fma231(spare, spare, sum)
		}},
		{"manhattan", func(a, b, sum, spare Op) {
			m.sub(a, b, spare)
			m.and(noSign, spare, spare)
			m.add(spare, sum, sum)
		}},
	} {
		m.tile(kind.name+"Tile", m.tileRows, kind.pair)
		m.tile(kind.name+"Row", 1, kind.pair)
		if kind.name != "dot" {
			m.leaf(kind.name+"Leaf", kind.pair)
		}
	}
}

// tile keeps height rows of one panel in registers while it runs down the depth, one panel after another.
func (m *machine) tile(field string, height int, pair pairing) {
	const signature = "func(c []%[1]s, ldc int, a []%[1]s, lda int, b []%[1]s, step, depth, panels, mode int)"
	m.function(field, signature, func() {
		width := m.tileVectors
		sum := func(i, j int) Op { return m.v(i*width + j) }
		fromB := func(j int) Op { return m.v(height*width + j) }
		fromA, spare := m.v(height*width+width), m.v(height*width+width+1)

		c, panel, panels := base("c"), base("b"), integer("panels")
		rowsA := m.rowsOf(m.stride("lda"), height)
		eachRowOfC := func(visit func(i int, row reg.Register)) {
			row, ldc := copyOf(c), m.stride("ldc")
			for i := range height {
				visit(i, row)
				ADDQ(ldc, row)
			}
		}
		// Each panel fetches one more of the rows below, so that the next call finds them in the cache.
		ahead := base("a")
		rowsA.advance(ahead, height)

		m.repeat(panels, 1, func() {
			for i := range height * width {
				m.zero(m.v(i))
			}
			fresh := m.label("fresh")
			CMPQ(argument("mode"), U8(0))
			JEQ(LabelRef(fresh))
			eachRowOfC(func(_ int, row reg.Register) {
				for at := 0; at < width*m.bytes(); at += 64 {
					PREFETCHT0(Mem{Base: row, Disp: at})
				}
				PREFETCHT0(Mem{Base: row, Disp: width*m.bytes() - 1})
			})
			Label(fresh)

			a, b, depth := base("a"), copyOf(panel), integer("depth")
			for _, unroll := range []int{4, 1} {
				m.repeat(depth, unroll, func() {
					if unroll > 1 && height > 1 {
						PREFETCHT1(Mem{Base: ahead, Index: depth, Scale: uint8(m.size)})
					}
					for k := range unroll {
						for j := range width {
							m.mov(Mem{Base: b, Disp: (k*width + j) * m.bytes()}, fromB(j))
						}
						for i := range height {
							m.broadcast(rowsA.at(a, i, k*m.size), fromA)
							for j := range width {
								pair(fromA, fromB(j), sum(i, j), spare)
							}
						}
					}
					ADDQ(U32(unroll*m.size), a)
					ADDQ(U32(unroll*width*m.bytes()), b)
				})
			}

			// Mode is the sign with which the sums join C, or zero to replace it.
			replace, stored := m.label("replace"), m.label("stored")
			CMPQ(argument("mode"), U8(0))
			JEQ(LabelRef(replace))
			plus, signed := m.label("plus"), m.label("signed")
			JGT(LabelRef(plus))
			m.broadcast(m.constant(-1), fromA)
			JMP(LabelRef(signed))
			Label(plus)
			m.broadcast(m.constant(1), fromA)
			Label(signed)
			eachRowOfC(func(i int, row reg.Register) {
				for j := range width {
					at := Mem{Base: row, Disp: j * m.bytes()}
					m.fma213(at, fromA, sum(i, j))
					m.mov(sum(i, j), at)
				}
			})
			JMP(LabelRef(stored))
			Label(replace)
			eachRowOfC(func(i int, row reg.Register) {
				for j := range width {
					m.mov(sum(i, j), Mem{Base: row, Disp: j * m.bytes()})
				}
			})
			Label(stored)

			ADDQ(U32(width*m.bytes()), c)
			ADDQ(m.stride("step"), panel)
			ADDQ(rowsA[1], ahead)
		})
	})
}

// substitute finishes one row in every panel before the next row, so that the panels' chains overlap.
func (m *machine) substitute() {
	m.function("substitute", "func(x []%[1]s, step, panels int, l []%[1]s, ldl, rows int)", func() {
		width := m.tileVectors
		inverse, weight := m.v(width), m.v(width+1)
		l, step, done := base("l"), m.stride("step"), GP64()
		XORQ(done, done)
		m.repeat(integer("rows"), 1, func() {
			m.broadcast(m.constant(1), inverse)
			m.broadcast(Mem{Base: l, Index: done, Scale: uint8(m.size)}, weight)
			m.div(weight, inverse, inverse)
			panel, offset := base("x"), GP64()
			IMUL3Q(U32(width*m.bytes()), done, offset)
			m.repeat(integer("panels"), 1, func() {
				own := Mem{Base: panel, Index: offset, Scale: 1}
				for j := range width {
					m.mov(own.Offset(j*m.bytes()), m.v(j))
				}
				solved, entry := copyOf(panel), copyOf(l)
				m.repeat(copyOf(done), 1, func() {
					m.broadcast(Mem{Base: entry}, weight)
					for j := range width {
						m.fnma231(Mem{Base: solved, Disp: j * m.bytes()}, weight, m.v(j))
					}
					ADDQ(U32(width*m.bytes()), solved)
					ADDQ(U8(m.size), entry)
				})
				for j := range width {
					m.mul(inverse, m.v(j), m.v(j))
					m.mov(m.v(j), own.Offset(j*m.bytes()))
				}
				ADDQ(step, panel)
			})
			ADDQ(m.stride("ldl"), l)
			INCQ(done)
		})
	})
}

// leafVectors is how many vectors wide a panel for a leaf kernel is: enough sums to keep the units busy with one row.
func (m *machine) leafVectors() int { return pick(m, 6, 3) }

// leaf pairs one short point with wide panels, and returns the least result.
func (m *machine) leaf(field string, pair pairing) {
	m.function(field, "func(dst, a, panels []%[1]s) %[1]s", func() {
		vectors := m.leafVectors()
		dst, b := base("dst"), base("panels")
		least, fromA, fromB, spare := m.v(0), m.v(1), m.v(2), m.v(3)
		m.broadcast(m.constant(math.Inf(1)), least)
		m.repeat(length("dst"), vectors*m.lanes, func() {
			for j := range vectors {
				m.zero(m.v(4 + j))
			}
			a := base("a")
			m.repeat(length("a"), 1, func() {
				m.broadcast(Mem{Base: a}, fromA)
				for j := range vectors {
					m.mov(Mem{Base: b, Disp: j * m.bytes()}, fromB)
					pair(fromA, fromB, m.v(4+j), spare)
				}
				ADDQ(U8(m.size), a)
				ADDQ(U32(vectors*m.bytes()), b)
			})
			for j := range vectors {
				m.mov(m.v(4+j), Mem{Base: dst, Disp: j * m.bytes()})
				m.least(m.v(4+j), least, least)
			}
			ADDQ(U32(vectors*m.bytes()), dst)
		})
		m.mov(least, fromA)
		result, _ := ReturnIndex(0).Resolve()
		m.movScalar(m.foldLanes(m.least, 0, 1), result.Addr)
	})
}
