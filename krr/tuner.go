package krr

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/kernel"
)

// Tuner chooses the bandwidth, λ and the number of centres of Ridge, and fits with them. Its zero value tunes
// all three for the Gaussian kernel.
//
// For each bandwidth, one low-rank factorisation gives the leave-one-out error at every λ. The search starts wide
// on a sample of the rows, and narrows as rows and rank grow. Its work depends on the sizes, never on the clock.
type Tuner struct {
	Ridge Ridge
	// These keep a setting as Ridge gives it. A Radius takes the place of tuning λ.
	KeepKernel, KeepLambda, KeepCenters bool
}

// A Trial is one bandwidth that a [Tuner] tried, with its best λ.
type Trial struct {
	Rows   int     `json:"rows"`
	Rank   int     `json:"rank"`
	Gamma  float64 `json:"gamma"` // zero if the kernel has no bandwidth
	Lambda float64 `json:"lambda"`
	Error  float64 `json:"error"` // the leave-one-out mean squared error on those rows at that rank

	freedom float64
}

// exactRows is the most rows that the tuner fits exactly.
const exactRows = 20_000

// Fit tunes on the rows of x and y, and fits them all.
func (t Tuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	s, best, err := t.start(ctx, x, y)
	if err != nil {
		return nil, err
	}
	p := s.problem
	if !s.KeepKernel || !s.KeepLambda {
		if best, err = s.run(best.Gamma); err != nil {
			return nil, err
		}
	}
	if !s.KeepLambda {
		p.settings.Lambda = best.Lambda
	}
	if n := p.X.Rows; !t.KeepCenters {
		if p.settings.Centers = 0; n > exactRows {
			wanted := min(max(4000, 8*math.Sqrt(float64(n))), 6000, max(1000, 10*best.freedom))
			p.settings.Centers = max(1, min(int(wanted), p.mostCenters()))
		}
	}
	if err := p.setKernel(kernel.WithGamma(s.Ridge.Kernel, best.Gamma)); err != nil {
		return nil, err
	}
	m, err := p.fit()
	if err == nil {
		m.facts.Trials = s.trials
	}
	return m, err
}

type search struct {
	Tuner
	*problem
	trials []Trial
	// choose sets the best λ of a trial, and its error, from the features of a sample.
	choose func(sample *problem, features dense.Mat, trial *Trial) error
}

// start checks the problem, and returns the settings to start from. The search's Ridge keeps its bandwidth open.
func (t Tuner) start(ctx context.Context, x, y mat.Matrix) (s *search, first Trial, err error) {
	if t.Ridge.Kernel == nil && !t.KeepKernel {
		t.Ridge.Kernel = kernel.Gaussian{}
	}
	r := t.Ridge
	gamma, banded := kernel.Gamma(r.Kernel)
	t.KeepKernel, t.KeepLambda = t.KeepKernel || !banded, t.KeepLambda || r.Radius != nil
	if !t.KeepKernel {
		r.Kernel = kernel.WithGamma(r.Kernel, 1)
	}
	s = &search{Tuner: t}
	if s.problem, err = r.problem(ctx, x, y); err == nil && !t.KeepKernel {
		gamma = kernel.MedianGamma(t.Ridge.Kernel, x)
	}
	s.choose = s.leaveOneOut
	return s, Trial{Gamma: gamma, Lambda: r.Lambda, freedom: math.Inf(1)}, err
}

// A stage is a search on that many rows at that rank, in steps of that factor in γ.
type stage struct {
	rows, rank int
	step       float64
}

var stages = []stage{{2000, 192, 4}, {10_000, 480, 2}, {24_000, 1152, 2}}

func (s *search) run(gamma float64) (best Trial, err error) {
	rows := s.sample(stages[len(stages)-1].rows, streamTuning)
	if len(rows) < 3 {
		return best, check.Data("tuning needs at least 3 rows, and there are %d: give the bandwidth and lambda", len(rows))
	}
	for i, st := range stages {
		st.rows = min(st.rows, len(rows))
		st.rank = min(st.rank, st.rows)
		if s.KeepCenters && s.settings.Centers > 0 {
			st.rank = min(st.rank, s.settings.Centers)
		}
		if i > 0 && best.freedom < float64(best.Rank)/4 && best.Rank < st.rank && i == len(stages)-1 {
			st.rank = best.Rank // rank to spare: only more rows can change the answer
		}
		if i == len(stages)-1 && st.rows == best.Rows && st.rank <= best.Rank {
			break
		}
		need := 8*float64(st.rows)*float64(st.rank+s.X.Cols+s.Y.Cols) + spectral.Memory(st.rows, st.rank)
		if err := s.team.Reserve(need, "tuning", "give the bandwidth and lambda"); err != nil {
			if i == 0 {
				return best, err
			}
			break
		}
		if best, err = s.climb(s.subset(rows[:st.rows]), st, i, gamma); err != nil {
			return best, err
		}
		gamma = best.Gamma
	}
	return best, nil
}

// climb walks γ downhill from its start until the error stops falling. The first stage looks further, since
// the error can be flat far from its valley.
func (s *search) climb(sample *problem, st stage, number int, gamma float64) (Trial, error) {
	const worthwhile = 0.998 // a smaller gain is not worth another step
	tried := map[int]Trial{}
	try := func(steps ...int) error {
		for _, step := range steps {
			if _, done := tried[step]; done {
				continue
			}
			s.team.Advance(fmt.Sprintf("tuning, stage %d", number+1), float64(len(tried))/float64(len(tried)+2))
			trial, err := s.evaluate(sample, st.rank, gamma*math.Pow(st.step, float64(step)))
			if err != nil {
				return err
			}
			tried[step], s.trials = trial, append(s.trials, trial)
		}
		return nil
	}
	steps := []int{0}
	if number == 0 && !s.KeepKernel {
		steps = []int{0, -1, 1, 2, 3, 4}
	}
	if err := try(steps...); err != nil || s.KeepKernel {
		return tried[0], err
	}
	at := slices.MinFunc(steps, func(a, b int) int { return int(math.Copysign(1, tried[a].Error-tried[b].Error)) })
	for _, direction := range []int{1, -1} { // more rows and rank usually want a narrower kernel
		for range 6 {
			if err := try(at + direction); err != nil {
				return Trial{}, err
			}
			gain := tried[at+direction].Error / tried[at].Error
			if gain < 1 {
				at += direction
			}
			if !(gain < worthwhile) {
				break
			}
		}
	}
	return tried[at], nil
}

// evaluate finds the best λ for one bandwidth.
func (s *search) evaluate(sample *problem, rank int, gamma float64) (Trial, error) {
	if err := sample.setKernel(kernel.WithGamma(s.Ridge.Kernel, gamma)); err != nil {
		return Trial{}, err
	}
	features := sample.X
	if _, linear := s.settings.Kernel.(kernel.Linear); !linear {
		factor := sample.lowRank()
		if factor.grow(rank); len(factor.pivots) > 0 {
			features = factor.f
		}
	}
	trial := Trial{Rows: sample.X.Rows, Rank: features.Cols, Gamma: gamma}
	err := s.choose(sample, features, &trial)
	return trial, err
}

func (s *search) leaveOneOut(sample *problem, features dense.Mat, trial *Trial) error {
	path, err := sample.pathOn(features, math.Inf(1))
	if err != nil {
		return err
	}
	lambdas := []float64{s.settings.Lambda}
	if radius := s.settings.Radius; radius != nil {
		lambdas[0] = path.PenaltyFor(*radius, s.settings.Lambda)
	} else if !s.KeepLambda {
		_, weight := sample.Means(sample.Y)
		unit := weight / float64(sample.X.Rows) * sample.typicalDiagonal()
		lambdas = lambdas[:0]
		for exponent := math.Ceil(math.Log10(float64(sample.X.Rows))) + 1; exponent >= -7; exponent -= 0.25 {
			lambdas = append(lambdas, unit*math.Pow(10, exponent))
		}
	}
	errors := path.LeaveOneOut(s.team, lambdas)
	if err := s.team.Err(); err != nil {
		return err
	}
	for i, e := range errors {
		if !check.IsFinite(e) {
			errors[i] = math.MaxFloat64
		}
	}
	// Of penalties that are as good, take the largest: a low rank hides the harm that too small a one does.
	least := slices.Min(errors)
	best := slices.IndexFunc(errors, func(e float64) bool { return e-least <= 1e-3*least })
	trial.Lambda, trial.Error, trial.freedom = lambdas[best], errors[best], path.Freedom(lambdas[best])
	return nil
}

// typicalDiagonal returns the mean of k(x, x), or 1 if that is zero.
func (p *problem) typicalDiagonal() (mean float64) {
	for _, v := range p.formula.Diagonal(p.X) {
		mean += v / float64(p.X.Rows)
	}
	if mean == 0 {
		return 1
	}
	return mean
}
