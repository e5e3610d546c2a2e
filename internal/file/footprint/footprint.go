// Package footprint says how many bytes the parts of a table take while it is read, for the reader of every format.
package footprint

// Cell is the size of a float64, as which a table holds every cell.
const Cell = 8

// BatchLevels is about the most that the levels of one batch may take. Without it, a batch with an identifier in each
// row would be many times the size of its cells.
const BatchLevels = 8 << 20

// LeastBatchRows is how many rows a batch has before its levels can end it. Fewer would not repay its fixed costs.
const LeastBatchRows = 100

// Level returns what a level of that many bytes takes: its text as read and as folded, and its entries in the lists
// and the two maps that find it by either.
func Level(length int) int {
	const entries = 160
	return entries + 2*length
}
