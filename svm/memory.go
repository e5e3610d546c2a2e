package svm

import "github.com/mercer-go/mercer/kernel"

// The sizes of what a fit holds, in bytes.
const (
	// rowBytes is for a row's class, weight, fold and places, and a solver's lists of rows.
	rowBytes = 8 * 8
	// memberBytes is for a row in one pair: its number, coefficient, two bounds and gradient, and the model's copy
	// of the coefficient.
	memberBytes = 6 * 8
	// pairBytes is for a pair's own state and summary, and the summary's text while it is saved.
	pairBytes = 1024
	// cellBytes is for a cell of x under the kernel solver: a gathered copy, an active part of that, and a packed one.
	cellBytes = 3 * 8
	// weightBytes is for an element of a pair's w: the solver's, the model's, and a packed one.
	weightBytes = 3 * 8
	// subproblemBytes is for a working set's two kernel matrices, and as much again for the tiles that fill them.
	subproblemBytes = 4 * 8 * workingSet * workingSet
	// sampleBytes is for a row's verdict in one pair, which calibration keeps.
	sampleBytes = 8 + 8 + 4 + 4
)

// need returns the bytes that a machine on that many rows takes, without its cache.
func (d *data) need(k kernel.Kernel, rows int) float64 {
	n, cols := float64(rows), float64(d.x.Cols)
	pairs := float64(pairCount(len(d.labels)))
	need := n*(rowBytes+memberBytes*float64(len(d.labels)-1)) + pairBytes*pairs
	if isLinear(k) {
		need += weightBytes * pairs * cols
	}
	if d.solvesPrimal(k) {
		return need + d.newtonBytes(rows)
	}
	return need + cellBytes*n*(cols+2) + subproblemBytes // a packed row has two more cells
}

// solverBytes returns what the solver of one pair with that many rows takes while it runs.
func (m *machine) solverBytes(rows int) float64 {
	n, cols := float64(rows), float64(m.x.Cols)
	switch {
	case m.primal:
		return rowBytes*n + m.newtonBytes(rows)
	case m.cache != nil:
		return 2*rowBytes*n + cellBytes*workingSet*cols + subproblemBytes // the cache has two slices for each row
	default:
		return rowBytes*n + cellBytes*n*(cols+2) + subproblemBytes
	}
}

// calibrationBytes returns what calibration keeps beside the machine of a fold.
func (d *data) calibrationBytes() float64 {
	classes := len(d.labels)
	whole := 8 * float64(d.wholeRows()) * float64(pairCount(classes)+classes)
	return sampleBytes*float64(d.x.Rows)*float64(classes-1) + whole
}

// reserve refuses a fit to all the rows that would pass the budget.
func (c Classifier) reserve(d *data) error {
	rows := d.x.Rows
	for _, weight := range d.weights {
		if weight == 0 {
			rows--
		}
	}
	need := d.need(c.Kernel, rows)
	if c.Probabilities {
		need += d.calibrationBytes()
	}
	return d.team.Reserve(need, "a support vector machine", "use fewer rows or classes")
}
