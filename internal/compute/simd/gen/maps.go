package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/mercer-go/mercer/internal/compute/simd/gen/series"
)

// A batch is the vectors in flight in an elementwise kernel. Every step is emitted for all of them in turn,
// which hides the latency of the polynomials. Each has three registers, and they share one for constants.
type batch struct {
	access
	lanes  []lane
	shared Op
}

type lane struct {
	at      Mem
	x, y, z Op
}

func (b batch) each(step func(l lane)) {
	for _, l := range b.lanes {
		step(l)
	}
}

// with is each, with a scalar from memory in the shared register.
func (b batch) with(scalar Mem, step func(l lane, c Op)) {
	b.broadcast(scalar, b.shared)
	b.each(func(l lane) { step(l, b.shared) })
}

// elementwise emits a kernel that maps x in place. Body finds each value in lane.x and leaves its result there.
func (m *machine) elementwise(field, parameters string, body func(b batch)) {
	m.function(field, "func(x []%[1]s, "+parameters+")", func() {
		x := base("x")
		const mostInFlight = 8 // enough to hide the latency of a multiply-add
		unroll := min(mostInFlight, (m.registers()-1)/3)
		m.sweep(length("x"), unroll, []reg.Register{x}, func(in access, vectors int) {
			b := batch{access: in, shared: m.v(0)}
			for j := range vectors {
				at := Mem{Base: x, Disp: j * m.bytes()}
				b.lanes = append(b.lanes, lane{at: at, x: m.v(1 + 3*j), y: m.v(2 + 3*j), z: m.v(3 + 3*j)})
			}
			b.each(func(l lane) { b.load(l.at, l.x) })
			body(b)
			b.each(func(l lane) { b.store(l.x, l.at) })
		})
	})
}

func (m *machine) maps() {
	m.elementwise("exp2", "rate %[1]s", func(b batch) { b.exp2(argument("rate")) })
	m.elementwise("exp2Root", "rate %[1]s", func(b batch) {
		b.root()
		b.exp2(argument("rate"))
	})
	m.elementwise("matern", "c1, c2, c3 %[1]s, rate %[1]s", batch.matern)
	m.elementwise("pow", "power %[1]s", batch.pow)
	m.elementwise("power", "offset %[1]s, degree int", batch.power)
	m.elementwise("cosine", "factor %[1]s", batch.cosine)
	m.elementwise("scale", "factor %[1]s", func(b batch) {
		b.with(argument("factor"), func(l lane, c Op) { m.mul(c, l.x, l.x) })
	})
	m.function("multiply", "func(x, y []%[1]s)", func() {
		m.zip("x", "y", func(y, x Op) { m.mul(y, x, x) })
	})
}

func (b batch) matern() {
	b.root()
	b.with(argument("rate"), func(l lane, c Op) { b.mul(c, l.x, l.x) })
	b.with(b.constant(series.MaxMatern), func(l lane, c Op) { b.least(c, l.x, l.x) })
	b.each(func(l lane) { b.store(l.x, l.at) }) // r waits in memory, since exp2 takes all three registers
	b.exp2(b.constant(-math.Log2E))
	b.each(func(l lane) { b.load(l.at, l.z) })
	coefficients := []Mem{b.constant(1), argument("c1"), argument("c2"), argument("c3")}
	b.horner(coefficients, func(l lane) (x, p Op) { return l.z, l.y })
	b.each(func(l lane) { b.mul(l.y, l.x, l.x) })
}

func (b batch) pow() {
	b.log2()
	b.exp2(argument("power"))
	b.each(func(l lane) { b.load(l.at, l.z) })
	b.with(b.constant(0), func(l lane, c Op) { b.keepAbove(c, l.z, l.x) })
}

func (b batch) power() {
	b.with(argument("offset"), func(l lane, c Op) {
		b.add(c, l.x, l.x)
		b.mov(l.x, l.y)
	})
	more := integer("degree")
	DECQ(more)
	b.repeat(more, 1, func() {
		b.each(func(l lane) { b.mul(l.y, l.x, l.x) })
	})
}

// cosine sums a series in the square of x's distance from the nearest integer.
func (b batch) cosine() {
	const maxSquare = 0.25 // passed only where x is too large to be reduced
	b.with(b.constant(b.Rounder()), func(l lane, c Op) {
		b.add(c, l.x, l.z)
		b.sub(c, l.z, l.z)
		b.sub(l.z, l.x, l.x)
		b.mul(l.x, l.x, l.x)
	})
	b.with(b.constant(maxSquare), func(l lane, c Op) { b.least(c, l.x, l.x) })
	b.horner(b.constantsOf(series.Cosine(b.CosineTerms)), func(l lane) (x, p Op) { return l.x, l.y })
	b.with(argument("factor"), func(l lane, c Op) { b.mul(c, l.y, l.x) })
}

func (b batch) root() {
	b.with(b.constant(0), func(l lane, c Op) {
		b.most(c, l.x, l.x)
		b.sqrt(l.x, l.x)
	})
}

// keepAbove zeroes value wherever test is not above floor. It spoils test.
func (b batch) keepAbove(floor, test, value Op) {
	if b.avx512 {
		b.compare(lessThan, test, floor, reg.K2)
		b.andZeroing(value, value, reg.K2, value)
		return
	}
	b.compare(lessThan, test, floor, test)
	b.and(test, value, value)
}

// horner sets p to the polynomial in x with the given coefficients, lowest first.
func (b batch) horner(coefficients []Mem, registers func(l lane) (x, p Op)) {
	last := len(coefficients) - 1
	b.each(func(l lane) {
		_, p := registers(l)
		b.broadcast(coefficients[last], p)
	})
	for i := last - 1; i >= 0; i-- {
		b.with(coefficients[i], func(l lane, c Op) {
			x, p := registers(l)
			b.fma213(c, x, p)
		})
	}
}

func (m *machine) constantsOf(values []float64) []Mem {
	at := make([]Mem, len(values))
	for i, v := range values {
		at[i] = m.constant(v)
	}
	return at
}

// exp2 sets x to 2^(rate·x). Adding 1.5·2^mantissa rounds the exponent to an integer n in the low bits of z,
// a polynomial gives 2^f for the rest, and n joins its exponent field.
func (b batch) exp2(rate Mem) {
	round := b.Rounder()
	b.each(func(l lane) { b.broadcast(b.constant(round), l.z) })
	b.with(rate, func(l lane, c Op) { b.fma231(c, l.x, l.z) })
	b.with(b.constant(round), func(l lane, c Op) { b.sub(c, l.z, l.y) })
	b.with(rate, func(l lane, c Op) { b.fms213(l.y, c, l.x) })
	b.horner(b.constantsOf(series.Exp2(b.Exp2Degree)), func(l lane) (x, p Op) { return l.x, l.y })
	b.each(func(l lane) {
		b.shiftLeft(U8(b.Mantissa), l.z, l.x)
		b.addBits(l.y, l.x, l.x)
	})
	b.with(b.constant(round+b.MinExponent), func(l lane, c Op) { b.keepAbove(c, l.z, l.x) })
}

// log2 sets a positive x to its logarithm. With x = 2^e·f and f in [√½, √2), that is e + 2·atanh(s)/ln 2 for
// s = (f−1)/(f+1).
func (b batch) log2() {
	m := b.machine
	rootHalf := m.bitsOf(math.Sqrt2 / 2)
	offset := m.bitsAt(m.bitsOf(1) - rootHalf)

	b.with(offset, func(l lane, c Op) { m.addBits(c, l.x, l.x) })
	b.with(m.bitsAt(1<<m.Mantissa-1), func(l lane, c Op) { m.and(c, l.x, l.x) })
	b.with(m.bitsAt(rootHalf), func(l lane, c Op) { m.addBits(c, l.x, l.x) })
	b.with(m.constant(1), func(l lane, c Op) {
		m.add(c, l.x, l.y)
		m.sub(c, l.x, l.x)
		m.div(l.y, l.x, l.x)
		m.mul(l.x, l.x, l.z)
	})
	b.horner(m.constantsOf(series.Log2(m.Log2Terms)), func(l lane) (x, p Op) { return l.z, l.y })

	b.each(func(l lane) { b.load(l.at, l.z) })
	b.with(offset, func(l lane, c Op) {
		m.addBits(c, l.z, l.z)
		m.shiftRight(U8(m.Mantissa), l.z, l.z)
	})
	integers := math.Ldexp(1, m.Mantissa) // whose low bits count in ones
	b.with(m.constant(integers), func(l lane, c Op) { m.or(c, l.z, l.z) })
	b.with(m.constant(integers+m.Bias), func(l lane, c Op) {
		m.sub(c, l.z, l.z)
		m.fma213(l.z, l.y, l.x)
	})
}
