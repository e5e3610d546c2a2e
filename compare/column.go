package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// Column says how one column differs between A and B.
type Column struct {
	Name   string     `json:"name"`
	Kind   table.Kind `json:"kind"`
	PValue float64    `json:"p_value"` // corrected for the number of columns
	Reject bool       `json:"reject"`  // only if the whole test does
	Effect float64    `json:"effect"`  // as for the whole test, and 0 unless it rejects

	Missing [2]float64    `json:"missing"`        // shares of the rows
	Means   [2]run.Number `json:"means,omitzero"` // of numbers, or of dates in days
	// Distances, for numbers and dates, leaves the missing cells out.
	*Distances

	// The divergences, of A from B, are on Bins.
	TotalVariation run.Number `json:"total_variation"`
	KL             run.Number `json:"kl"`
	Hellinger      run.Number `json:"hellinger"`
	ChiSquared     run.Number `json:"chi_squared"`
	// Bins are cut at the pooled deciles, or are the commonest levels and the rest. Missing cells have their own.
	Bins []Bin `json:"bins"`
}

// A Bin holds some values of a column.
type Bin struct {
	Name   string     `json:"name"`
	Shares [2]float64 `json:"shares"` // of A's rows, and of B's
	// Missing marks the bin of the missing cells.
	Missing bool `json:"-"`
}

// A column is one of the pooled table's, at work.
type column struct {
	table  *table.Table
	index  int
	values dense.Mat
	sizes  [2]int
}

// bins count the cells of A and of B, for the divergences.
type bins struct {
	names  []string
	counts [2][]float64
}

// describe fills in all but the test and the effect. The buffer has room for every row twice.
func (c column) describe(out *Column, buffer []float64) (sets coded) {
	own := c.table.Column(c.index)
	out.Name, out.Kind = own.Name, own.Kind
	sets = coded{name: own.Name, values: c.values, codes: make([]uint8, c.values.Rows)}
	var b bins
	if own.Kind == table.Category {
		b = c.levels(own.Levels, &sets)
	} else {
		b = c.numbers(out, &sets, buffer)
	}
	b.names = append(b.names, "(missing)")
	for side, size := range c.sizes {
		missing := float64(size) - floats.Sum(b.counts[side])
		b.counts[side] = append(b.counts[side], missing)
		out.Missing[side] = missing / float64(size)
	}
	for i, name := range b.names {
		inA, inB := b.counts[0][i], b.counts[1][i]
		if inA+inB > 0 {
			shares := [2]float64{inA / float64(c.sizes[0]), inB / float64(c.sizes[1])}
			out.Bins = append(out.Bins, Bin{Name: name, Shares: shares, Missing: i == len(b.names)-1})
		}
	}
	out.TotalVariation = run.Number(b.divergence(TotalVariation()))
	out.KL = run.Number(b.divergence(KL()))
	out.ChiSquared = run.Number(b.divergence(ChiSquared()))
	out.Hellinger = run.Number(math.Sqrt(b.divergence(SquaredHellinger())))
	return sets
}

func (b bins) divergence(d Divergence) float64 {
	value, _ := d.Discrete(b.counts[0], b.counts[1]) // counts are valid weights
	return value
}

const (
	// leastLevelRows is the fewest rows with which a level has a bin. One too rare to tell anything apart would only
	// inflate the divergences.
	leastLevelRows = 10
	// fewLevels are so few that each has a bin, however rare.
	fewLevels = 10
	// rareSets is how many sets share the levels without a bin, by their hashes, so that their being replaced shows.
	rareSets = 64
)

// commonLevels names the levels that have a bin, from the commonest in the values. It returns the bin of each level,
// which for the others is the next.
func commonLevels(levels []string, values dense.Mat) (names []string, binOf []int) {
	totals := make([]int, len(levels))
	for i := range values.Rows {
		if v := values.At(i, 0); !math.IsNaN(v) {
			totals[int(v)]++
		}
	}
	order := dense.Indexes(len(levels))
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(totals[j]-totals[i], cmp.Compare(levels[i], levels[j])) })
	binOf = make([]int, len(levels))
	for rank, level := range order {
		binOf[level] = len(names)
		if rank < mostLevels && (totals[level] >= leastLevelRows || len(levels) <= fewLevels) {
			names = append(names, levels[level])
		}
	}
	return names, binOf
}

// levels gives each of the commonest levels a bin.
func (c column) levels(levels []string, sets *coded) (b bins) {
	sets.codeLevels(levels, c.values)
	other := len(sets.common)
	b.names = append(slices.Clip(sets.common), "(other)")
	b.counts = [2][]float64{make([]float64, len(b.names)), make([]float64, len(b.names))}
	for i, set := range sets.codes {
		if int(set) != sets.missing {
			side, _ := locate(c.sizes, i)
			b.counts[side][min(int(set), other)]++
		}
	}
	return b
}

const (
	// numberBins cuts numbers at their deciles, for the divergences.
	numberBins = 10
	// quantileSets is how finely the test follows the distribution function.
	quantileSets = 32
)

// numbers cuts the values into bins at their pooled deciles.
func (c column) numbers(out *Column, sets *coded, buffer []float64) (b bins) {
	var sorted [2][]float64
	for side, size := range c.sizes {
		first := side * c.sizes[0]
		sorted[side] = appendSorted(buffer[first:first], c.values.RowRange(first, first+size))
		out.Means[side] = run.Number(stat.Mean(sorted[side], nil))
	}
	if len(sorted[0]) > 0 && len(sorted[1]) > 0 {
		out.Distances = new(sortedDistances(sorted[0], sorted[1]))
	}
	pooled := appendMerged(buffer[c.values.Rows:][:0], sorted[0], sorted[1])
	deciles := cutsOf(pooled, numberBins, evenly)
	b.names = c.intervalNames(deciles)
	b.counts = [2][]float64{histogram(sorted[0], deciles), histogram(sorted[1], deciles)}
	sets.codeNumbers(pooled)
	return b
}

// appendSorted appends the numbers of a column to an empty slice, and sorts them.
func appendSorted(dst []float64, column dense.Mat) []float64 {
	for i := range column.Rows {
		if v := column.At(i, 0); !math.IsNaN(v) {
			dst = append(dst, v)
		}
	}
	slices.Sort(dst)
	return dst
}

// intervalNames names the bins that the cuts make.
func (c column) intervalNames(cuts []float64) (names []string) {
	if len(cuts) == 0 {
		return []string{"all"}
	}
	for _, cut := range cuts {
		names = append(names, "≤ "+c.table.Format(c.index, cut))
	}
	return append(names, "> "+c.table.Format(c.index, cuts[len(cuts)-1]))
}
