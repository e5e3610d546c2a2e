package compare

import (
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

const (
	// heldShare keeps the pool to one part in so many of the budget. Gathering it takes copies, and the test the rest.
	heldShare = 4
	// heldRowExtra is the bytes that a held row needs beside its cells: its number, its unit, and room to sort a
	// column. With those, a narrow pool may take half of the budget.
	heldRowExtra = 32
	// mostMovedBytes is the most cells to bring into memory unasked. They may be on other machines, which is also
	// where there is the power to sum them.
	mostMovedBytes = 64 << 20

	// mostSampled rows put a share within half a percent, which is enough to say what moved.
	mostSampled = 100_000
	// usualSampled is the fewest rows that make a useful sample. Only a lack of memory makes one smaller.
	usualSampled = 2000
	// sampledCellBytes is the budget that it takes for a cell to be sampled beyond those. A plan carries the sample
	// through every later round, in several copies of its JSON.
	sampledCellBytes = 150
)

// rowsToHold returns those of n rows that the pool should hold, in order, or nil for all.
func (t Test) rowsToHold(n, columns int, inMemory bool) ([]int, error) {
	cellBytes := 8 * float64(columns)
	if t.Exact {
		return nil, t.Budget.Reserve(float64(n)*(cellBytes+pairRowBytes(columns)), pairsJob, exactRemedy)
	}
	budget := float64(t.Budget.Bytes())
	room := int(min(budget/heldShare/cellBytes, budget/2/(cellBytes+heldRowExtra)))
	if n <= room && (inMemory || float64(n)*cellBytes <= mostMovedBytes) {
		return nil, nil
	}
	count := max(usualSampled, int(budget/float64(sampledCellBytes*columns)))
	count = max(min(count, mostSampled, room), bandwidthSample)
	rows := sortedSample(count, n, t.Seed, subsampleStream)
	need := pass.GatherCopies * float64(len(rows)) * cellBytes
	if err := t.Budget.Reserve(need, "a sample of the rows", "compare fewer columns"); err != nil {
		return nil, err
	}
	if len(rows) == n {
		return nil, nil
	}
	return rows, nil
}

// gatherInMemory returns the named columns of some sorted rows, or of all for nil. Unlike a pass it makes one copy of
// them, and they still name their own places in errors.
func gatherInMemory(tables shard.Tables, names []string, rows []int) (*table.Table, error) {
	if rows == nil {
		return table.ConcatColumns(names, tables...)
	}
	var parts []*table.Table
	first := 0
	for _, t := range tables {
		count, _ := t.Dims()
		if own := pass.Within(rows, first, count); len(own) > 0 {
			parts = append(parts, t.Select(own))
		}
		first += count
	}
	return table.ConcatColumns(names, parts...)
}
