//go:build !amd64 || purego

package simd

func nativePaths() []path { return nil }
