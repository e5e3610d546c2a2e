package spectral

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/tune"
)

func init() {
	pass.Register[*partsPass]()
	pass.RegisterType[*trainingWeights]()
}

// A folding tells the part of any row from its key. Each of the first Count parts is a fold, and one more holds the
// rows that every fit learns from.
type folding struct {
	Count int
	// With groups, the part of each key that was sampled. Any other key draws its fold.
	Keys  []float64
	Parts []int
	Seed  uint64
	// With periods, the first of each fold instead, from the latest back.
	Starts []float64
}

func newFolding(sample pass.Rows, seed uint64) *folding {
	deal := tune.Deal{Rows: sample.X.Rows, Folds: tune.UsualFolds, Groups: sample.Groups, Seed: seed}
	deal.Forward = sample.InTime
	splits := deal.Splits(sample.Weights)
	f := &folding{Count: len(splits), Seed: seed}
	parts := map[float64]int{}
	for _, key := range sample.Groups {
		parts[key] = f.Count
	}
	for fold, s := range splits {
		start := math.Inf(1)
		for _, row := range s.Held {
			parts[sample.Groups[row]] = fold
			start = min(start, sample.Groups[row])
		}
		if sample.InTime {
			f.Starts = append(f.Starts, start)
		}
	}
	if sample.InTime {
		return f
	}
	f.Keys = slices.Compact(slices.Sorted(slices.Values(sample.Groups)))
	for _, key := range f.Keys {
		f.Parts = append(f.Parts, parts[key])
	}
	return f
}

// finder returns a function that gives the part of a key.
func (f *folding) finder() func(key float64) int {
	if f.Starts != nil {
		return func(period float64) (part int) {
			for part < f.Count && period < f.Starts[part] {
				part++
			}
			return part
		}
	}
	parts := make(map[float64]int, len(f.Keys))
	for i, key := range f.Keys {
		parts[key] = f.Parts[i]
	}
	return func(key float64) int {
		if part, sampled := parts[key]; sampled {
			return part
		}
		return int(rand.NewPCG(math.Float64bits(key), f.Seed).Uint64() % uint64(f.Count))
	}
}

// learns reports whether the fit for a fold learns from a part.
func (f *folding) learns(fold, part int) bool { return part > fold || part < fold && f.Starts == nil }

// A partsPass takes the moments of each part's features, followed by its targets.
type partsPass struct {
	Folding *folding
	Cols    int
}

type partMoments struct{ Parts []*moments.Moments }

func (p *partsPass) Summarize(t parallel.Team, batches iter.Seq[pass.Rows]) (*partMoments, error) {
	total := &partMoments{}
	for range p.Folding.Count + 1 {
		total.Parts = append(total.Parts, moments.New(p.Cols))
	}
	partOf := p.Folding.finder()
	height := max(pass.Height(p.Cols), p.Cols) // fewer rows would not repay merging their moments
	add := func(part int, rows pass.Rows) error {
		return total.Parts[part].Merge(moments.Of(t, rows.Weights, rows.X, rows.Y))
	}
	for rows := range batches {
		members := make([][]int, len(total.Parts))
		for row, key := range rows.Groups {
			part := partOf(key)
			members[part] = append(members[part], row)
		}
		for part, own := range members {
			for some := range slices.Chunk(own, height) {
				if err := add(part, rows.Subset(some)); err != nil {
					return nil, err
				}
			}
		}
	}
	return total, nil
}

func (m *partMoments) Merge(summary batch.Summary) error {
	next := summary.(*partMoments)
	if err := pass.Alike(len(next.Parts) == len(m.Parts)); err != nil {
		return err
	}
	for part, more := range next.Parts {
		if err := m.Parts[part].Merge(more); err != nil {
			return err
		}
	}
	return nil
}

// trainingWeights takes away the weight of the rows that the fit for a fold may not learn from.
type trainingWeights struct {
	Folding *folding
	Fold    int
}

func (*trainingWeights) Dims(features, targets int) (int, int) { return features, targets }

func (w *trainingWeights) Apply(_ parallel.Team, rows pass.Rows) (pass.Rows, error) {
	partOf := w.Folding.finder()
	weights := make([]float64, rows.X.Rows)
	for row, key := range rows.Groups {
		if w.Folding.learns(w.Fold, partOf(key)) {
			weights[row] = rows.Weight(row)
		}
	}
	rows.Weights = weights
	return rows, nil
}
