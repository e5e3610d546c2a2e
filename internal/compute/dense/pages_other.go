//go:build !linux

package dense

func adviseHugePages([]byte) {}

func discardPages([]byte) {}
