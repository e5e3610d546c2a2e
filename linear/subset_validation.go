package linear

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/subset"
	"github.com/mercer-go/mercer/internal/solver/tune"
)

func init() { pass.Register[*keyRangesPass]() }

// validatedSize returns the least size, up to the largest, whose error on held-out units is within a standard error of
// the least.
func (p *problem) validatedSize(forced []int, largest int) (int, error) {
	const squares = 2*tune.UsualFolds + 8 // the folds of two shards, beside two searches
	if largest <= len(forced) {
		return largest, nil
	}
	if err := p.reserveSquares(squares, "choosing the size of a subset", "give the size"); err != nil {
		return 0, err
	}
	folds, err := p.keyRanges()
	if err != nil || len(folds) < 2 {
		return largest, err
	}
	first := 0
	if p.source.Dependence() == batch.InTime {
		first = len(folds) / 2 // so that no fit has much less than half the rows
	}
	errors := dense.New[float64](len(folds)-first, largest-len(forced)+1)
	for held := first; held < len(folds); held++ {
		others := folds[:held]
		if p.source.Dependence() == batch.Grouped {
			others = slices.Concat(others, folds[held+1:])
		}
		if err := p.heldOutErrors(errors.Row(held-first), forced, others, folds[held]); err != nil {
			return 0, err
		}
	}
	return len(forced) + firstAsGood(errors.Transposed()), nil
}

// firstAsGood returns the first row of errors, by fold, whose mean is within a standard error of the least.
func firstAsGood(errors dense.Mat) int {
	best := slices.MinFunc(dense.Indexes(errors.Rows), func(i, j int) int {
		return cmp.Compare(floats.Sum(errors.Row(i)), floats.Sum(errors.Row(j)))
	})
	excess := make([]float64, errors.Cols)
	for i := range best {
		mean, deviation := stat.MeanStdDev(floats.SubTo(excess, errors.Row(i), errors.Row(best)), nil)
		if mean <= deviation/math.Sqrt(float64(errors.Cols)) {
			return i
		}
	}
	return best
}

// heldOutErrors sets the sum of squared errors on a fold of a good subset of each size, chosen and fitted on others.
func (p *problem) heldOutErrors(
	errors []float64, forced []int, others []*moments.Moments, held *moments.Moments,
) error {
	train := moments.New(len(held.Mean))
	for _, m := range others {
		if err := train.Merge(m); err != nil {
			return err
		}
	}
	if !p.intercept {
		train.Uncentre()
	}
	correlations, err := p.correlations(train)
	if err != nil {
		return err
	}
	correlations.Forced = forced
	search := subset.New(p.team, correlations, subset.Limits{Effort: searchEffort})
	var columns []int
	for i := range errors {
		columns = search.Guess(len(forced)+i, columns).Columns
		errors[i] = p.heldOutError(train, held, columns)
	}
	return p.team.Err()
}

// heldOutError returns the sum of squared errors on some rows of the least-squares fit of some columns to others.
func (p *problem) heldOutError(train, held *moments.Moments, columns []int) float64 {
	// The residual is a sum of the chosen columns and the target. The last row of the inverse factor of their cross
	// products has its multipliers, up to a scale.
	const ridge = 1e-12 // lets columns that repeat each other, or an exact fit, be factored
	chosen := append(slices.Clone(columns), len(p.Terms))
	factor := dense.New[float64](len(chosen), len(chosen))
	for i, a := range chosen {
		for j, b := range chosen[:i] {
			factor.Set(i, j, train.Scatter.At(a, b))
		}
		factor.Set(i, i, cmp.Or(train.Scatter.At(a, a)*(1+ridge), 1))
	}
	if !dense.Cholesky(p.team, factor) {
		return math.Inf(1)
	}
	multipliers := dense.InverseT(p.team, factor).Transposed().Row(len(columns))
	dense.Scale(multipliers, 1/multipliers[len(columns)])
	spread, offset := 0.0, 0.0
	for i, a := range chosen {
		offset += multipliers[i] * (held.Mean[a] - train.Mean[a])
		for j, b := range chosen {
			spread += multipliers[i] * multipliers[j] * held.Scatter.At(max(a, b), min(a, b))
		}
	}
	return spread + held.Weight*offset*offset
}

// keyRanges returns the moments of a few folds of about equal size, each a range of the groups' keys, the lowest first.
func (p *problem) keyRanges() ([]*moments.Moments, error) {
	const sampleRows = 256 // place the ends of the folds to a few percent of the rows
	sample, err := pass.Every(p.team, p.source, parallel.Pieces(p.rows, sampleRows))
	if err != nil {
		return nil, err
	}
	keys := slices.Sorted(slices.Values(sample.Groups))
	ranges := &keyRangesPass{Cols: len(p.Terms) + 1}
	for fold := 1; fold < tune.UsualFolds; fold++ {
		ranges.Ends = append(ranges.Ends, keys[max(fold*len(keys)/tune.UsualFolds-1, 0)])
	}
	found, err := pass.Run(p.team, p.source, ranges)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(found.Folds, func(m *moments.Moments) bool { return m.Rows == 0 }), nil
}

// A keyRangesPass takes the moments of the rows whose keys lie up to each end, and beyond the last.
type keyRangesPass struct {
	Ends dense.Floats
	Cols int
}

type rangeMoments struct{ Folds []*moments.Moments }

func (p *keyRangesPass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*rangeMoments, error) {
	found := &rangeMoments{}
	for range len(p.Ends) + 1 {
		found.Folds = append(found.Folds, moments.New(p.Cols))
	}
	for rows := range pass.Cut(batches, pass.Height(p.Cols)) {
		if err := p.add(team, found, rows); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (p *keyRangesPass) add(team parallel.Team, found *rangeMoments, rows pass.Rows) error {
	members := make([][]int, len(found.Folds))
	for i, key := range rows.Groups {
		fold, _ := slices.BinarySearch(p.Ends, key)
		members[fold] = append(members[fold], i)
	}
	for fold, own := range members {
		if own == nil {
			continue
		}
		part := rows.Subset(own)
		if err := found.Folds[fold].Merge(moments.Of(team, part.Weights, part.X, part.Y)); err != nil {
			return err
		}
	}
	return nil
}

func (r *rangeMoments) Merge(next batch.Summary) error {
	more := next.(*rangeMoments).Folds
	if err := pass.Alike(len(more) == len(r.Folds)); err != nil {
		return err
	}
	for fold, m := range more {
		if err := r.Folds[fold].Merge(m); err != nil {
			return err
		}
	}
	return nil
}
