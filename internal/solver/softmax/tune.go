package softmax

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
)

// Tune returns falling penalties, two to a decade, with their cross-validated mean log loss. Each fit starts from
// the last, and the path ends once the loss has turned. Large problems use a sample, and one of the five folds.
// If the problem has a penalty, it is the only one.
func Tune(team parallel.Team, p Problem, seed uint64) (lambdas, losses []float64, err error) {
	if err := check.Finite(team, "x", p.X); err != nil {
		return nil, nil, err
	}
	if p.X.Rows < 5 {
		return nil, nil, check.Data("tuning needs at least 5 rows, and there are %d: give lambda", p.X.Rows)
	}
	order := rand.New(rand.NewPCG(seed, 0)).Perm(p.X.Rows)
	folds := classes.Folds(p.Indexes, order, 5)
	order = order[:min(len(order), max(100_000, 50*p.X.Cols*p.Classes))]
	slices.Sort(order)

	type split struct {
		train, test Problem
		beta        *dense.Mat
	}
	splits, weight := make([]split, min(5, max(1, 50_000/len(order)))), 0.0
	for fold := range splits {
		splits[fold].train = p.where(order, func(row int) bool { return folds[row] != fold })
		splits[fold].test = p.where(order, func(row int) bool { return folds[row] == fold })
		for i := range splits[fold].test.Indexes {
			weight += splits[fold].test.weight(i)
		}
	}
	quiet, best := team, 0
	quiet.Progress = nil
	first, weakest := splits[0].train.scatters()
	most := 40
	if p.Lambda > 0 {
		first, most = p.Lambda, 1
	}
	// Columns of very different scales enter at very different penalties, with level stretches between.
	level := func() bool {
		return len(lambdas) < 26 && losses[len(losses)-1] < 1.01*losses[best] && lambdas[len(lambdas)-1] > 1e-3*weakest
	}
	for lambda := first; len(lambdas) < most && (len(lambdas)-best <= 2 || level()); lambda /= math.Sqrt(10) {
		team.Advance("tuning", float64(len(lambdas))/float64(len(lambdas)+3))
		total := 0.0
		for i := range splits {
			s := &splits[i]
			s.train.Lambda = lambda
			solution, err := Solve(quiet, s.train, s.beta)
			if err != nil {
				return nil, nil, err
			}
			s.beta = &solution.Coefficients
			_, loss := sample{&s.test, quiet, make([]float64, p.X.Cols), 1}.evaluate(s.beta.Clone(), *s.beta)
			total += loss / max(weight, 1e-300)
		}
		if lambdas, losses = append(lambdas, lambda), append(losses, total); total < losses[best]-1e-5 {
			best = len(losses) - 1
		}
	}
	return lambdas, losses, team.Err()
}

// where returns the problem on those of the rows that pass the test.
func (p Problem) where(rows []int, test func(row int) bool) Problem {
	rows = slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return !test(row) })
	out := p
	out.X, out.Indexes, out.Weights = p.X.Gather(rows), nil, nil
	for _, row := range rows {
		if out.Indexes = append(out.Indexes, p.Indexes[row]); p.Weights != nil {
			out.Weights = append(out.Weights, p.Weights[row])
		}
	}
	return out
}

// scatters returns a power of ten near the mean column's scatter, a penalty that leaves little of the fit, and the
// least scatter of a column that is not constant.
func (p Problem) scatters() (mean, least float64) {
	sums, gap := make([]float64, p.X.Cols), make([]float64, p.X.Cols)
	for i := 1; i < p.X.Rows; i++ {
		copy(gap, p.X.Row(i))
		dense.Axpy(gap, -1, p.X.Row(i/2))
		dense.Multiply(gap, gap)
		dense.Axpy(sums, p.weight(i)/2, gap)
	}
	if sums = slices.DeleteFunc(sums, func(sum float64) bool { return sum == 0 }); len(sums) == 0 {
		return 1, 1
	}
	return math.Pow(10, math.Round(math.Log10(min(stat.Mean(sums, nil), 1e290)))), slices.Min(sums)
}
