package tune

import (
	"iter"
	"math/rand/v2"
)

// Shuffled yields the numbers below n in a random order. It is the Fisher-Yates shuffle, and stores only the places
// that it has touched, so the start of a huge order is cheap.
func Shuffled(n int, random *rand.Rand) iter.Seq[int] {
	return func(yield func(int) bool) {
		moved := map[int]int{}
		at := func(place int) int {
			if number, ok := moved[place]; ok {
				return number
			}
			return place
		}
		for i := range n {
			j := i + random.IntN(n-i)
			if !yield(at(j)) {
				return
			}
			moved[j] = at(i)
			delete(moved, i)
		}
	}
}

// Sample returns count different numbers below n, or all of them, in a random order.
func Sample(count, n int, random *rand.Rand) []int {
	sample := make([]int, 0, min(count, n))
	for number := range Shuffled(n, random) {
		if len(sample) == count {
			break
		}
		sample = append(sample, number)
	}
	return sample
}
