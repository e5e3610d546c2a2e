package svm

import (
	"cmp"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/kernel"
)

// A machine is some of the rows, grouped by class, under one kernel. It keeps each pair's last solution, to start
// the next from.
type machine struct {
	*data
	kernel    kernel.Kernel
	formula   *tile.Formula
	tolerance float64
	origin    []float64 // taken from every row under the linear kernel, which an intercept makes indifferent to it
	members   [][]int   // each class's rows
	pairs     []*pair
	cache     *sharedCache // nil unless kernel values are worth keeping
}

func (d *data) machine(k kernel.Kernel, tolerance float64, use func(row int) bool) (m *machine, err error) {
	m = &machine{data: d, kernel: k, tolerance: cmp.Or(tolerance, 1e-3), members: make([][]int, len(d.labels))}
	if m.formula, err = tile.Compile(k, d.x.Cols); err != nil {
		return nil, err
	}
	for row, class := range d.indexes {
		if d.weight(row) > 0 && use(row) {
			m.members[class] = append(m.members[class], row)
		}
	}
	if m.isLinearKernel() {
		sample := d.x.Every(0, 1+d.x.Rows/1000)
		m.origin = pass.Rows{X: sample}.Means(sample)
	}
	n, count, longest := 0.0, float64(len(d.labels)), 0
	for _, rows := range m.members {
		n, longest = n+float64(len(rows)), max(longest, len(rows))
	}
	need := 8 * n * (6*(count-1) + 8)
	if !m.linear() {
		need += 8*n*3*float64(d.x.Cols+2) + 32*workingSet*workingSet
	}
	if err := d.team.Reserve(need, "a support vector machine", "use fewer rows"); err != nil {
		return nil, err
	}
	for first := range m.members {
		for second := first + 1; second < len(m.members); second++ {
			rows := slices.Concat(m.members[first], m.members[second])
			m.pairs = append(m.pairs, &pair{first: first, second: second, rows: rows, negatives: len(m.members[first])})
		}
	}
	// Cheap values are worth keeping only where they stay in the processor's cache.
	if dear := m.formula.Cost(d.x.Cols) > 300; !m.linear() && (dear || longest <= 700) {
		m.cache = newSharedCache(m, float64(d.team.Bytes())-need, longest, dear)
	}
	return m, nil
}

// copyRow writes a row as the solvers see it.
func (m *machine) copyRow(dst []float64, row int) {
	if m.origin == nil {
		copy(dst, m.x.Row(row))
	} else {
		simd.For[float64]().Shift(dst, 0, m.x.Row(row), 0, 1, m.origin)
	}
}

func (m *machine) gather(rows []int) dense.Mat {
	out := dense.New[float64](len(rows), m.x.Cols)
	for i, row := range rows {
		m.copyRow(out.Row(i), row)
	}
	return out
}

func (m *machine) isLinearKernel() bool {
	_, linear := m.kernel.(kernel.Linear)
	return linear
}

// linear reports whether the solver for the linear kernel applies: its steps cost the square of the columns.
func (m *machine) linear() bool {
	cols := float64(m.x.Cols)
	return m.isLinearKernel() && (cols <= 300 || cols <= 3000 && 4*cols < float64(m.x.Rows)) && m.team.Fits(256*cols*cols)
}

// manyPairs reports whether the pairs of classes are enough to keep every thread busy.
func (d *data) manyPairs() bool { return len(d.labels)*(len(d.labels)-1)/2 >= 3*d.team.Threads }

// solve solves every pair at that cost. Many pairs take a thread each, and a few share them all.
func (m *machine) solve(cost float64) error {
	outer, inner := m.team, m.team.Alone()
	if !m.manyPairs() {
		outer, inner = inner, outer
	}
	if m.cache != nil {
		outer.Threads = min(outer.Threads, len(m.cache.arenas))
	}
	failures := make([]error, len(m.pairs))
	outer.For(len(m.pairs), func(worker, i int) {
		if worker == 0 {
			outer.Advance("solving", float64(i)/float64(len(m.pairs)))
		}
		p := m.pairs[i]
		switch p.bound(m.data, cost); {
		case p.negatives == 0 || p.negatives == len(p.rows): // a fold without one of the classes
		case m.linear():
			failures[i] = solveLinear(inner, m, p)
		default:
			failures[i] = solveKernel(inner, m, p, worker)
		}
	})
	return cmp.Or(m.team.Err(), cmp.Or(failures...))
}
