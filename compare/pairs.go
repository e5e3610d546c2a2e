package compare

import (
	"errors"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

const (
	pairsJob    = "the test of all pairs"
	exactRemedy = "do without exact"
)

// A pairPlan is how to sum every kernel over the pairs of some rows of a pool, and what that costs.
type pairPlan struct {
	team       parallel.Team
	pool       pool
	design     *design
	kernels    []kernel.Kernel
	formulas   []*tile.Formula
	together   int     // how many kernels come from one evaluation, as its powers
	fixedBytes float64 // whatever the number of rows
}

func planPairs(team parallel.Team, p pool, f family, d *design) (*pairPlan, error) {
	plan := &pairPlan{pool: p, design: d, kernels: f.kernels, together: 1}
	for _, k := range f.kernels {
		formula, err := tile.Compile(k, p.width)
		if err != nil {
			return nil, err
		}
		plan.formulas = append(plan.formulas, formula)
	}
	if isExponential(f.kernels[0]) {
		plan.together = len(f.kernels)
	}
	// A strip holds its rows in up to two forms, and for each of them at most a sum for each kernel and unit.
	strip := 8 * float64(min(p.rows(), tile.BlockRows)) * float64(2*p.width+plan.together*d.units())
	team, scratch := team.Sharing(strip)
	team.Threads = max(1, min(team.Threads, int(scratch/(2*strip)))) // threads that share a fold keep two each
	plan.team = team
	plan.fixedBytes = 8*float64(len(f.kernels)*d.units()*d.units()) + scratch + p.chunkBytes(team.Budget)
	return plan, nil
}

// pairRowBytes returns the memory that a row of that width takes in a sum over pairs.
func pairRowBytes(width int) float64 {
	const (
		copies = 3 // its features, and those packed for the sums and again for the witness
		extra  = 4 // numbers beside the features: norms, its place and its value
	)
	return copies * 8 * float64(width+extra)
}

func (plan *pairPlan) rowsInMemory() float64 {
	return (float64(plan.team.Bytes()) - plan.fixedBytes) / pairRowBytes(plan.pool.width)
}

// powerCost is the floating-point work of raising a kernel's value to a power, and summing that too.
const powerCost = 15

func (plan *pairPlan) rowsInTime() float64 {
	evaluations := len(plan.formulas) / plan.together
	powers := len(plan.formulas) - evaluations
	cost := float64(evaluations)*plan.formulas[0].Cost(plan.pool.width) + powerCost*float64(powers)
	return math.Sqrt(2 * affordable / cost)
}

func (plan *pairPlan) reserve(rows int, remedy string) error {
	return plan.team.Reserve(plan.fixedBytes+float64(rows)*pairRowBytes(plan.pool.width), pairsJob, remedy)
}

// sum sums over the pairs of the chosen rows.
func (plan *pairPlan) sum(chosen []int) (*sums, error) {
	order, tr := sortByUnit(plan.design, chosen)
	x, err := plan.pool.gather(plan.team.Budget, order)
	if err != nil {
		return nil, err
	}
	// The MMD of the linear kernel does not depend on the origin, but its rounding does.
	if _, linear := plan.kernels[0].(kernel.Linear); linear {
		simd.For[float64]().Shift(x.Data, x.Stride, x.Data, x.Stride, x.Rows, slices.Clone(x.Row(0)))
	}
	tr.x = x

	units := plan.design.units()
	s := &sums{method: AllPairs, rows: make([]float64, units)}
	for _, unit := range tr.units {
		s.rows[unit]++
	}
	var totals []dense.Mat
	for _, formula := range plan.formulas {
		peak, err := formula.Peak(x)
		if fault, ok := errors.AsType[*run.DataError](err); ok {
			side, row := locate(plan.pool.wholeSizes(), plan.pool.inWhole(order[fault.Row-1]))
			return nil, &run.DataError{File: sampleNames[side], Row: row + 1, Problem: fault.Problem}
		}
		s.peak = max(s.peak, peak)
		diagonal := make([]float64, units)
		for i, v := range formula.Diagonal(x) {
			diagonal[tr.units[i]] += v
		}
		s.diagonals = append(s.diagonals, diagonal)
		totals = append(totals, dense.New[float64](units, units))
	}
	for i := 0; i < len(totals); i += plan.together {
		tr.sum(plan.team, plan.formulas[i], totals[i:i+plan.together])
	}
	s.pairs = func(k int) dense.Mat { return totals[k] }
	s.witness = func(k int, top *leaders) error {
		for i, value := range tr.witness(plan.team, plan.formulas[k], plan.design.witnessWeights(s.rows)) {
			top.add(order[i], value)
		}
		return nil
	}
	return s, nil
}

var sampleNames = [2]string{"A", "B"}

// sortByUnit returns the chosen rows in the order of their units, and their triangle without its features.
func sortByUnit(d *design, chosen []int) (order []int, tr triangle) {
	tr.starts = make([]int, d.units()+1)
	for _, row := range chosen {
		tr.starts[d.unitOf[row]+1]++
	}
	for unit := range d.units() {
		tr.starts[unit+1] += tr.starts[unit]
	}
	order = make([]int, len(chosen))
	tr.units = make([]uint16, len(chosen))
	next := slices.Clone(tr.starts)
	for _, row := range chosen {
		unit := d.unitOf[row]
		order[next[unit]] = row
		tr.units[next[unit]] = unit
		next[unit]++
	}
	return order, tr
}
