package complexity

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

func init() { pass.Register[*residualPass]() }

const (
	// bins is the number of stretches, of about equal counts, into which an axis is cut.
	bins = 64
	// mostPaired is the number of axes, the first ones, whose pairs are looked at.
	mostPaired = 128
)

// An axis is the fitted value, or a feature, along which the residuals may show a pattern.
type axis struct {
	Feature        int // or fittedValue
	Ends           dense.Floats
	Centre, Spread float64
}

const fittedValue = -1

func (a axis) at(rows pass.Rows, i int) float64 {
	if a.Feature == fittedValue {
		return rows.Y.At(i, 1)
	}
	return rows.X.At(i, a.Feature)
}

// A residualPass sums the powers of the residuals, in units of Scale, along each axis.
type residualPass struct {
	Axes  []axis
	Scale float64
}

// newResidualPass cuts the axes by a sample of the rows, whose targets are y and the fitted value.
func newResidualPass(team parallel.Team, source batch.Source, firstFeature int) (*residualPass, error) {
	const (
		sampleCells = 1 << 15
		fewestRows  = 4 * bins
	)
	rows, features, _ := source.Dims()
	sample, err := pass.Every(team, source, parallel.Pieces(rows, max(sampleCells/(features+3), fewestRows)))
	if err != nil {
		return nil, err
	}
	p := &residualPass{}
	values := make([]float64, sample.X.Rows)
	for feature := firstFeature; feature < features; feature++ {
		a := axis{Feature: feature}
		for i := range values {
			values[i] = a.at(sample, i)
		}
		slices.Sort(values)
		for bin := 1; bin < bins; bin++ {
			a.Ends = append(a.Ends, values[(bin*len(values)-1)/bins])
		}
		a.Centre = stat.Mean(values, nil)
		a.Spread = cmp.Or(values[len(values)-1]-values[0], 1)
		p.Axes = append(p.Axes, a)
	}
	for i := range values {
		p.Scale = max(p.Scale, math.Abs(sample.Y.At(i, 0)), math.Abs(sample.Y.At(i, 1)))
	}
	p.Scale = cmp.Or(p.Scale, 1)
	return p, nil
}

// residuals is the summary of a residualPass.
type residuals struct {
	Powers dense.Mat // a row for each bin of each axis: the sums of 1, r, r² and r⁴
	Far    dense.Mat // a row for each axis: with z the distance from its centre, the sums of z², z⁴ and z²r²
	// With u the centred ranks along the axes, the sums of r·u·uᵀ, and of its entries' squares.
	Pairs, PairSquares dense.Mat
	Order              order
}

func (p *residualPass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*residuals, error) {
	const height = 256 // rows at a time, which stay in the cache
	paired := min(len(p.Axes), mostPaired)
	r := &residuals{
		Powers: dense.New[float64](len(p.Axes)*bins, 4), Far: dense.New[float64](len(p.Axes), 3),
		Pairs: dense.New[float64](paired, paired), PairSquares: dense.New[float64](paired, paired),
	}
	ranks := dense.New[float64](paired, height)
	weighted := dense.New[float64](paired, height)
	for rows := range pass.Cut(batches, height) {
		if team.Err() != nil {
			break
		}
		p.add(team, r, rows, ranks.ColRange(0, rows.X.Rows), weighted.ColRange(0, rows.X.Rows))
	}
	return r, nil
}

// add takes in some rows. Ranks and weighted are scratch memory, with a column for each.
func (p *residualPass) add(team parallel.Team, r *residuals, rows pass.Rows, ranks, weighted dense.Mat) {
	const cellCost = 500 // of a binary search, in floating-point operations
	values := make([]float64, rows.X.Rows)
	for i := range values {
		values[i] = (rows.Y.At(i, 0) - rows.Y.At(i, 1)) / p.Scale
		r.Order.add(rows.Y.At(i, 0)/p.Scale, rows.Y.At(i, 1)/p.Scale)
	}
	team.Worth(cellCost*float64(len(values)*len(p.Axes))).For(len(p.Axes), func(_, j int) {
		a, far := p.Axes[j], r.Far.Row(j)
		for i, residual := range values {
			v, square := a.at(rows, i), residual*residual
			bin, _ := slices.BinarySearch(a.Ends, v)
			powers := r.Powers.Row(j*bins + bin)
			powers[0]++
			powers[1] += residual
			powers[2] += square
			powers[3] += square * square
			z := (v - a.Centre) / a.Spread
			far[0] += z * z
			far[1] += z * z * z * z
			far[2] += z * z * square
			if j < ranks.Rows {
				ranks.Set(j, i, a.rank(bin, v))
			}
		}
	})
	for _, sum := range []dense.Mat{r.Pairs, r.PairSquares} {
		dense.Copy(weighted, ranks)
		for j := range ranks.Rows {
			dense.Multiply(weighted.Row(j), values)
		}
		dense.Mul(team, simd.Add, sum, weighted, ranks, dense.TransB)
		for j := range ranks.Rows {
			dense.Multiply(ranks.Row(j), ranks.Row(j))
		}
		dense.Multiply(values, values)
	}
}

// rank returns that of a value in a bin, from −1 to 1. A value that fills several bins has the rank of their middle.
func (a axis) rank(bin int, v float64) float64 {
	last := bin
	for last < len(a.Ends) && a.Ends[last] == v {
		last++
	}
	return float64(bin+last+1)/bins - 1
}

func (r *residuals) matrices() []dense.Mat {
	return []dense.Mat{r.Powers, r.Far, r.Pairs, r.PairSquares}
}

func (r *residuals) Merge(next batch.Summary) error {
	more := next.(*residuals)
	r.Order.join(more.Order)
	return pass.NewSum(r.matrices()...).Merge(pass.NewSum(more.matrices()...))
}

// A stretch is the sums of the powers of the residuals over some rows.
type stretch struct{ count, sum, squares, fourths float64 }

func (s stretch) kurtosis() float64 { return s.count * s.fourths / (s.squares * s.squares) }

// stretches cuts an axis into so many, which must divide bins, and returns those that have rows.
func (r *residuals) stretches(axis, count int) []stretch {
	all := make([]stretch, count)
	for bin := range bins {
		s, powers := &all[bin*count/bins], r.Powers.Row(axis*bins+bin)
		s.count += powers[0]
		s.sum += powers[1]
		s.squares += powers[2]
		s.fourths += powers[3]
	}
	return slices.DeleteFunc(all, func(s stretch) bool { return s.count == 0 })
}
