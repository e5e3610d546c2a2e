package complexity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/lipschitz"
	"github.com/mercer-go/mercer/run"
)

// Noise is a known σ, or what bounds it: the squared length of y's projection on some directions, and their number.
// They must be chosen without looking at y, as the residuals of least squares are.
type Noise struct {
	Sigma   float64
	Squares float64
	Freedom int
	// Uneven says that the noise varies in size from row to row, and that the rest is about its largest. Every bound
	// holds for such noise.
	Uneven bool
}

// estimatesOne reports whether the data must tell one σ for all the rows.
func (n Noise) estimatesOne() bool { return n.Freedom > 0 && !n.Uneven }

func (n Noise) validate() error {
	if n.Freedom <= 0 && n.Sigma == 0 {
		return &run.SettingError{Name: "sigma", Problem: "must be given, because no rows are left over to bound it"}
	}
	return cmp.Or(check.NonNegative("sigma", n.Sigma), check.NonNegative("squares", n.Squares))
}

// bound returns σ or its upper bound, and what remains of the chance of failure.
func (n Noise) bound(alpha float64) (sigma, rest float64, assumes string) {
	const (
		noise  = "the noise is independent and normal, "
		known  = noise + "with a standard deviation of at most %.4g"
		even   = noise + "with one standard deviation, which the data bound by %.4g"
		uneven = noise + "of uneven size, with no standard deviation above %.4g, the data's bound for their noisiest part"
	)
	if n.Freedom <= 0 {
		return n.Sigma, alpha, fmt.Sprintf(known, n.Sigma)
	}
	const share = 0.25 // of the chance of failure; the rest matters more to the bound
	sigma = math.Sqrt(n.Squares / distuv.ChiSquared{K: float64(n.Freedom)}.Quantile(share*alpha))
	assumes = even
	if n.Uneven {
		assumes = uneven
	}
	return sigma, (1 - share) * alpha, fmt.Sprintf(assumes, sigma)
}

// NeighborNoise bounds σ by the differences in y between disjoint pairs of nearby rows or, with one column, by the
// residuals of a line through each few. It suits any smooth function. Rows with equal inputs are taken together, so
// the order of the rows does not matter, even if y decided it.
func NeighborNoise(ctx context.Context, x, y mat.Matrix, budget run.Budget) (Noise, error) {
	team := parallel.New(ctx, budget)
	inputs, targets, err := check.Training(team, x, y, nil)
	if err != nil {
		return Noise{}, err
	}
	if inputs.Cols == 1 && inputs.Rows > 2 {
		return aboutLines(inputs, targets), nil
	}
	return betweenPairs(team, inputs, targets)
}

// sortedRows returns the numbers of the rows of x, in the order of their cells.
func sortedRows(x dense.Mat) []int {
	order := dense.Indexes(x.Rows)
	slices.SortFunc(order, func(i, j int) int { return slices.Compare(x.Row(i), x.Row(j)) })
	return order
}

// runOf returns how many rows to take from the start of an order: at least so many, and then all that equal the last.
func runOf(x dense.Mat, order []int, least int) int {
	count := least
	for count < len(order) && slices.Equal(x.Row(order[count]), x.Row(order[least-1])) {
		count++
	}
	return count
}

// betweenPairs returns the residuals about the mean of each set of equal rows, and of each pair of the other rows.
func betweenPairs(team parallel.Team, x, y dense.Mat) (noise Noise, err error) {
	add := func(rows []int) {
		values := y.Gather(rows).Data
		floats.AddConst(-stat.Mean(values, nil), values)
		noise.Squares += dense.Dot(values, values)
		noise.Freedom += len(rows) - 1
	}
	var single []int
	for order := sortedRows(x); len(order) > 0; {
		count := runOf(x, order, 1)
		if count == 1 {
			single = append(single, order[0])
		} else {
			add(order[:count])
		}
		order = order[count:]
	}
	if len(single) < 2 {
		return noise, nil
	}
	pairs, err := pairNeighbors(team, x.Gather(single))
	for at := 0; at+1 < len(pairs); at += 2 {
		add([]int{single[pairs[at]], single[pairs[at+1]]})
	}
	return noise, err
}

// aboutLines returns the residuals of a line through each run of rows, in the order of x's one column.
func aboutLines(x, y dense.Mat) (noise Noise) {
	const usual = 4 // rows, which leave as many degrees of freedom as pairs would, and far less of a steep slope
	for order := sortedRows(x); len(order) > 0; {
		count := len(order)
		if count >= 2*usual {
			count = runOf(x, order, usual)
		}
		at := x.Gather(order[:count]).Data
		rest := y.Gather(order[:count]).Data
		floats.AddConst(-at[0], at) // which makes equal values exactly 0
		floats.AddConst(-stat.Mean(at, nil), at)
		floats.AddConst(-stat.Mean(rest, nil), rest)
		noise.Freedom += count - 1
		if scatter := dense.Dot(at, at); scatter > 0 {
			dense.Axpy(rest, -dense.Dot(at, rest)/scatter, at)
			noise.Freedom--
		}
		noise.Squares += dense.Dot(rest, rest)
		order = order[count:]
	}
	return noise
}

// pairNeighbors orders the rows so that each even one is followed by the nearest of those left.
func pairNeighbors(team parallel.Team, x dense.Mat) ([]int, error) {
	order := dense.Indexes(x.Rows)
	distances, err := lipschitz.Distances(team, x)
	if err != nil {
		return nil, err
	}
	defer dense.Discard(team.Budget, distances)
	for at := 0; at+1 < len(order); at += 2 {
		row := distances.Row(order[at])
		rest := order[at+1:]
		nearest := slices.MinFunc(rest, func(i, j int) int { return cmp.Compare(row[i], row[j]) })
		place := slices.Index(rest, nearest)
		rest[0], rest[place] = rest[place], rest[0]
	}
	return order, nil
}
