package mercer

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/table"
)

// clusters returns the sets of rows that must stay together, in the order in which to deal them out. By time, the
// latest come first. Otherwise the order is random, and single rows of a classifier are sorted by class.
func (j *job) clusters(t *table.Table) (units [][]int, err error) {
	n, _ := t.Dims()
	order := rand.New(rand.NewPCG(j.Seed, 0)).Perm(n)
	name := cmp.Or(j.Group, j.Time)
	if name == "" {
		if j.Task == Classify {
			classes := columnOf(j.team, t, j.target)
			slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(classes[a], classes[b]) })
		}
		return slices.Collect(slices.Chunk(order, 1)), nil
	}
	col, err := t.Find(name)
	if err != nil {
		return nil, err
	}
	keys := columnOf(j.team, t, col)
	if j.Time != "" {
		if keys, err = numbersOf(j.team, t, col); err != nil {
			return nil, err
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(keys[b], keys[a]) })
	}
	places := map[uint64]int{}
	for _, row := range order {
		place, known := places[math.Float64bits(keys[row])]
		if !known {
			place, places[math.Float64bits(keys[row])], units = len(units), len(units), append(units, nil)
		}
		units[place] = append(units[place], row)
	}
	if j.Group != "" { // so far, large groups tend to come first
		rand.New(rand.NewPCG(j.Seed, 1)).Shuffle(len(units), func(a, b int) { units[a], units[b] = units[b], units[a] })
	}
	if len(units) < 2 {
		return nil, t.Fault(0, col, "every row has this value, so the rows cannot be split by it")
	}
	return units, t.Column(col).Fault
}

// holdOut returns about count rows, sorted. Single rows are taken at even steps, which keeps the classes' shares,
// and every class keeps a row for training.
func (j *job) holdOut(t *table.Table, count int) (held []int, err error) {
	units, err := j.clusters(t)
	if err != nil {
		return nil, err
	}
	values := t.Values()
	for i, unit := range units[:len(units)-1] {
		if j.Group != "" || j.Time != "" {
			if len(held) < count {
				held = append(held, unit...)
			}
			continue
		}
		lastOfClass := j.Task == Classify && values.At(unit[0], j.target) != values.At(units[i+1][0], j.target)
		if !lastOfClass && len(held) < min(count, (i+1)*count/(len(units)-1)) {
			held = append(held, unit...)
		}
	}
	slices.Sort(held)
	return held, nil
}

// deal returns up to count folds of about equal size, each sorted. By time they are periods, the latest first.
func (j *job) deal(t *table.Table, count int) ([][]int, error) {
	units, err := j.clusters(t)
	n, _ := t.Dims()
	dealt, taken := make([][]int, min(count, len(units))), 0
	for _, unit := range units {
		to := taken * len(dealt) / n
		for k := 0; j.Time == "" && k < len(dealt); k++ {
			if k == 0 || len(dealt[k]) < len(dealt[to]) {
				to = k
			}
		}
		dealt[to], taken = append(dealt[to], unit...), taken+len(unit)
	}
	for _, fold := range dealt {
		slices.Sort(fold)
	}
	return slices.DeleteFunc(dealt, func(fold []int) bool { return len(fold) == 0 }), err
}

// split returns the rows to fit, and sets the held-out rows or the folds, if there are to be any.
func (j *job) split(t *table.Table) (train *table.Table, err error) {
	n, _ := t.Dims()
	count := 0
	switch searches := j.searches(); {
	case j.Holdout != nil:
		count = int(math.Round(*j.Holdout * float64(n)))
		if *j.Holdout > 0 && (count == 0 || count == n) {
			return nil, check.Data("a holdout of %v of %d rows leaves none to test or none to fit", *j.Holdout, n)
		}
	case searches && n < smallTable && j.Time == "":
		j.folds, err = j.deal(t, folds)
	case j.Method == Auto:
		count = min(n/10, 5000)
	}
	if count == 0 {
		return t, err
	}
	held, err := j.holdOut(t, count)
	if len(held) == 0 {
		return t, err
	}
	j.held = t.Select(held)
	return t.Select(dense.Complement(n, held)), nil
}

// CrossValidate scores the whole fit, with its encodings and tuning, on that many folds. They keep the classes'
// shares, or the groups together. With Time they are periods, and each but the first is predicted from the earlier
// ones. The interval treats the rows' errors as independent, which they are only roughly.
func (s Settings) CrossValidate(ctx context.Context, t *table.Table, count int) (*Evaluation, error) {
	if count < 2 {
		return nil, check.Refuse("folds", "2 or more", count)
	}
	j, t, err := s.start(ctx, t)
	if err != nil {
		return nil, err
	}
	dealt, err := j.deal(t, count)
	if err != nil {
		return nil, err
	}
	var all outcomes
	if j.summary.Classes, _, err = j.summary.targetOf(j.team, t, j.target); err != nil {
		return nil, err
	}
	s.Task, s.Holdout = j.Task, new(0.0)
	for k, fold := range dealt {
		others := slices.Concat(dealt[k+1:]...)
		if j.Time == "" {
			others = append(others, slices.Concat(dealt[:k]...)...)
		}
		if slices.Sort(others); len(others) == 0 {
			continue
		}
		m, err := s.Fit(ctx, t.Select(others))
		if err == nil {
			err = all.add(ctx, m, t.Select(fold), j.summary.Classes)
		}
		if err != nil {
			return nil, err
		}
	}
	e, err := all.evaluation(j.summary, j.Confidence)
	if err == nil {
		e.Folds, e.Exact = len(dealt), false
	}
	return e, err
}
