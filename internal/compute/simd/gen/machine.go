package main

import (
	"fmt"
	"io"
	"math"
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A machine is one instruction set at one precision. Operands are in Go's order, destination last.
type machine struct {
	avx512                bool
	elem                  string
	size, lanes           int
	tileRows, tileVectors int

	table     io.Writer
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
			m.avx512, m.lanes, m.tileRows, m.tileVectors = avx512, 32/m.size, 6, 2
			if avx512 {
				m.lanes, m.tileRows, m.tileVectors = 64/m.size, 8, 3
			}
			m.constants = map[uint64]Mem{}
			all = append(all, m)
		}
	}
	return all
}

func double() *machine {
	return &machine{
		elem: "float64", size: 8,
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
		elem: "float32", size: 4,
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
	_, _ = fmt.Fprintf(m.table, "%s: %s,\n", field, m.name(field))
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

// repeat runs body while count is at least step, and takes step from it each time.
func (m *machine) repeat(count Op, step int, body func()) {
	loop, done := m.label("loop"), m.label("done")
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
	body(access{m, true}, 1)
	Label(done)
}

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
			for j := range 4 {
				DATA(32*i+8*j, U64(word))
			}
		}
		m.ramp = &ramp
	}
	LEAQ(m.ramp.Offset(32), t)
	NEGQ(n)
	m.mov(Mem{Base: t, Index: n, Scale: uint8(m.size)}, reg.Y15)
}

// rows addresses up to eight rows from one pointer.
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
