package main

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/simd/gen/series"
)

// An elementwise kernel has four vectors in flight, each with these registers, and one that they share for constants.
// Its scalar arguments follow that.
const (
	x = 4 * iota
	y
	z
	p
	r
	shared
)

// elementwise emits a kernel that maps x in place, 64 bytes at a time. It leaves any rest alone.
func (m *machine) elementwise(field string, scalars []string, body func()) {
	parameters := "x []T"
	for _, name := range scalars {
		parameters += ", " + name + " T"
	}
	m.function(field, parameters, func() {
		m.base("x", 0)
		m.length("x", 2)
		for i, name := range scalars {
			m.argument(name, shared+1+i)
		}
		m.repeat(2, 4*m.lanes(), func() {
			m.emit("MOVD $%sPool<>(SB), R1", m.name(field))
			m.emit("VLD1 (R0), %s", m.four(x))
			body()
			m.emit("VST1.P %s, 64(R0)", m.four(x))
		})
	})
}

func each(step func(j int)) {
	for j := range 4 {
		step(j)
	}
}

// with is each, with a constant in the shared register.
func (m *machine) with(value float64, step func(j int)) {
	m.constant(value, shared)
	each(step)
}

func (m *machine) maps() {
	const first = shared + 1
	m.elementwise("exp2", []string{"rate"}, func() { m.exp2(first) })
	m.elementwise("exp2Root", []string{"rate"}, func() {
		m.root()
		m.exp2(first)
	})
	m.elementwise("matern", []string{"c1", "c2", "c3", "rate"}, func() {
		m.root()
		const (
			c1 = first + iota
			c2
			c3
			rate
			toBase2
		)
		m.with(series.MaxMatern, func(j int) {
			m.op("FMUL", rate, x+j, x+j)
			m.op("FMIN", shared, x+j, x+j)
			m.move(x+j, r+j)
		})
		m.constant(-math.Log2E, toBase2)
		m.exp2(toBase2)
		each(func(j int) {
			m.move(c2, y+j)
			m.fma(c3, r+j, y+j)
			m.move(c1, z+j)
			m.fma(y+j, r+j, z+j)
			m.op("FMUL", z+j, r+j, r+j)
			m.fma(r+j, x+j, x+j)
		})
	})
	m.elementwise("cosine", []string{"factor"}, func() {
		each(func(j int) {
			m.op("FRINTN", 0, x+j, y+j)
			m.op("FSUB", y+j, x+j, y+j)
			m.op("FMUL", y+j, y+j, y+j)
		})
		sum := m.horner(series.Cosine(m.CosineTerms))
		each(func(j int) { m.op("FMUL", first, sum+j, x+j) })
	})
}

func (m *machine) root() {
	m.with(0, func(j int) {
		m.op("FMAX", shared, x+j, x+j)
		m.op("FSQRT", 0, x+j, x+j)
	})
}

// horner evaluates the polynomial at y, in x and p by turns, and returns which holds it.
func (m *machine) horner(coefficients []float64) (sum int) {
	sum = p
	m.with(coefficients[len(coefficients)-1], func(j int) { m.move(shared, p+j) })
	for i := len(coefficients) - 2; i >= 0; i-- {
		next := p
		if sum == p {
			next = x
		}
		m.with(coefficients[i], func(j int) {
			m.move(shared, next+j)
			m.fma(sum+j, y+j, next+j)
		})
		sum = next
	}
	return sum
}

// exp2 sets x to 2^(rate·x), as the x86 kernel does.
func (m *machine) exp2(rate int) {
	round := m.Rounder()
	m.with(round, func(j int) {
		m.move(shared, z+j)
		m.fma(rate, x+j, z+j)
		m.op("FSUB", z+j, shared, y+j)
		m.fma(rate, x+j, y+j)
	})
	sum := m.horner(series.Exp2(m.Exp2Degree))
	m.with(round+m.MinExponent, func(j int) {
		m.emit("VSHL $%d, %s, %s", m.Mantissa, m.v(z+j), m.v(y+j))
		m.emit("VADD %s, %s, %s", m.v(y+j), m.v(sum+j), m.v(x+j))
		m.op("FCMGT", shared, z+j, z+j)
		m.emit("VAND V%d.B16, V%d.B16, V%[2]d.B16", z+j, x+j)
	})
}
