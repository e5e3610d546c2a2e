//go:build !linux

package run

// machineMemory assumes a modest laptop.
func machineMemory() int64 { return 8 << 30 }
