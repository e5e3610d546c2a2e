package compare

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// Column says how one column differs between A and B.
type Column struct {
	Name   string     `json:"name"`
	Kind   table.Kind `json:"kind"`
	PValue float64    `json:"p_value"` // corrected for the number of columns
	Reject bool       `json:"reject"`
	Effect float64    `json:"effect"` // as for the whole test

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
}

// A column is one of the pooled table's, at work.
type column struct {
	table  *table.Table
	index  int
	values dense.Mat
	sizes  [2]int
	*design
}

// describe fills in all but the test. It returns, for each unit, how many rows fall in each of some sets that were
// chosen without the labels. The buffer has room for every row.
func (c column) describe(out *Column, buffer []float64) (sets dense.Mat) {
	own := c.table.Column(c.index)
	out.Name, out.Kind = own.Name, own.Kind
	var names []string
	var counts [2][]float64
	if own.Kind == table.Category {
		sets, names, counts = c.levels(own.Levels)
	} else {
		sets, names, counts = c.numbers(out, buffer)
	}
	for side, size := range c.sizes {
		missing := float64(size) - floats.Sum(counts[side])
		counts[side], out.Missing[side] = append(counts[side], missing), missing/float64(size)
	}
	for i, name := range append(names, "(missing)") {
		if counts[0][i]+counts[1][i] > 0 {
			out.Bins = append(out.Bins, Bin{name, [2]float64{counts[0][i] / float64(c.sizes[0]), counts[1][i] / float64(c.sizes[1])}})
		}
	}
	between := func(d Divergence) float64 {
		value, _ := d.Discrete(counts[0], counts[1]) // counts are valid weights
		return value
	}
	out.TotalVariation, out.KL, out.ChiSquared = run.Number(between(TotalVariation())), run.Number(between(KL())), run.Number(between(ChiSquared()))
	out.Hellinger, out.Effect = run.Number(math.Sqrt(between(SquaredHellinger()))), float64(out.TotalVariation)
	if out.Distances != nil {
		out.Effect = max(out.KolmogorovSmirnov*(1-max(out.Missing[0], out.Missing[1])), out.Effect)
	}
	return sets
}

// levels takes each of the commonest levels for a set, as a χ² test does. The others are dealt into a few more
// sets by their hashes, so that their being replaced still shows.
func (c column) levels(levels []string) (sets dense.Mat, names []string, counts [2][]float64) {
	const buckets = 64
	totals, order := make([]int, len(levels)), dense.Indexes(len(levels))
	for i := range c.values.Rows {
		if v := c.values.At(i, 0); !math.IsNaN(v) {
			totals[int(v)]++
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(totals[j]-totals[i], cmp.Compare(levels[i], levels[j])) })
	places := make([]int, len(levels))
	for rank, level := range order {
		// Levels too rare to tell anything apart would only inflate the divergences.
		if places[level] = len(names); rank < mostLevels && (totals[level] >= 10 || len(levels) <= 10) {
			names = append(names, levels[level])
		}
	}
	names = append(names, "(other)")
	sets, counts = dense.New[float64](len(c.rows), len(names)+1+buckets), [2][]float64{make([]float64, len(names)), make([]float64, len(names))}
	for i, unit := range c.unitOf {
		place := len(names)
		if v := c.values.At(i, 0); !math.IsNaN(v) {
			place = places[int(v)]
			if counts[min(i/c.sizes[0], 1)][place]++; place == len(names)-1 {
				place += 2 + int(xxh3.HashString(levels[int(v)])%buckets)
			}
		}
		sets.Row(int(unit))[place]++
	}
	return sets, names, counts
}

// numbers takes the values up to each of some quantiles for a set, as an Anderson-Darling test does.
func (c column) numbers(out *Column, buffer []float64) (sets dense.Mat, names []string, counts [2][]float64) {
	var sorted [2][]float64
	for side, size := range c.sizes {
		first := side * c.sizes[0]
		sorted[side] = buffer[first:first]
		for i := range size {
			if v := c.values.At(first+i, 0); !math.IsNaN(v) {
				sorted[side] = append(sorted[side], v)
			}
		}
		slices.Sort(sorted[side])
		out.Means[side] = run.Number(stat.Mean(sorted[side], nil))
	}
	if len(sorted[0]) > 0 && len(sorted[1]) > 0 {
		out.Distances = new(sortedDistances(sorted[0], sorted[1]))
	}
	pooled := merged(sorted[0], sorted[1])
	deciles := cutsOf(pooled, 10, func(share float64) float64 { return share })
	for _, cut := range deciles {
		names = append(names, "≤ "+c.table.Format(c.index, cut))
	}
	if names = append(names, "all"); len(deciles) > 0 {
		names[len(deciles)] = "> " + c.table.Format(c.index, deciles[len(deciles)-1])
	}
	cuts := cutsOf(pooled, 32, func(share float64) float64 { return (1 - math.Cos(math.Pi*share)) / 2 }) // closer in the tails
	sets = dense.New[float64](len(c.rows), len(cuts)+2)
	for i, unit := range c.unitOf {
		place := len(cuts) + 1
		if v := c.values.At(i, 0); !math.IsNaN(v) {
			place = sort.SearchFloat64s(cuts, v)
		}
		sets.Row(int(unit))[place]++
	}
	for unit := range sets.Rows {
		floats.CumSum(sets.Row(unit)[:len(cuts)+1], sets.Row(unit)[:len(cuts)+1])
	}
	return sets, names, [2][]float64{histogram(sorted[0], deciles), histogram(sorted[1], deciles)}
}

// scores returns the extremity of each split, by the sum over the sets of the squared standard score of A's share.
func (c column) scores(team parallel.Team, sets dense.Mat) []float64 {
	n, totals := float64(c.values.Rows), make([]float64, sets.Cols)
	for unit := range sets.Rows {
		dense.Axpy(totals, 1, sets.Row(unit))
	}
	inA, statistics := dense.New[float64](c.splits.Rows, sets.Cols), make([]float64, c.splits.Rows)
	dense.Mul(team, simd.Set, inA, c.splits, sets, dense.Plain)
	for split := range statistics {
		m := dense.Dot(c.splits.Row(split), c.rows)
		for set, count := range inA.Row(split) {
			if total := totals[set]; total > 0 && total < n && m > 0 && m < n {
				excess := count*n - total*m
				statistics[split] += excess * excess * n / (total * (n - total) * m * (n - m))
			}
		}
	}
	return extremity(statistics, 1e-9)
}
