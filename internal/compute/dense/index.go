package dense

// Indexes returns the numbers below n, in order.
func Indexes(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// Complement returns the numbers below n that are not in the sorted list.
func Complement(n int, sorted []int) (rest []int) {
	for i := range n {
		if len(sorted) > 0 && sorted[0] == i {
			sorted = sorted[1:]
		} else {
			rest = append(rest, i)
		}
	}
	return rest
}

// Pick returns the values at the given places.
func Pick[T any](values []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked
}
