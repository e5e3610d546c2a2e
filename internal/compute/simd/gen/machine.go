package main

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/mercer-go/mercer/internal/compute/simd/gen/series"
)

// The sizes of the vector registers, and of a cache line.
const (
	xmmBytes  = 16
	ymmBytes  = 32
	zmmBytes  = 64
	cacheLine = 64
)

// A machine is one instruction set at one precision. Operands are in Go's order, destination last.
type machine struct {
	series.Precision
	avx512                bool
	elem                  string
	size, lanes           int
	tileRows, tileVectors int

	table     *strings.Builder
	labels    int
	constants map[uint64]Mem
	ramp      *Mem

	mov, movZeroing, broadcast              instruction
	add, sub, mul, div, least, most         instruction
	and, or, xor, sqrt, compare, shuffle    instruction
	fma231, fma213, fms213, fnma213         instruction
	fnma231, shiftLeft, shiftRight, addBits instruction
	andZeroing, addScalar, movScalar        instruction
	unpackLow, unpackHigh                   instruction
	movMasked                               func(a, b, c Op)
	signs                                   func(a, b Op)
}

type instruction func(...Op)

func machines() []*machine {
	var all []*machine
	for _, avx512 := range []bool{false, true} {
		for _, m := range []*machine{double(), single()} {
			m.avx512 = avx512
			// A tile's sums, a row of its panel and two more vectors must fit in the registers.
			if avx512 {
				m.lanes = zmmBytes / m.size
				m.tileRows, m.tileVectors = 8, 3
			} else {
				m.lanes = ymmBytes / m.size
				m.tileRows, m.tileVectors = 6, 2
			}
			m.constants = map[uint64]Mem{}
			all = append(all, m)
		}
	}
	return all
}

func double() *machine {
	return &machine{
		Precision: series.Double, elem: "float64", size: 8,
		mov: VMOVUPD, movZeroing: func(o ...Op) { VMOVUPD_Z(o[0], o[1], o[2]) }, broadcast: VBROADCASTSD,
		add: VADDPD, sub: VSUBPD, mul: VMULPD, div: VDIVPD, least: VMINPD, most: VMAXPD,
		and: VANDPD, or: VORPD, xor: VXORPD, sqrt: VSQRTPD, compare: VCMPPD, shuffle: VSHUFPD,
		fma231: VFMADD231PD, fma213: VFMADD213PD, fms213: VFMSUB213PD, fnma213: VFNMADD213PD,
		fnma231: VFNMADD231PD, shiftLeft: VPSLLQ, shiftRight: VPSRLQ, addBits: VPADDQ,
		andZeroing: func(o ...Op) { VANDPD_Z(o[0], o[1], o[2], o[3]) }, addScalar: VADDSD, movScalar: VMOVSD,
		unpackLow: VUNPCKLPD, unpackHigh: VUNPCKHPD, movMasked: VMASKMOVPD, signs: VMOVMSKPD,
	}
}

func single() *machine {
	return &machine{
		Precision: series.Single, elem: "float32", size: 4,
		mov: VMOVUPS, movZeroing: func(o ...Op) { VMOVUPS_Z(o[0], o[1], o[2]) }, broadcast: VBROADCASTSS,
		add: VADDPS, sub: VSUBPS, mul: VMULPS, div: VDIVPS, least: VMINPS, most: VMAXPS,
		and: VANDPS, or: VORPS, xor: VXORPS, sqrt: VSQRTPS, compare: VCMPPS, shuffle: VSHUFPS,
		fma231: VFMADD231PS, fma213: VFMADD213PS, fms213: VFMSUB213PS, fnma213: VFNMADD213PS,
		fnma231: VFNMADD231PS, shiftLeft: VPSLLD, shiftRight: VPSRLD, addBits: VPADDD,
		andZeroing: func(o ...Op) { VANDPS_Z(o[0], o[1], o[2], o[3]) }, addScalar: VADDSS, movScalar: VMOVSS,
		unpackLow: VUNPCKLPS, unpackHigh: VUNPCKHPS, movMasked: VMASKMOVPS, signs: VMOVMSKPS,
	}
}

// The predicate of a floating-point comparison: less than, ordered and quiet.
const lessThan = U8(0x11)

// pick returns the one of two values that goes with the machine's precision.
func pick[T any](m *machine, double, single T) T {
	if m.size == 8 {
		return double
	}
	return single
}

func (m *machine) bytes() int { return m.lanes * m.size }

func (m *machine) name(kernel string) string {
	set := "AVX2"
	if m.avx512 {
		set = "AVX512"
	}
	return fmt.Sprintf("%s%sF%d", kernel, set, 8*m.size)
}

// function emits one kernel and enters it in the table. In the signature, %[1]s is the element type.
func (m *machine) function(field, signature string, body func()) {
	TEXT(m.name(field), NOSPLIT, fmt.Sprintf(signature, m.elem))
	Pragma("noescape")
	body()
	VZEROUPPER()
	RET()
	m.enter(field, m.name(field))
}

// enter writes one field of the machine's table.
func (m *machine) enter(field string, value any) {
	fmt.Fprintf(m.table, "%s: %v,\n", field, value)
}

func (m *machine) label(prefix string) string {
	m.labels++
	return fmt.Sprintf("%s%d", prefix, m.labels)
}

// Vector registers are assigned by hand, because every kernel uses nearly all of them.
func vector(index int, spec reg.Spec) reg.Register {
	return reg.Vector.Lookup(reg.Index(index), spec)
}

func (m *machine) v(index int) reg.Register {
	if m.avx512 {
		return vector(index, reg.S512)
	}
	return vector(index, reg.S256)
}

func (m *machine) registers() int {
	if m.avx512 {
		return 32
	}
	return 16
}

func (m *machine) zero(r Op) { m.xor(r, r, r) }

// bitsAt returns the address of a scalar constant with the given bit pattern.
func (m *machine) bitsAt(pattern uint64) Mem {
	at, ok := m.constants[pattern]
	if !ok {
		at = ConstData(m.name(fmt.Sprintf("c%x", pattern)), pick[Constant](m, U64(pattern), U32(pattern)))
		m.constants[pattern] = at
	}
	return at
}

func (m *machine) bitsOf(x float64) uint64 {
	return pick(m, math.Float64bits(x), uint64(math.Float32bits(float32(x))))
}

func (m *machine) constant(x float64) Mem { return m.bitsAt(m.bitsOf(x)) }

func base(name string) reg.Register    { return Load(Param(name).Base(), GP64()) }
func length(name string) reg.Register  { return Load(Param(name).Len(), GP64()) }
func integer(name string) reg.Register { return Load(Param(name), GP64()) }

func argument(name string) Mem {
	at, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return at.Addr
}

// result returns the address of the function's only result.
func result() Mem {
	at, err := ReturnIndex(0).Resolve()
	if err != nil {
		panic(err)
	}
	return at.Addr
}

func copyOf(r Op) reg.Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

// stride loads an argument that counts elements, as bytes.
func (m *machine) stride(name string) reg.Register {
	r := integer(name)
	SHLQ(U8(bits.TrailingZeros(uint(m.size))), r)
	return r
}
