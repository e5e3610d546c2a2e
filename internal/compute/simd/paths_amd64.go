//go:build !purego

package simd

import "golang.org/x/sys/cpu"

var (
	avx512 = path{name: "avx512", double: &kernelsAVX512F64, single: &kernelsAVX512F32, positions: positionsAVX2}
	avx2   = path{name: "avx2", double: &kernelsAVX2F64, single: &kernelsAVX2F32, positions: positionsAVX2}
)

func nativePaths() (found []path) {
	x := &cpu.X86
	if !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasPOPCNT {
		return nil
	}
	if x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasBMI2 {
		found = append(found, avx512)
	}
	return append(found, avx2)
}
