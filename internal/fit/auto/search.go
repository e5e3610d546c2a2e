package auto

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

// A recipe is the settings of one kernel ridge model.
type recipe struct {
	family string
	metric *metric
	kernel kernel.Kernel // without its bandwidth
	width  float64       // γ, over the median heuristic's
	lambda float64
}

// A trial is a recipe fitted to the search's rows, and judged on its validation rows.
type trial struct {
	recipe
	model     *krr.Model
	predicted dense.Mat
	loss      float64
}

// A search tries recipes on scaled features.
type search struct {
	team         parallel.Team
	seed         uint64
	train, check spectral.Problem
	trials       []*trial
	importance   *metric // whose weights are the sizes of an early round's gradients
	advance      func()
	err          error
}

func (r recipe) fit(team parallel.Team, p spectral.Problem, centers int, seed uint64) (*krr.Model, error) {
	x, budget := dense.Gonum(r.metric.of(p.X)), team.Budget
	budget.Progress = nil
	ridge := krr.Ridge{
		Kernel: kernel.WithGamma(r.kernel, r.width*kernel.MedianGamma(r.kernel, x)), Lambda: r.lambda,
		Centers: centers, Weights: p.Weights, Seed: seed, Budget: budget,
	}
	if centers == 0 {
		ridge.Tolerance = 1e-4 // far under the noise
	}
	return ridge.Fit(team.Context(), x, dense.Gonum(p.Y))
}

// squaredError returns the weighted mean squared error of predictions for the problem's rows.
func squaredError(p spectral.Problem, predicted dense.Mat) float64 {
	sum, weight := 0.0, 1e-300
	for i := range p.Y.Rows {
		for j, y := range p.Y.Row(i) {
			sum += p.Weight(i) * (predicted.At(i, j) - y) * (predicted.At(i, j) - y)
		}
		weight += p.Weight(i)
	}
	return sum / weight
}

// try returns a trial whose loss is infinite if the recipe, or the search, has failed.
func (s *search) try(r recipe) *trial {
	t := &trial{recipe: r, loss: math.Inf(1)}
	if s.err != nil || r.metric == nil {
		return t
	}
	s.advance()
	model, err := r.fit(s.team, s.train, 0, s.seed)
	if _, hard := errors.AsType[*run.ConvergenceError](err); hard {
		return t
	}
	var predicted *mat.Dense
	if err == nil {
		predicted, err = model.Predict(s.team.Context(), dense.Gonum(r.metric.of(s.check.X)))
	}
	if s.err = err; err == nil {
		t.model, t.predicted = model, dense.From(predicted)
		t.loss, s.trials = squaredError(s.check, t.predicted), append(s.trials, t)
	}
	return t
}

func better(a, b *trial) *trial {
	if b.loss < a.loss {
		return b
	}
	return a
}

// walk multiplies one setting by factor, or else divides it, for as long as that clearly helps.
func (s *search) walk(best *trial, factor float64, setting func(*recipe) *float64) *trial {
	for _, step := range []float64{factor, 1 / factor} {
		start := best
		for range 4 {
			next := best.recipe
			if *setting(&next) *= step; next.lambda < 1e-6 {
				break
			}
			before := best.loss
			if best = better(best, s.try(next)); !(best.loss < 0.99*before) {
				break
			}
		}
		if best != start {
			break
		}
	}
	return best
}

func lambdaOf(r *recipe) *float64 { return &r.lambda }
func widthOf(r *recipe) *float64  { return &r.width }

// learn updates a Laplacian fit's metric from its gradients, for up to four rounds, and returns the best round.
func (s *search) learn(start *trial, family string, update func(*metric, parallel.Team, *krr.Model) *metric) *trial {
	best, last := start, start
	for round := 0; round < 4 && last.model != nil; round++ {
		next := last.recipe
		if next.family, next.metric = family, update(last.metric, s.team, last.model); family == diagonalFamily && round < 2 && next.metric != nil {
			s.importance = next.metric
		}
		before := best.loss
		last = s.try(next)
		if best = better(best, last); round > 0 && !(best.loss < 0.99*before) {
			break
		}
	}
	return best
}

// run tries three families of metric, and on the best of each a few kernels.
func (s *search) run(scaler *scaler) {
	features := s.train.X.Cols - len(scaler.Ranked)
	columns := func(keep func(j int) bool) *metric {
		m := &metric{}
		for j := range s.train.X.Cols {
			if keep(j) {
				m.Columns, m.Weights = append(m.Columns, j), append(m.Weights, 1)
			}
		}
		return m
	}
	values := columns(func(j int) bool { return j < features })
	ranks := columns(func(j int) bool { return !slices.Contains(scaler.Ranked, j) })
	laplacian := func(family string, m *metric, lambda float64) *trial {
		return s.try(recipe{family, m, kernel.Laplacian{}, 0.3, lambda})
	}
	s.walk(s.try(recipe{"linear", values, kernel.Linear{}, 1, 1}), 30, lambdaOf)

	plain := s.walk(laplacian("values", values, 0.01), 6, lambdaOf)
	both := laplacian("values and ranks", columns(func(int) bool { return true }), plain.lambda)
	diagonal := s.learn(both, diagonalFamily, (*metric).reweighted)
	ranked := s.learn(laplacian("ranks", ranks, plain.lambda), "weighted ranks", (*metric).reweighted)
	mixed := better(plain, both)
	if len(mixed.metric.Columns) <= 1000 { // an eigendecomposition a round
		mixed = s.learn(mixed, "learned directions", (*metric).remixed)
	}

	best := s.walk(better(better(diagonal, ranked), mixed), 4, lambdaOf)
	best = s.walk(best, 3, widthOf)
	sharp := better(diagonal, ranked).recipe
	sharp.kernel, sharp.width, sharp.lambda = kernel.LaplacianL1{}, 1, 3*best.lambda
	s.walk(s.walk(s.try(sharp), 2.5, widthOf), 5, lambdaOf)
	smooth := best.recipe
	smooth.kernel, smooth.width = kernel.Matern{Nu: 2.5}, 1
	s.walk(s.walk(s.try(smooth), 2, widthOf), 8, lambdaOf)
}

// blend picks trials greedily, with replacement, for the average with the least loss. It uses at most that many
// different ones, and returns their shares and the average's predictions.
func (s *search) blend(most int) (chosen []*trial, shares []float64, predicted dense.Mat) {
	const picks = 8
	sum, trying := dense.New[float64](s.check.Y.Rows, s.check.Y.Cols), dense.New[float64](s.check.Y.Rows, s.check.Y.Cols)
	for pick := range picks {
		var best *trial
		least := math.Inf(1)
		for _, t := range s.trials {
			known := slices.Contains(chosen, t)
			if !known && len(chosen) == most {
				continue
			}
			copy(trying.Data, sum.Data)
			dense.Axpy(trying.Data, 1, t.predicted.Data)
			dense.Scale(trying.Data, 1/float64(pick+1))
			loss := squaredError(s.check, trying)
			if !known { // another model has to earn its cost
				loss *= 1.002
			}
			if loss < least || best == nil {
				best, least = t, loss
			}
		}
		if !slices.Contains(chosen, best) {
			chosen, shares = append(chosen, best), append(shares, 0)
		}
		shares[slices.Index(chosen, best)] += 1.0 / picks
		dense.Axpy(sum.Data, 1, best.predicted.Data)
	}
	dense.Scale(sum.Data, 1.0/picks)
	return chosen, shares, sum
}

const diagonalFamily = "weighted values and ranks"
