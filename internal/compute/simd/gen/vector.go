package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// rowGroups walks down a matrix, a tile's height of rows at a time and then singly, beside one scalar a row.
func (m *machine) rowGroups(scalars string, body func(r rows, first, scalar reg.Register, height int)) {
	first := base("a")
	scalar := base(scalars)
	count := length(scalars)
	r := m.rowsOf(m.stride("lda"), m.tileRows)
	for _, height := range []int{m.tileRows, 1} {
		m.repeat(count, height, func() {
			body(r, first, scalar, height)
			r.advance(first, height)
			ADDQ(U32(height*m.size), scalar)
		})
	}
}

func (m *machine) dot() {
	m.function("dot", "func(x, y []%[1]s) %[1]s", func() {
		x := base("x")
		y := base("y")
		for j := range 4 {
			m.zero(m.v(j))
		}
		m.sweep(length("x"), 4, []reg.Register{x, y}, func(in access, vectors int) {
			for j := range vectors {
				in.load(Mem{Base: x, Disp: j * m.bytes()}, m.v(4))
				m.fma231(in.operand(Mem{Base: y, Disp: j * m.bytes()}, m.v(5)), m.v(4), m.v(j))
			}
		})
		m.add(m.v(2), m.v(0), m.v(0))
		m.add(m.v(3), m.v(1), m.v(1))
		m.movScalar(m.foldLanes(m.add, 0, 1), result())
	})
}

// zip emits a loop that replaces each vector of the argument into by step of it and of the argument from.
func (m *machine) zip(into, from string, step func(from, into Op)) {
	x := base(into)
	y := base(from)
	m.sweep(length(into), 4, []reg.Register{x, y}, func(in access, vectors int) {
		for j := range vectors {
			in.load(Mem{Base: x, Disp: j * m.bytes()}, m.v(j))
			step(in.operand(Mem{Base: y, Disp: j * m.bytes()}, m.v(4)), m.v(j))
			in.store(m.v(j), Mem{Base: x, Disp: j * m.bytes()})
		}
	})
}

func (m *machine) axpy() {
	m.function("axpy", "func(y []%[1]s, a %[1]s, x []%[1]s)", func() {
		m.broadcast(argument("a"), m.v(5))
		m.zip("y", "x", func(x, y Op) { m.fma231(x, m.v(5), y) })
	})
}

func (m *machine) dots() {
	m.function("dots", "func(y, a []%[1]s, lda int, x []%[1]s)", func() {
		m.rowGroups("y", func(r rows, first, y reg.Register, height int) {
			for i := range 2 * height {
				m.zero(m.v(i))
			}
			a := copyOf(first)
			x := base("x")
			m.sweep(length("x"), 2, []reg.Register{a, x}, func(in access, vectors int) {
				for j := range vectors {
					fromX := m.v(2*m.tileRows + j)
					in.load(Mem{Base: x, Disp: j * m.bytes()}, fromX)
					for i := range height {
						m.fma231(in.operand(r.at(a, i, j*m.bytes()), m.v(2*m.tileRows+2)), fromX, m.v(2*i+j))
					}
				}
			})
			for i := range height {
				at := Mem{Base: y, Disp: i * m.size}
				total := m.foldLanes(m.add, 2*i, 2*i+1)
				m.addScalar(at, total, total)
				m.movScalar(total, at)
			}
		})
	})
}

// foldLanes joins every lane of two registers into the first lane of the first.
func (m *machine) foldLanes(join instruction, first, second int) Op {
	join(m.v(second), m.v(first), m.v(first))
	if m.avx512 {
		VEXTRACTF64X4(U8(1), m.v(first), vector(second, reg.S256))
		join(vector(second, reg.S256), vector(first, reg.S256), vector(first, reg.S256))
	}
	total := vector(first, reg.S128)
	other := vector(second, reg.S128)
	VEXTRACTF128(U8(1), vector(first, reg.S256), other)
	join(other, total, total)
	VUNPCKHPD(total, total, other)
	join(other, total, total)
	if m.size == 4 {
		VMOVSHDUP(total, other)
		join(other, total, total)
	}
	return total
}

func (m *machine) combine() {
	m.function("combine", "func(y, a []%[1]s, lda int, x []%[1]s)", func() {
		m.rowGroups("x", func(r rows, first, x reg.Register, height int) {
			const unroll = 6 // with a spare and a weight for each row, that about fills the registers of AVX2
			for i := range height {
				m.broadcast(Mem{Base: x, Disp: i * m.size}, m.v(unroll+1+i))
			}
			a := copyOf(first)
			y := base("y")
			m.sweep(length("y"), unroll, []reg.Register{a, y}, func(in access, vectors int) {
				for j := range vectors {
					in.load(Mem{Base: y, Disp: j * m.bytes()}, m.v(j))
				}
				for i := range height {
					for j := range vectors {
						m.fma231(in.operand(r.at(a, i, j*m.bytes()), m.v(unroll)), m.v(unroll+1+i), m.v(j))
					}
				}
				for j := range vectors {
					in.store(m.v(j), Mem{Base: y, Disp: j * m.bytes()})
				}
			})
		})
	})
}

// chainVectors is how many vectors wide a panel for rotate is: enough to hide the latency of the chain.
const chainVectors = 4

// rotate carries one row down a panel in registers, so each rotation loads a row and stores a row.
func (m *machine) rotate() {
	m.function("rotate", "func(panel, turns []%[1]s)", func() {
		row := base("panel")
		turn := base("turns")
		at := func(i, j int) Mem { return Mem{Base: row, Disp: (i*chainVectors + j) * m.bytes()} }
		cos := m.v(3 * chainVectors)
		sin := m.v(3*chainVectors + 1)
		for j := range chainVectors {
			m.mov(at(0, j), m.v(j))
		}
		m.repeat(length("turns"), 2, func() {
			m.broadcast(Mem{Base: turn}, cos)
			m.broadcast(Mem{Base: turn, Disp: m.size}, sin)
			for j := range chainVectors {
				carried := m.v(j)
				next := m.v(chainVectors + j)
				out := m.v(2*chainVectors + j)
				m.mov(at(1, j), next)
				m.mul(sin, next, out)
				m.fma231(cos, carried, out)
				m.mov(out, at(0, j))
				m.mul(cos, next, next)
				m.fnma213(next, sin, carried)
			}
			ADDQ(U32(chainVectors*m.bytes()), row)
			ADDQ(U8(2*m.size), turn)
		})
		for j := range chainVectors {
			m.mov(m.v(j), at(0, j))
		}
	})
}
