package main

import "fmt"

// A tile's sums take 24 of the 32 registers.
const tileRows, tileVectors = 6, 4

func (m *machine) tiles() {
	for _, kind := range []struct {
		name string
		pair func(a, b, sum, spare int)
	}{
		{"dot", func(a, b, sum, _ int) { m.fma(a, b, sum) }},
		{"squared", func(a, b, sum, spare int) {
			m.op("FSUB", a, b, spare)
			m.fma(spare, spare, sum)
		}},
		{"manhattan", func(a, b, sum, spare int) {
			m.op("FABD", a, b, spare)
			m.op("FADD", spare, sum, sum)
		}},
	} {
		m.tile(kind.name+"Tile", tileRows, kind.pair)
		m.tile(kind.name+"Row", 1, kind.pair)
	}
}

// tile keeps height rows of one panel in registers while it runs down the depth, one panel after another.
func (m *machine) tile(field string, height int, pair func(a, b, sum, spare int)) {
	const ( // the integer registers
		c = iota
		ldc
		lda
		panel
		step
		panels
		mode
		depth
		at
		rows // the first of one for each row of A
	)
	const ( // the vectors after the sums
		fromB = tileRows * tileVectors
		fromA = fromB + tileVectors // two, used by turns
		spare = fromA + 2           // likewise
	)
	m.function(field, "c []T, ldc int, a []T, lda int, b []T, step int, depth int, panels int, mode int", func() {
		m.base("c", c)
		m.stride("ldc", ldc)
		m.stride("lda", lda)
		m.base("b", panel)
		m.stride("step", step)
		m.integer("panels", panels)
		m.integer("mode", mode)
		m.repeat(panels, 1, func() {
			for v := range height * tileVectors {
				m.zero(v)
			}
			m.base("a", rows)
			for i := 1; i < height; i++ {
				m.emit("ADD R%d, R%d, R%d", lda, rows+i-1, rows+i)
			}
			m.emit("MOVD R%d, R%d", panel, at)
			m.integer("depth", depth)
			m.repeat(depth, 1, func() {
				m.emit("VLD1.P 64(R%d), %s", at, m.four(fromB))
				for i := range height {
					m.emit("VLD1R.P %d(R%d), [%s]", m.size, rows+i, m.v(fromA+i%2))
					for j := range tileVectors {
						pair(fromA+i%2, fromB+j, i*tileVectors+j, spare+j%2)
					}
				}
			})
			// Mode is the sign with which the sums join C, or zero to replace it.
			m.emit("%s R%d, F%d", pick(m, "SCVTFD", "SCVTFS"), mode, fromA)
			m.emit("VDUP V%d.%s[0], %s", fromA, pick(m, "D", "S"), m.v(fromA))
			m.emit("MOVD R%d, R%d", c, at)
			m.emit("CBZ R%d, replace", mode)
			for i := range height {
				m.emit("VLD1 (R%d), %s", at, m.four(fromB))
				for j := range tileVectors {
					m.fma(fromA, i*tileVectors+j, fromB+j)
				}
				m.emit("VST1.P %s, (R%d)(R%d)", m.four(fromB), at, ldc)
			}
			m.emit("B stored")
			fmt.Fprintln(m.text, "replace:")
			for i := range height {
				m.emit("VST1.P %s, (R%d)(R%d)", m.four(i*tileVectors), at, ldc)
			}
			fmt.Fprintln(m.text, "stored:")
			m.emit("ADD $64, R%d", c)
			m.emit("ADD R%d, R%d", step, panel)
		})
	})
}

func (m *machine) vectors() {
	load := pick(m, "FMOVD", "FMOVS")
	fma := pick(m, "FMADDD", "FMADDS")
	m.function("dot", "x []T, y []T, ret T", func() {
		m.base("x", 0)
		m.base("y", 1)
		m.length("x", 2)
		for j := range 4 {
			m.zero(j)
		}
		m.repeat(2, 4*m.lanes(), func() {
			m.emit("VLD1.P 64(R0), %s", m.four(4))
			m.emit("VLD1.P 64(R1), %s", m.four(8))
			for j := range 4 {
				m.fma(4+j, 8+j, j)
			}
		})
		m.op("FADD", 2, 0, 0)
		m.op("FADD", 3, 1, 1)
		m.op("FADD", 1, 0, 0)
		for range m.lanes() / 2 {
			m.op("FADDP", 0, 0, 0)
		}
		m.repeat(2, 1, func() {
			m.emit("%s.P %d(R0), F4", load, m.size)
			m.emit("%s.P %d(R1), F5", load, m.size)
			m.emit("%s F4, F0, F5, F0", fma)
		})
		m.emit("%s F0, ret+%d(FP)", load, m.offsets["ret"])
	})
	m.function("axpy", "y []T, a T, x []T", func() {
		m.base("y", 0)
		m.base("x", 1)
		m.length("y", 2)
		m.argument("a", 8)
		m.repeat(2, 4*m.lanes(), func() {
			m.emit("VLD1 (R0), %s", m.four(0))
			m.emit("VLD1.P 64(R1), %s", m.four(4))
			for j := range 4 {
				m.fma(8, 4+j, j)
			}
			m.emit("VST1.P %s, 64(R0)", m.four(0))
		})
		m.repeat(2, 1, func() {
			m.emit("%s (R0), F0", load)
			m.emit("%s.P %d(R1), F4", load, m.size)
			m.emit("%s F4, F0, F8, F0", fma)
			m.emit("%s.P F0, %d(R0)", load, m.size)
		})
	})
}
