package svm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// Tuner chooses the bandwidth and the cost of Classifier by cross-validation, and fits with them. Its zero value
// tunes both for the Gaussian kernel. For each bandwidth the cost rises fourfold until the error turns, and each
// solve starts from the last. A wide search on up to 3,000 rows is refined on up to 15,000.
type Tuner struct {
	// Classifier holds the other settings. Its bandwidth is tuned if its kernel leaves that at zero, and its Cost is
	// ignored.
	Classifier Classifier
	Cost       *float64 // nil to tune it
}

// A candidate is one setting that a [Tuner] tried.
type candidate struct {
	Rows  int     `json:"rows"`
	Gamma float64 `json:"gamma"` // zero if the kernel has no bandwidth
	Cost  float64 `json:"cost"`  // zero for the hard margin
	Error float64 `json:"error"` // the weighted share of wrong labels

	loss float64 // that, smoothed by how near each row was to the other outcome
}

func newTrial(rows int, gamma, cost, wrong float64) run.Trial {
	return run.Trial{
		Series:   fmt.Sprintf("gamma %.3g, %d rows", gamma, rows),
		Settings: map[string]float64{"rows": float64(rows), "gamma": gamma, "cost": cost},
		Error:    wrong,
	}
}

// Fit tunes on the rows of x and y, and fits them all.
func (t Tuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	c := &t.Classifier
	chosen, complete, err := kernel.Choose(c.Kernel, nil)
	if err != nil {
		return nil, err
	}
	c.Kernel, c.Cost = chosen, 1
	if t.Cost != nil {
		c.Cost = *t.Cost
	}
	d, err := c.data(ctx, x, y)
	if err != nil {
		return nil, err
	}
	gamma, _ := kernel.Gamma(c.Kernel)
	if !complete {
		gamma = kernel.MedianGamma(c.Kernel, x)
	}
	s := search{Tuner: t, data: d, keepKernel: complete}
	if !complete || t.Cost == nil {
		best, err := s.run(gamma)
		if err != nil {
			return nil, err
		}
		c.Kernel, c.Cost = kernel.WithGamma(c.Kernel, best.Gamma), cmp.Or(best.Cost, math.Inf(1))
	}
	m, err := c.fit(d)
	if err == nil {
		m.facts.Trials = s.trials
	}
	return m, err
}

type search struct {
	Tuner
	*data
	rows     []int // of the stage in hand
	folds    []int // by row; -1 outside the stage
	used     int   // how many of the five folds are held out in turn
	patience int   // steps in the cost that may pass without gain
	stretch  int   // further such steps, where the columns' scales differ
	trials   []run.Trial

	keepKernel bool
}

func (s *search) run(gamma float64) (best candidate, err error) {
	if s.x.Rows < 5 {
		return best, check.Data("tuning needs at least 5 rows, and there are %d: give the bandwidth and the cost", s.x.Rows)
	}
	formula, err := tile.Compile(kernel.WithGamma(s.Classifier.Kernel, gamma), s.x.Cols)
	if err != nil {
		return best, err
	}
	if _, err := formula.Peak(s.x); err != nil {
		return best, err
	}
	unit := floats.Sum(formula.Diagonal(s.x)) / float64(s.x.Rows)
	if _, linear := s.Classifier.Kernel.(kernel.Linear); linear { // which does not depend on the origin, and wants less
		unit = 64 / kernel.MedianGamma(kernel.Gaussian{}, dense.Gonum(s.x))
	}
	if s.weights != nil {
		unit *= stat.Mean(s.weights, nil)
	}
	// Columns of very different scales enter at very different costs, with level stretches between.
	if _, banded := kernel.Gamma(s.Classifier.Kernel); !banded {
		var variances []float64
		for sample, j := s.x.Every(0, 1+s.x.Rows/2000), 0; j < s.x.Cols; j++ {
			if v := stat.Variance(sample.ColRange(j, j+1).Clone().Data, nil); v > 0 {
				variances = append(variances, v)
			}
		}
		if len(variances) > 0 {
			s.stretch = int(min(20, max(0, math.Log2(slices.Max(variances)/slices.Min(variances))/2-3)))
		}
	}
	best = candidate{Gamma: gamma, Cost: math.Exp2(2*math.Round(-math.Log2(cmp.Or(unit, 1))/2) + 2)}
	order := s.shuffled(s.Classifier.Seed)
	for stage, size := range []int{3000, 15_000} {
		if stage > 0 && len(order) < 4500 {
			break
		}
		s.sample(order, size)
		s.patience = []int{2, 1}[stage] // a refinement starts near the best, and its highest cost takes most of its time
		if best, err = s.climb(best, []float64{4, 2}[stage], stage == 0); err != nil {
			return best, err
		}
	}
	return best, nil
}

// sample takes about that many rows for a stage, and at least 25 of each class that has them.
func (s *search) sample(order []int, size int) {
	counts := make([]int, len(s.labels))
	s.rows, s.folds = nil, slices.Repeat([]int{-1}, len(order))
	var indexes []int32
	var places []int
	for at, row := range order {
		if class := s.indexes[row]; at < size || counts[class] < 25 {
			counts[class]++
			s.rows, indexes, places = append(s.rows, row), append(indexes, class), append(places, len(places))
		}
	}
	for place, fold := range classes.Folds(indexes, places, 5) {
		s.folds[s.rows[place]] = fold
	}
	s.used = min(5, max(1, 10_000/len(s.rows)))
}

// climb walks γ downhill from a start, in steps of that factor.
func (s *search) climb(start candidate, factor float64, wide bool) (best candidate, err error) {
	from := start.Cost / 4
	if wide {
		from /= 4
	}
	if best, err = s.path(start.Gamma, from); err != nil || s.keepKernel {
		return best, err
	}
	for _, step := range []float64{factor, 1 / factor} {
		patience := 1
		if wide && step > 1 { // a flat start can hide a valley at narrower kernels
			patience = 2
		}
		for gamma, tries := start.Gamma*step, 0; patience > 0 && tries < 6; gamma, tries = gamma*step, tries+1 {
			trial, err := s.path(gamma, from)
			if err != nil {
				return best, err
			}
			if trial.loss < best.loss {
				best = trial
			} else {
				patience--
			}
		}
		if best.Gamma != start.Gamma {
			break
		}
	}
	return best, nil
}

// path returns the best cost for one bandwidth, from the given one up.
func (s *search) path(gamma, cost float64) (best candidate, err error) {
	quiet := *s.data
	quiet.team.Progress, quiet.team.Memory = nil, s.team.Bytes()/int64(s.used)
	quiet.team.Threads /= s.foldTeam().Threads
	s.team.Advance("tuning", float64(len(s.trials))/float64(len(s.trials)+20))
	machines := make([]*machine, s.used)
	for fold := range machines {
		machines[fold], err = quiet.machine(kernel.WithGamma(s.Classifier.Kernel, gamma), 1e-2, func(row int) bool { return s.folds[row] >= 0 && s.folds[row] != fold })
		if err != nil {
			return best, err
		}
	}
	if s.Cost != nil {
		cost = s.Classifier.Cost
	}
	best.loss = math.Inf(1)
	for step, stale := 0, 0; step < 8+s.stretch && stale < s.patience+s.stretch; step, cost = step+1, 4*cost {
		trial, err := s.score(machines, gamma, cost)
		if _, slow := errors.AsType[*run.ConvergenceError](err); slow && step > 0 {
			break
		} else if err != nil {
			return best, err
		}
		s.trials = append(s.trials, newTrial(trial.Rows, trial.Gamma, trial.Cost, trial.Error))
		// A larger cost is slower, so it has to be clearly better.
		if stale++; trial.loss < 0.995*best.loss {
			best, stale = trial, 0
		} else if trial.loss > 1.03*best.loss {
			break
		}
		if s.Cost != nil {
			break
		}
	}
	return best, nil
}

// foldTeam runs the folds side by side where the pairs are few, because one solve keeps little more than a thread busy.
func (s *search) foldTeam() parallel.Team {
	team := s.team
	if team.Threads = min(team.Threads, s.used); s.manyPairs() {
		return team.Alone()
	}
	return team
}

func (s *search) score(machines []*machine, gamma, cost float64) (candidate, error) {
	trial := candidate{Rows: len(s.rows), Gamma: gamma}
	if check.IsFinite(cost) {
		trial.Cost = cost
	}
	tallies, failures := make([]tally, len(machines)), make([]error, len(machines))
	s.foldTeam().For(len(machines), func(_, fold int) {
		tallies[fold], failures[fold] = s.holdOut(machines[fold], fold, cost)
	})
	var sum tally
	for _, t := range tallies {
		sum = tally{sum.all + t.all, sum.wrong + t.wrong, sum.nearlyWrong + t.nearlyWrong}
	}
	trial.Error = sum.wrong / max(sum.all, 1e-300)
	trial.loss = trial.Error + sum.nearlyWrong/max(sum.all, 1e-300)/2
	return trial, cmp.Or(s.team.Err(), cmp.Or(failures...))
}

// A tally holds the weights of held-out rows.
type tally struct{ all, wrong, nearlyWrong float64 }

func (s *search) holdOut(m *machine, fold int, cost float64) (t tally, err error) {
	votes := dense.New[float64](1, len(s.labels))
	held := slices.DeleteFunc(slices.Clone(s.rows), func(row int) bool { return s.folds[row] != fold })
	err = m.decide(cost, held, func(row int, decisions []float64) {
		own, weight, least := int(s.indexes[row]), s.weight(row), math.Inf(1)
		eachPair(len(s.labels), func(index, first, second int) {
			switch own {
			case first:
				least = min(least, -decisions[index])
			case second:
				least = min(least, decisions[index])
			}
		})
		if vote(votes, dense.Shape(decisions, 1, len(decisions))); floats.MaxIdx(votes.Data) != own {
			t.wrong += weight
		}
		t.all, t.nearlyWrong = t.all+weight, t.nearlyWrong+weight/(1+math.Exp(5*least))
	})
	return t, err
}
