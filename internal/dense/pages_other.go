//go:build !linux

package dense

func adviseHugePages(_, _ uintptr) {}
