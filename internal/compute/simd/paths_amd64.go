//go:build !purego

package simd

import "golang.org/x/sys/cpu"

func nativePaths() (found []path) {
	x := &cpu.X86
	if !x.HasAVX2 || !x.HasFMA || !x.HasBMI1 || !x.HasPOPCNT {
		return nil
	}
	if x.HasAVX512F && x.HasAVX512DQ && x.HasAVX512VL && x.HasBMI2 {
		found = append(found, path{"avx512", &kernelsAVX512F64, &kernelsAVX512F32, positionsAVX2})
	}
	return append(found, path{"avx2", &kernelsAVX2F64, &kernelsAVX2F32, positionsAVX2})
}
