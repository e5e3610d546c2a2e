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

// A tile is the registers of a tile kernel: the sums of height rows of one panel, and their operands.
type tile struct {
	*machine
	height, width int // in rows and in vectors
	pair          pairing

	c, panel reg.Register // point at the current panel of C and of B
	ahead    reg.Register // points at a row of A that the next call needs
	rowsA    rows
}

func (t tile) sum(i, j int) Op { return t.v(i*t.width + j) }
func (t tile) fromB(j int) Op  { return t.v(t.height*t.width + j) }
func (t tile) fromA() Op       { return t.v((t.height + 1) * t.width) }
func (t tile) spare() Op       { return t.v((t.height+1)*t.width + 1) }

// tile keeps height rows of one panel in registers while it runs down the depth, one panel after another.
func (m *machine) tile(field string, height int, pair pairing) {
	const signature = "func(c []%[1]s, ldc int, a []%[1]s, lda int, b []%[1]s, step, depth, panels, mode int)"
	m.function(field, signature, func() {
		t := tile{machine: m, height: height, width: m.tileVectors, pair: pair}
		t.c = base("c")
		t.panel = base("b")
		panels := integer("panels")
		t.rowsA = m.rowsOf(m.stride("lda"), height)
		// Each panel fetches one more of the rows below, so that the next call finds them in the cache.
		t.ahead = base("a")
		t.rowsA.advance(t.ahead, height)

		m.repeat(panels, 1, func() {
			for i := range height * t.width {
				m.zero(m.v(i))
			}
			t.prefetchC()
			t.accumulate()
			t.store()
			ADDQ(U32(t.width*m.bytes()), t.c)
			ADDQ(m.stride("step"), t.panel)
			ADDQ(t.rowsA[1], t.ahead)
		})
	})
}

func (t tile) eachRowOfC(visit func(i int, row reg.Register)) {
	row := copyOf(t.c)
	ldc := t.stride("ldc")
	for i := range t.height {
		visit(i, row)
		ADDQ(ldc, row)
	}
}

// prefetchC fetches the tile of C while the sums are made, unless they replace it.
func (t tile) prefetchC() {
	fresh := t.label("fresh")
	CMPQ(argument("mode"), U8(0))
	JEQ(LabelRef(fresh))
	t.eachRowOfC(func(_ int, row reg.Register) {
		for at := 0; at < t.width*t.bytes(); at += cacheLine {
			PREFETCHT0(Mem{Base: row, Disp: at})
		}
		PREFETCHT0(Mem{Base: row, Disp: t.width*t.bytes() - 1})
	})
	Label(fresh)
}

// accumulate runs down the depth, four coordinates at a time and then singly.
func (t tile) accumulate() {
	a := base("a")
	b := copyOf(t.panel)
	depth := integer("depth")
	for _, unroll := range []int{4, 1} {
		t.repeat(depth, unroll, func() {
			if unroll > 1 && t.height > 1 {
				PREFETCHT1(Mem{Base: t.ahead, Index: depth, Scale: uint8(t.size)})
			}
			for k := range unroll {
				t.coordinate(a, b, k)
			}
			ADDQ(U32(unroll*t.size), a)
			ADDQ(U32(unroll*t.width*t.bytes()), b)
		})
	}
}

// coordinate folds the k-th coordinate from the pointers a and b into every sum.
func (t tile) coordinate(a, b reg.Register, k int) {
	for j := range t.width {
		t.mov(Mem{Base: b, Disp: (k*t.width + j) * t.bytes()}, t.fromB(j))
	}
	for i := range t.height {
		t.broadcast(t.rowsA.at(a, i, k*t.size), t.fromA())
		for j := range t.width {
			t.pair(t.fromA(), t.fromB(j), t.sum(i, j), t.spare())
		}
	}
}

// store joins the sums to C with the sign of the mode, or replaces C if that is zero.
func (t tile) store() {
	replace := t.label("replace")
	stored := t.label("stored")
	plus := t.label("plus")
	signed := t.label("signed")
	sign := t.fromA()

	CMPQ(argument("mode"), U8(0))
	JEQ(LabelRef(replace))
	JGT(LabelRef(plus))
	t.broadcast(t.constant(-1), sign)
	JMP(LabelRef(signed))
	Label(plus)
	t.broadcast(t.constant(1), sign)
	Label(signed)
	t.eachRowOfC(func(i int, row reg.Register) {
		for j := range t.width {
			at := Mem{Base: row, Disp: j * t.bytes()}
			t.fma213(at, sign, t.sum(i, j))
			t.mov(t.sum(i, j), at)
		}
	})
	JMP(LabelRef(stored))

	Label(replace)
	t.eachRowOfC(func(i int, row reg.Register) {
		for j := range t.width {
			t.mov(t.sum(i, j), Mem{Base: row, Disp: j * t.bytes()})
		}
	})
	Label(stored)
}

// substitute finishes one row in every panel before the next row, so that the panels' chains overlap.
func (m *machine) substitute() {
	m.function("substitute", "func(x []%[1]s, step, panels int, l []%[1]s, ldl, rows int)", func() {
		width := m.tileVectors
		inverse := m.v(width)
		weight := m.v(width + 1)
		l := base("l")
		step := m.stride("step")
		done := GP64()
		XORQ(done, done)
		m.repeat(integer("rows"), 1, func() {
			m.broadcast(m.constant(1), inverse)
			m.broadcast(Mem{Base: l, Index: done, Scale: uint8(m.size)}, weight)
			m.div(weight, inverse, inverse)
			panel := base("x")
			offset := GP64()
			IMUL3Q(U32(width*m.bytes()), done, offset)
			m.repeat(integer("panels"), 1, func() {
				own := Mem{Base: panel, Index: offset, Scale: 1}
				for j := range width {
					m.mov(own.Offset(j*m.bytes()), m.v(j))
				}
				solved := copyOf(panel)
				entry := copyOf(l)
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
		dst := base("dst")
		b := base("panels")
		least := m.v(0)
		fromA := m.v(1)
		fromB := m.v(2)
		spare := m.v(3)
		sum := func(j int) Op { return m.v(4 + j) }
		m.broadcast(m.constant(math.Inf(1)), least)
		m.repeat(length("dst"), vectors*m.lanes, func() {
			for j := range vectors {
				m.zero(sum(j))
			}
			a := base("a")
			m.repeat(length("a"), 1, func() {
				m.broadcast(Mem{Base: a}, fromA)
				for j := range vectors {
					m.mov(Mem{Base: b, Disp: j * m.bytes()}, fromB)
					pair(fromA, fromB, sum(j), spare)
				}
				ADDQ(U8(m.size), a)
				ADDQ(U32(vectors*m.bytes()), b)
			})
			for j := range vectors {
				m.mov(sum(j), Mem{Base: dst, Disp: j * m.bytes()})
				m.least(sum(j), least, least)
			}
			ADDQ(U32(vectors*m.bytes()), dst)
		})
		m.mov(least, fromA)
		m.movScalar(m.foldLanes(m.least, 0, 1), result())
	})
}
