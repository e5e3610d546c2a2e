package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (m *machine) shift() {
	m.function("shift", "func(dst []%[1]s, ldd int, src []%[1]s, lds, rows int, origin []%[1]s)", func() {
		dstRow := base("dst")
		srcRow := base("src")
		ldd := m.stride("ldd")
		lds := m.stride("lds")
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
		short := m.label("short")
		done := m.label("done")
		CMPQ(length("origin"), U8(m.lanes))
		JLT(LabelRef(short))
		// Masked stores are slow on AVX2, so a row ends with a whole vector that overlaps the one before. It is
		// read first, since dst may be src.
		eachRow(func(dst, src, origin reg.Register) {
			n := length("origin")
			whole := access{machine: m}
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
			masked := access{machine: m, masked: true}
			difference(masked, src, origin, 0, m.v(0))
			masked.store(m.v(0), Mem{Base: dst})
		})
		Label(done)
	})
}

func (m *machine) narrow() {
	m.function("narrow", "func(dst []float32, src []%[1]s)", func() {
		dst := base("dst")
		src := base("src")
		n := length("src")
		if m.size == 8 {
			m.repeat(n, 2*ymmBytes/m.size, func() {
				for j := range 2 {
					VCVTPD2PSY(Mem{Base: src, Disp: ymmBytes * j}, reg.X0)
					VMOVUPS(reg.X0, Mem{Base: dst, Disp: xmmBytes * j})
				}
				ADDQ(U8(2*ymmBytes), src)
				ADDQ(U8(2*xmmBytes), dst)
			})
		}
		m.repeat(n, 1, func() {
			m.movScalar(Mem{Base: src}, reg.X0)
			if m.size == 8 {
				VCVTSD2SS(reg.X0, reg.X0, reg.X0)
			}
			VMOVSS(reg.X0, Mem{Base: dst})
			ADDQ(U8(m.size), src)
			ADDQ(U8(4), dst)
		})
	})
}

// The selectors of VSHUFPS that take the first two elements of each operand, and the last two.
const (
	lowPairs  = U8(0x44)
	highPairs = U8(0xee)
)

// turn transposes in blocks of 32 bytes of rows by 16 bytes of columns. Loads fill the two halves of a
// register, so no shuffle crosses them, and 256 bits serve both instruction sets.
func (m *machine) turn() {
	m.function("turn", "func(dst []%[1]s, ldd int, src []%[1]s, lds, rows, cols int)", func() {
		half := xmmBytes / m.size
		y := func(i int) Op { return vector(i, reg.S256) }
		dstColumn := base("dst")
		srcRow := base("src")
		to := m.rowsOf(m.stride("ldd"), half)
		from := m.rowsOf(m.stride("lds"), 2*half)
		m.repeat(integer("rows"), 2*half, func() {
			dst := copyOf(dstColumn)
			src := copyOf(srcRow)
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
					if m.size == 4 { // unpacking has only interleaved pairs of rows
						pairs := lowPairs
						if j%2 == 1 {
							pairs = highPairs
						}
						column = y(j)
						m.shuffle(pairs, y(6+j/2), y(4+j/2), column)
					}
					m.mov(column, to.at(dst, j, 0))
				}
				ADDQ(U8(xmmBytes), src)
				to.advance(dst, half)
			})
			ADDQ(U8(ymmBytes), dstColumn)
			from.advance(srcRow, 2*half)
		})
	})
}
