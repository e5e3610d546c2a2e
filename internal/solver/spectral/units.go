package spectral

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// leaveUnitsOut returns the exact error at each λ of predicting the rows of each unit from all the others.
//
// With H the unit's block of the hat matrix, its left-out residuals are (I − H)⁻¹ times its residuals.
func (p *Path) leaveUnitsOut(t parallel.Team, units [][]int, lambdas []float64) ([]float64, error) {
	// This share of the least eigenvalue stands for a λ of zero, so that I − H stays positive definite.
	const nearlyZero = 1e-9
	l := p.newLeaveOut(lambdas, nearlyZero)
	units = slices.Clone(units)
	slices.SortStableFunc(units, func(a, b []int) int { return len(a) - len(b) })
	errors := make([]float64, len(lambdas))
	if rows, held := pass.Held(p.problem.Source); held {
		weight := l.addUnits(t, errors, rows, units)
		return p.means(errors, weight), t.Err()
	}
	const copies = 2 * pass.GatherCopies // which leaves half of the budget for the rest
	weight := 0.0
	for _, run := range runs(units, int(float64(t.Bytes())/(copies*pass.Bytes(p.problem.Source, 1)))) {
		rows, err := pass.Gather(t, p.problem.Source, slices.Concat(run...))
		if err != nil {
			return nil, err
		}
		weight += l.addUnits(t, errors, rows, consecutive(run))
	}
	return p.means(errors, weight), t.Err()
}

// runs cuts the units into runs of at most so many rows, or of one unit.
func runs(units [][]int, most int) (all [][][]int) {
	first, rows := 0, 0
	for i, unit := range units {
		if rows+len(unit) > most && i > first {
			all = append(all, units[first:i])
			first, rows = i, 0
		}
		rows += len(unit)
	}
	return append(all, units[first:])
}

// consecutive returns units of the same sizes, whose rows follow each other from 0.
func consecutive(units [][]int) [][]int {
	rows := dense.Indexes(len(slices.Concat(units...)))
	renumbered := make([][]int, len(units))
	for i, unit := range units {
		renumbered[i], rows = rows[:len(unit)], rows[len(unit):]
	}
	return renumbered
}

// A unitBlock is the scratch memory for a run of units.
type unitBlock struct {
	*leaveOutBlock
	base, shifted equations // at λ = 0, and at the λ in hand
	left          dense.Mat // the left-out residuals, a row for each target
	scaled        []float64
	weight        float64
}

// equations holds the lower triangle of I − H for a unit, and the residuals of its rows.
type equations struct{ slack, residuals dense.Mat }

func (e equations) first(rows int) equations {
	return equations{e.slack.Slice(0, rows, 0, rows), e.residuals.RowRange(0, rows)}
}

// addUnits adds the squared errors of some units, the smallest first, and returns their weight.
func (l *leaveOutPass) addUnits(t parallel.Team, errors []float64, rows pass.Rows, units [][]int) (weight float64) {
	largest, targets := len(units[len(units)-1]), len(l.YMean)
	height := max(largest, min(leaveOutRows, rows.X.Rows))
	t, _ = t.Sharing(2 * 8 * float64(height) * float64(l.blockWidth()+len(l.XMean)+2*largest+4*targets))
	newEquations := func() equations {
		return equations{dense.NewAligned[float64](largest, largest), dense.New[float64](largest, targets)}
	}
	tasks := runs(units, height)
	parallel.Fold(t, len(tasks),
		func() *unitBlock {
			return &unitBlock{
				leaveOutBlock: l.newBlock(height), base: newEquations(), shifted: newEquations(),
				left: dense.New[float64](targets, largest), scaled: make([]float64, l.ToU.Rows),
			}
		},
		func(_, i int, b *unitBlock) { l.sumUnits(t.Alone(), b, rows, tasks[i]) },
		func(_ int, b *unitBlock) {
			dense.Axpy(errors, 1, b.errors)
			weight += b.weight
		})
	return weight
}

// sumUnits sets the block's errors and weight to those of some units, the smallest first.
func (l *leaveOutPass) sumUnits(t parallel.Team, b *unitBlock, all pass.Rows, units [][]int) {
	rows := all.Subset(slices.Concat(units...))
	b.weight = rows.TotalWeight()
	if len(units[len(units)-1]) == 1 {
		l.sum(t, b.leaveOutBlock, rows)
		return
	}
	l.project(t, b.leaveOutBlock, rows)
	clear(b.errors)
	first := 0
	for _, unit := range units {
		end := first + len(unit)
		u := b.u.RowRange(first, end)
		l.setBase(b, u, b.y.RowRange(first, end), rows.Range(first, end))
		for i := 0; i < len(b.errors) && t.Err() == nil; i++ {
			b.errors[i] += l.unitError(t, b, u, l.Shares.Row(i))
		}
		first = end
	}
}

// setBase sets the equations of a unit at λ = 0, from its rows of U and of the centred targets.
func (l *leaveOutPass) setBase(b *unitBlock, u, y dense.Mat, rows pass.Rows) {
	base := b.base.first(u.Rows)
	base.slack.Clear()
	base.residuals.Clear()
	if l.Interpolates {
		return
	}
	for i := range u.Rows {
		for j := range i + 1 {
			base.slack.Set(i, j, -l.InterceptLeverage*math.Sqrt(rows.Weight(i))*math.Sqrt(rows.Weight(j)))
		}
	}
	base.slack.AddDiagonal(1)
	dense.Copy(base.residuals, y)
	l.giveBack(b, base, u, l.Shares.Row(l.Shares.Rows-1))
}

// giveBack adds to the equations what those shares of the components give back.
func (l *leaveOutPass) giveBack(b *unitBlock, e equations, u dense.Mat, shares []float64) {
	k := simd.For[float64]()
	for i := 0; i < u.Rows && u.Cols > 0; i++ {
		copy(b.scaled, u.Row(i))
		k.Multiply(b.scaled, shares)
		k.Dots(e.slack.Row(i)[:i+1], u.Data, u.Stride, b.scaled)
		k.Dots(e.residuals.Row(i), l.Components.Data, l.Components.Stride, b.scaled)
	}
}

// unitError returns the sum of a unit's squared left-out errors, or infinity if rounding has swamped them.
func (l *leaveOutPass) unitError(t parallel.Team, b *unitBlock, u dense.Mat, shares []float64) (sum float64) {
	base := b.base.first(u.Rows)
	e := b.shifted.first(u.Rows)
	dense.Copy(e.slack, base.slack)
	dense.Copy(e.residuals, base.residuals)
	l.giveBack(b, e, u, shares)
	if !dense.Cholesky(t, e.slack) {
		return math.Inf(1)
	}
	left := b.left.ColRange(0, u.Rows)
	dense.Transpose(left, e.residuals)
	dense.SolveFactored(t, e.slack, left)
	for r := range left.Rows {
		sum += dense.Dot(left.Row(r), left.Row(r))
	}
	return sum
}
