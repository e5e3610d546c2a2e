package linear

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/conformal"
)

// misses describes the errors of least squares on rows that were left out of it, in units of σ·√(1 + leverage).
type misses struct {
	Profile profile                `json:"profile"`
	Scores  *conformal.Calibration `json:"scores"` // what the profile leaves of them
}

func (m *misses) valid() bool {
	return m.Scores.Valid(1, 0) && m.Scores.Rows() > 0 && m.Profile.valid()
}

// reach returns a limit on a new score where there are too few to rank: that many times their root mean square, or the
// largest of them.
func (m *misses) reach(quantile float64) float64 {
	values := m.Scores.Values
	typical := dense.SafeNorm(values) / math.Sqrt(float64(len(values)))
	return max(quantile*typical, slices.Max(values), -slices.Min(values))
}

// missFolds is how many parts of the rows are left out in turn, where single rows cannot be.
const missFolds = 10

// misses measures those of a model on a sample of its rows, given an R with R·Rᵀ = (ZᵀWZ)⁻¹. Each row is left out by
// itself, or with its group and others. It returns nil if no row can be.
func (p *problem) misses(m *Model, root dense.Mat) (*misses, error) {
	scoring := missPass{
		Design: m.facts.Fitted, Coefficients: m.coefficients.Row(0), Root: root,
		Sigma: m.Sigma(), MeanWeight: p.meanWeight(), Rows: sampleOf(p.rows),
	}
	source := p.source
	dependent := source.Dependence() != batch.Independent
	if dependent && p.team.Fits(2*pass.GatherCopies*pass.Bytes(source, len(scoring.Rows))) { // it spares two passes
		rows, err := pass.Gather(p.team, source, scoring.Rows)
		if err != nil {
			return nil, err
		}
		source = rows.Batch()
		scoring.Rows = dense.Indexes(rows.X.Rows)
	}
	found, err := pass.Run(p.team, source, new(scoring))
	if err != nil || len(found.Scores) == 0 {
		return nil, err
	}
	scores := found.Scores
	scoring.Starts = foldStarts(scores)
	grouped := len(scoring.Starts) > 1
	if grouped {
		if scores, err = scoring.leaveFoldsOut(p.team, source); err != nil {
			return nil, err
		}
	} else {
		rng := rand.New(rand.NewPCG(0, 1))
		for i := range scores {
			scores[i].Fold = rng.IntN(missFolds)
		}
	}
	units := float64(len(scores)) / conformal.New(scores, missFolds, 0, grouped).DesignEffects[0]
	profile := standardise(scores, units)
	return &misses{Profile: profile, Scores: conformal.New(scores, 1, 0, grouped)}, nil
}

// sampleOf draws one of so many rows from each of some equal stretches, so that no period in the table can bias it.
func sampleOf(rows int) []int {
	const enough = 5000 // to give the level in each tenth of them to within a point
	picked := make([]int, min(rows, enough))
	rng := rand.New(rand.NewPCG(0, 0))
	for i := range picked {
		from, to := i*rows/len(picked), (i+1)*rows/len(picked)
		picked[i] = from + rng.IntN(to-from)
	}
	return picked
}

// foldStarts deals the groups of some scores into folds, and returns the least key of each. Periods keep their order.
func foldStarts(scores []conformal.Score) (starts []float64) {
	var keys []float64
	for _, s := range scores {
		keys = append(keys, s.Unit)
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	for fold := range missFolds {
		starts = append(starts, keys[fold*len(keys)/missFolds])
	}
	return slices.Compact(starts)
}

// leaveFoldsOut scores each row by its residual from a fit to the other folds of the sample.
func (p missPass) leaveFoldsOut(team parallel.Team, source batch.Source) ([]conformal.Score, error) {
	// ridge leaves a direction that only one fold informs where the fit to all the rows put it.
	const ridge = 1e-9
	found, err := pass.Run(team, source, new(p))
	if err != nil {
		return nil, err
	}
	size := p.Root.Cols
	p.Changes = dense.New[float64](len(p.Starts), size)
	rest := dense.New[float64](size+1, size+1)
	for fold := range p.Starts {
		rest.Clear()
		for other, products := range found.Products.Matrices {
			if other != fold {
				dense.Accumulate(rest, products)
			}
		}
		factor := rest.Slice(0, size, 0, size)
		factor.AddDiagonal(ridge)
		if dense.Cholesky(team, factor) {
			copy(p.Changes.Row(fold), rest.Row(size))
			dense.SolveFactored(team, factor, p.Changes.RowRange(fold, fold+1))
		}
	}
	if found, err = pass.Run(team, source, new(p)); err != nil {
		return nil, err
	}
	return found.Scores, nil
}
