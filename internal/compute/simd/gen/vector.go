package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// chainVectors is how many vectors wide a panel for rotate is: enough to hide the latency of the chain.
const chainVectors = 4

// rowGroups walks down a matrix, a tile's height of rows at a time and then singly, beside one scalar a row.
func (m *machine) rowGroups(scalars string, body func(r rows, first, scalar reg.Register, height int)) {
	first, scalar, count := base("a"), base(scalars), length(scalars)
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
		x, y := base("x"), base("y")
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
		result, _ := ReturnIndex(0).Resolve()
		m.movScalar(m.foldLanes(m.add, 0, 1), result.Addr)
	})
}

// zip emits a loop that replaces each vector of the argument into by step of it and of the argument from.
func (m *machine) zip(into, from string, step func(from, into Op)) {
	x, y := base(into), base(from)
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
			a, x := copyOf(first), base("x")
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
	total, other := vector(first, reg.S128), vector(second, reg.S128)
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
			const unroll = 6
			for i := range height {
				m.broadcast(Mem{Base: x, Disp: i * m.size}, m.v(unroll+1+i))
			}
			a, y := copyOf(first), base("y")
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

func (m *machine) shift() {
	m.function("shift", "func(dst []%[1]s, ldd int, src []%[1]s, lds, rows int, origin []%[1]s)", func() {
		dstRow, srcRow, ldd, lds := base("dst"), base("src"), m.stride("ldd"), m.stride("lds")
		difference := func(in access, src, origin reg.Register, at int, to Op) {
			in.load(Mem{Base: src, Disp: at}, to)
			m.sub(in.operand(Mem{Base: origin, Disp: at}, m.v(2)), to, to)
		}
		eachRow := func(body func(dst, src, origin reg.Register)) {
			m.repeat(integer("rows"), 1, func() {
				body(copyOf(dstRow), copyOf(srcRow), base("origin"))
				ADDQ(ldd, dstRow)
				ADDQ(lds, srcRow)
			})
		}
		short, done := m.label("short"), m.label("done")
		CMPQ(length("origin"), U8(m.lanes))
		JLT(LabelRef(short))
		// Masked stores are slow on AVX2, so a row ends with a whole vector that overlaps the one before. It is
		// read first, since dst may be src.
		eachRow(func(dst, src, origin reg.Register) {
			n, whole := length("origin"), access{machine: m}
			end := func(row reg.Register) reg.Register {
				last := GP64()
				LEAQ(Mem{Base: row, Index: n, Scale: uint8(m.size), Disp: -m.bytes()}, last)
				return last
			}
			difference(whole, end(src), end(origin), 0, m.v(1))
			last := end(dst)
			DECQ(n)
			m.repeat(n, m.lanes, func() {
				difference(whole, src, origin, 0, m.v(0))
				m.mov(m.v(0), Mem{Base: dst})
				for _, p := range []reg.Register{dst, src, origin} {
					ADDQ(U8(m.bytes()), p)
				}
			})
			m.mov(m.v(1), Mem{Base: last})
		})
		JMP(LabelRef(done))
		Label(short)
		m.maskFirst(length("origin"))
		eachRow(func(dst, src, origin reg.Register) {
			difference(access{m, true}, src, origin, 0, m.v(0))
			access{m, true}.store(m.v(0), Mem{Base: dst})
		})
		Label(done)
	})
}

func (m *machine) narrow() {
	m.function("narrow", "func(dst []float32, src []%[1]s)", func() {
		dst, src, n := base("dst"), base("src"), length("src")
		if m.size == 8 {
			m.repeat(n, 8, func() {
				for j := range 2 {
					VCVTPD2PSY(Mem{Base: src, Disp: 32 * j}, reg.X0)
					VMOVUPS(reg.X0, Mem{Base: dst, Disp: 16 * j})
				}
				ADDQ(U8(64), src)
				ADDQ(U8(32), dst)
			})
		}
		m.repeat(n, 1, func() {
			if m.movScalar(Mem{Base: src}, reg.X0); m.size == 8 {
				VCVTSD2SS(reg.X0, reg.X0, reg.X0)
			}
			VMOVSS(reg.X0, Mem{Base: dst})
			ADDQ(U8(m.size), src)
			ADDQ(U8(4), dst)
		})
	})
}

// turn transposes in blocks of 32 bytes of rows by 16 bytes of columns. Loads fill the two halves of a
// register, so no shuffle crosses them, and 256 bits serve both instruction sets.
func (m *machine) turn() {
	m.function("turn", "func(dst []%[1]s, ldd int, src []%[1]s, lds, rows, cols int)", func() {
		half := 16 / m.size
		y := func(i int) Op { return vector(i, reg.S256) }
		dstColumn, srcRow := base("dst"), base("src")
		to, from := m.rowsOf(m.stride("ldd"), half), m.rowsOf(m.stride("lds"), 2*half)
		m.repeat(integer("rows"), 2*half, func() {
			dst, src := copyOf(dstColumn), copyOf(srcRow)
			m.repeat(integer("cols"), half, func() {
				for i := range half {
					m.mov(from.at(src, i, 0), vector(i, reg.S128))
					VINSERTF128(U8(1), from.at(src, half+i, 0), y(i), y(i))
				}
				for i := 0; i < half; i += 2 {
					m.unpackLow(y(i+1), y(i), y(4+i))
					m.unpackHigh(y(i+1), y(i), y(5+i))
				}
				for j := range half {
					column := y(4 + j)
					if half == 4 {
						column = y(j)
						m.shuffle([]U8{0x44, 0xee}[j%2], y(6+j/2), y(4+j/2), column)
					}
					m.mov(column, to.at(dst, j, 0))
				}
				ADDQ(U8(16), src)
				to.advance(dst, half)
			})
			ADDQ(U8(32), dstColumn)
			from.advance(srcRow, 2*half)
		})
	})
}

// rotate carries one row down a panel in registers, so each rotation loads a row and stores a row.
func (m *machine) rotate() {
	m.function("rotate", "func(panel, turns []%[1]s)", func() {
		row, turn := base("panel"), base("turns")
		at := func(i, j int) Mem { return Mem{Base: row, Disp: (i*chainVectors + j) * m.bytes()} }
		cos, sin := m.v(3*chainVectors), m.v(3*chainVectors+1)
		for j := range chainVectors {
			m.mov(at(0, j), m.v(j))
		}
		m.repeat(length("turns"), 2, func() {
			m.broadcast(Mem{Base: turn}, cos)
			m.broadcast(Mem{Base: turn, Disp: m.size}, sin)
			for j := range chainVectors {
				carried, next, out := m.v(j), m.v(chainVectors+j), m.v(2*chainVectors+j)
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
