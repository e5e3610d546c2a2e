package simd

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// Positions appends the index of each c in text, which is under 2 GiB.
func Positions(dst []int32, text []byte, c byte) []int32 {
	const (
		stretch = 64      // bytes that a kernel takes at a time
		step    = 1 << 12 // bytes in one call, which bounds the room that dst needs beyond the result
		spoiled = 8       // elements that a kernel may write past its last
	)
	at := 0
	for at+stretch <= len(text) {
		size := min(step, (len(text)-at)&^(stretch-1))
		dst = slices.Grow(dst, size+spoiled)
		found := active.positions(dst[len(dst):cap(dst)], text[at:at+size], c, at)
		dst = dst[:len(dst)+found]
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
	const (
		ones = 0x0101010101010101 // in every byte
		low  = 0x7f * ones        // all but the top bit of every byte
	)
	for at := 0; at < len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:]) ^ ones*uint64(c) // each c becomes a zero byte
		zeros := ^(word&low + low | word | low)                        // the top bit of each zero byte
		for ; zeros != 0; zeros &= zeros - 1 {
			dst[count] = int32(first + at + bits.TrailingZeros64(zeros)/8)
			count++
		}
	}
	return count
}
