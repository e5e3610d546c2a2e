//go:build !(amd64 || arm64) || purego

package simd

func nativePaths() []path { return nil }
