package main

import (
	"math"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// repeat runs body while count is at least step, and takes step from it each time.
func (m *machine) repeat(count Op, step int, body func()) {
	loop := m.label("loop")
	done := m.label("done")
	CMPQ(count, U32(step))
	JLT(LabelRef(done))
	Label(loop)
	body()
	SUBQ(U32(step), count)
	CMPQ(count, U32(step))
	JGE(LabelRef(loop))
	Label(done)
}

// An access moves whole vectors, or only the lanes that remain at the end of a row.
type access struct {
	*machine
	masked bool
}

func (a access) load(from Mem, to Op) {
	switch {
	case !a.masked:
		a.mov(from, to)
	case a.avx512:
		a.movZeroing(from, reg.K1, to)
	default:
		a.movMasked(from, reg.Y15, to)
	}
}

func (a access) store(from Op, to Mem) {
	switch {
	case !a.masked:
		a.mov(from, to)
	case a.avx512:
		a.mov(from, reg.K1, to)
	default:
		a.movMasked(from, reg.Y15, to)
	}
}

// operand returns memory as a source operand, going through spare when it must be masked.
func (a access) operand(from Mem, spare Op) Op {
	if !a.masked {
		return from
	}
	a.load(from, spare)
	return spare
}

// sweep covers n elements: unroll vectors at a time, then one, then a masked rest, which on AVX2 takes Y15.
// It uses up n, and advances the pointers.
func (m *machine) sweep(n reg.Register, unroll int, pointers []reg.Register, body func(a access, vectors int)) {
	for _, vectors := range []int{unroll, 1} {
		m.repeat(n, vectors*m.lanes, func() {
			body(access{machine: m}, vectors)
			for _, p := range pointers {
				ADDQ(U32(vectors*m.bytes()), p)
			}
		})
	}
	done := m.label("done")
	TESTQ(n, n)
	JZ(LabelRef(done))
	m.maskFirst(n)
	body(access{machine: m, masked: true}, 1)
	Label(done)
}

// maskFirst makes masked accesses touch the first n lanes. It may spoil n.
func (m *machine) maskFirst(n reg.Register) {
	t := GP64()
	if m.avx512 {
		MOVQ(I32(-1), t)
		BZHIQ(n, t, t)
		KMOVW(t.As32(), reg.K1)
		return
	}
	if m.ramp == nil { // a vector of ones and then one of zeros
		ramp := GLOBL(m.name("ramp"), RODATA|NOPTR)
		for i, word := range []uint64{math.MaxUint64, 0} {
			for at := 0; at < ymmBytes; at += 8 {
				DATA(ymmBytes*i+at, U64(word))
			}
		}
		m.ramp = &ramp
	}
	LEAQ(m.ramp.Offset(ymmBytes), t)
	NEGQ(n)
	m.mov(Mem{Base: t, Index: n, Scale: uint8(m.size)}, reg.Y15)
}

// rows addresses up to eight rows from one pointer. It holds the odd multiples of their stride, and an address
// scales those by a power of two.
type rows map[int]reg.Register

func (m *machine) rowsOf(stride reg.Register, count int) rows {
	r := rows{1: stride}
	for odd := 3; odd < count; odd += 2 {
		r[odd] = GP64()
		LEAQ(Mem{Base: r[odd-2], Index: stride, Scale: 2}, r[odd])
	}
	return r
}

func (r rows) at(pointer reg.Register, row, offset int) Mem {
	if row == 0 {
		return Mem{Base: pointer, Disp: offset}
	}
	twos := bits.TrailingZeros(uint(row))
	return Mem{Base: pointer, Index: r[row>>twos], Scale: 1 << twos, Disp: offset}
}

func (r rows) advance(pointer reg.Register, count int) {
	LEAQ(r.at(pointer, count, 0), pointer)
}
