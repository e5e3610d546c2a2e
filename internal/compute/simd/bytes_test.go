package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPositions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, path := range Paths() {
		restore := Force(path)
		for range 200 {
			text := make([]byte, rng.IntN(10000))
			letters := 1 + rng.IntN(256)
			var want []int32
			for i := range text {
				text[i] = byte('\n' + rng.IntN(letters))
				if text[i] == '\n' {
					want = append(want, int32(i))
				}
			}
			if got := Positions(nil, text, '\n'); !slices.Equal(got, want) {
				t.Errorf("%s: %d positions, want %d", path, len(got), len(want))
			}
		}
		restore()
	}
}
