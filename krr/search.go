package krr

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// A search tunes the bandwidth and the penalty of a problem, and leaves the best in its settings.
type search struct {
	*problem
	kernel                                 kernel.Kernel // with any bandwidth that is tuned left out
	keepsKernel, keepsLambda, keepsCenters bool
	trials                                 []run.Trial
	classifies                             bool // the one target is the index of a class
	// chooserFor returns the chooser for a sample, whose features will have up to that rank.
	chooserFor func(sample *problem, rank int) (chooser, error)
}

// A chooser sets the best λ of a trial, and its loss, from the features of a sample.
type chooser func(features dense.Mat, t *trial) error

// A trial is one bandwidth with its best λ, on so many rows at some rank.
type trial struct {
	rows, rank    int
	gamma, lambda float64
	loss, freedom float64
}

func (t trial) public() run.Trial {
	settings := map[string]float64{"rows": float64(t.rows), "rank": float64(t.rank), "gamma": t.gamma, "lambda": t.lambda}
	return run.Trial{Series: fmt.Sprintf("%d rows, rank %d", t.rows, t.rank), Settings: settings, Error: t.loss}
}

func (t Tuner) search(ctx context.Context, source batch.Source) (*search, error) {
	r := t.Ridge
	k, complete, err := kernel.Choose(r.Kernel, nil)
	if err != nil {
		return nil, err
	}
	s := &search{kernel: k, keepsKernel: complete, keepsCenters: t.Centers != nil}
	s.keepsLambda = t.Lambda != nil || r.Radius != nil
	r.Kernel, r.Lambda, r.Centers = s.kernelAt(1), 0, 0
	if t.Lambda != nil {
		r.Lambda = *t.Lambda
	}
	if t.Centers != nil {
		r.Centers = *t.Centers
	}
	s.problem, err = r.problem(ctx, source)
	return s, err
}

func (s *search) kernelAt(gamma float64) kernel.Kernel {
	if s.keepsKernel {
		return s.kernel
	}
	return kernel.WithGamma(s.kernel, gamma)
}

// A stage is a search on that many rows at that rank, in steps of that factor in γ.
type stage struct {
	rows, rank int
	factor     float64
	// wide looks further from the start, since the error can be flat far from its valley.
	wide bool
}

// affordable cuts the stages down to the rows and the centres, and drops those that do not fit in the budget. If even
// the first does not, it takes fewer rows at a lower rank.
func (s *search) affordable(stages []stage) ([]stage, error) {
	const shrinkage, lowestRank = 0.8, 20
	var kept []stage
	for _, st := range stages {
		st.rows = min(st.rows, s.count)
		st.rank = min(st.rank, st.rows, cmp.Or(s.settings.Centers, st.rank))
		for kept == nil && st.rank > lowestRank && !s.team.Fits(s.stageBytes(st)) {
			st.rows = int(shrinkage * float64(st.rows))
			st.rank = int(shrinkage * float64(st.rank))
		}
		if kept != nil && !s.team.Fits(s.stageBytes(st)) {
			break
		}
		kept = append(kept, st)
	}
	return kept, s.team.Reserve(s.stageBytes(kept[0]), "tuning", "give the bandwidth and lambda")
}

func (s *search) stageBytes(st stage) float64 {
	features := 8 * float64(st.rows) * float64(st.rank)
	solving := spectral.Memory(st.rows, st.rank+s.sides)
	if s.source.Dependence() != batch.Independent {
		solving += spectral.FoldMemory(st.rows, st.rank+s.sides)
	}
	return pass.GatherCopies*pass.Bytes(s.source, st.rows) + features + solving
}

// run goes through the stages, each from the best of the last, and returns the best of all.
func (s *search) run(stages []stage) (best trial, err error) {
	const (
		fewestRows = 3 // leaving out one of two leaves nothing to fit
		spareRank  = 4 // times the degrees of freedom, at which only more rows can change the answer
	)
	if s.keepsKernel && s.keepsLambda {
		return trial{freedom: math.Inf(1)}, nil
	}
	if stages, err = s.affordable(stages); err != nil {
		return best, err
	}
	all, err := s.sample(stages[len(stages)-1].rows, streamTuning)
	if err != nil {
		return best, err
	}
	if all.count < fewestRows {
		const problem = "tuning needs at least %d rows, and there are %d: give the bandwidth and lambda"
		return best, check.Data(problem, fewestRows, all.count)
	}
	counted := s.count
	if all.count < stages[len(stages)-1].rows { // the rest have no weight
		counted = all.count
	}
	best.gamma, _ = kernel.Gamma(s.kernel)
	for i, st := range stages {
		sample, err := s.standIn(all.Range(0, min(st.rows, all.count)), counted)
		if err != nil {
			return best, err
		}
		if i == 0 && !s.keepsKernel {
			best.gamma = kernel.MedianGamma(s.kernel, dense.Gonum(sample.X))
		}
		st.rank = min(st.rank, sample.count)
		last := i == len(ridgeStages)-1
		if last && spareRank*best.freedom < float64(best.rank) {
			st.rank = min(st.rank, best.rank)
		}
		if last && sample.count == best.rows && st.rank <= best.rank {
			break
		}
		if best, err = s.descend(sample, st, i, best.gamma); err != nil {
			return best, err
		}
	}
	if !s.keepsLambda {
		s.settings.Lambda = best.lambda
	}
	return best, s.setKernel(s.kernelAt(best.gamma))
}

// standIn returns the problem on a random sample of so many rows, whose best λ is that for them all.
func (s *search) standIn(rows pass.Rows, of int) (*problem, error) {
	share := float64(rows.X.Rows) / float64(of)
	return s.on(tune.Thinned{Sample: rows, Share: share, Classes: s.classifies}.Weighed())
}

// descend walks γ downhill from its start until the error stops falling.
func (s *search) descend(sample *problem, st stage, number int, gamma float64) (trial, error) {
	const mostMoves, worthwhile = 6, 0.002 // a smaller gain is not worth another step
	if _, linear := s.kernel.(kernel.Linear); linear {
		st.rank = s.features
	}
	choose, err := s.chooserFor(sample, st.rank)
	if err != nil {
		return trial{}, err
	}
	tried := map[int]trial{}
	search := tune.NewSearch(func(step int) (float64, error) {
		s.team.Advance(fmt.Sprintf("tuning, stage %d", number+1), float64(len(tried))/float64(len(tried)+2))
		t, err := s.evaluate(sample, choose, st.rank, gamma*math.Pow(st.factor, float64(step)))
		tried[step] = t
		s.trials = append(s.trials, t.public())
		return t.loss, err
	})
	if !s.keepsKernel {
		if st.wide {
			search.Try(-1, 1, 2, 3, 4)
		}
		if number == 0 && sample.Groups != nil { // the error on a few groups has false valleys at narrow kernels
			search.Try(-1, -3)
		}
		// More rows and rank usually want a narrower kernel, so that way comes first.
		search.Descend(tune.Walk{Stride: 1, Moves: mostMoves, Gain: worthwhile})
	}
	best, err := search.Best()
	return tried[best], err
}

// evaluate finds the best λ for one bandwidth.
func (s *search) evaluate(sample *problem, choose chooser, rank int, gamma float64) (trial, error) {
	if err := sample.setKernel(s.kernelAt(gamma)); err != nil {
		return trial{}, err
	}
	features := sample.X
	if _, linear := s.kernel.(kernel.Linear); !linear {
		factor := sample.lowRank()
		defer factor.discard()
		factor.grow(rank)
		if len(factor.pivots) > 0 {
			features = factor.f
		}
	}
	t := trial{rows: sample.count, rank: features.Cols, gamma: gamma}
	err := choose(features, &t)
	return t, err
}
