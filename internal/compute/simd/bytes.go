package simd

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Positions appends the index of each c in text, which is under 2 GiB.
func Positions(dst []int32, text []byte, c byte) []int32 {
	at := 0
	for step := 1 << 12; at+64 <= len(text); {
		size := min(step, (len(text)-at)&^63)
		dst = slices.Grow(dst, size+8)
		dst = dst[:len(dst)+active.positions(dst[len(dst):cap(dst)], text[at:at+size], c, at)]
		at += size
	}
	for ; at < len(text); at++ {
		if text[at] == c {
			dst = append(dst, int32(at))
		}
	}
	return dst
}

// positions writes first plus the index of each c in text, a multiple of 64 long, and returns how many there are.
// It may spoil eight more elements.
func positions(dst []int32, text []byte, c byte, first int) (count int) {
	const low = 0x7f7f7f7f7f7f7f7f
	for at := 0; at < len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:]) ^ 0x0101010101010101*uint64(c)
		for zeros := ^(word&low + low | word | low); zeros != 0; zeros &= zeros - 1 {
			dst[count] = int32(first + at + bits.TrailingZeros64(zeros)/8)
			count++
		}
	}
	return count
}
