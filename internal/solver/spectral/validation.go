package spectral

import (
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/tune"
)

func init() { pass.RegisterType[*keysOnly]() }

// A Validation says which rows to predict from which. It leaves out each group where the closed form is cheap, and
// otherwise folds of them. Periods are predicted from earlier ones. The zero value leaves out each row.
type Validation struct {
	units [][]int
	folds *folding
}

// NewValidation returns the one for paths on the rows of a source, with up to width features. It depends neither on
// the kind of source nor on the budget.
func NewValidation(t parallel.Team, source batch.Source, width int, seed uint64) (Validation, error) {
	// With more rows than either of these, folds place the best λ as well as the closed form, and need no rows in memory.
	const mostRows, rowsPerFeature = 24_000, 50
	if source.Dependence() == batch.Independent {
		return Validation{}, nil
	}
	count, _, _ := source.Dims()
	sample, err := sampleKeys(t, source, max(mostRows, rowsPerFeature*width), seed)
	if err != nil {
		return Validation{}, err
	}
	units := tune.LeftOut(sample.Groups, sample.Weights)
	if units == nil {
		return Validation{}, nil
	}
	if !sample.InTime && sample.X.Rows == count && cheapToLeaveOut(units, count, min(width, count)) {
		return Validation{units: units}, nil
	}
	return Validation{folds: newFolding(sample, seed)}, nil
}

// cheapToLeaveOut reports whether the closed form, at some dozens of penalties, takes no longer than folds would.
func cheapToLeaveOut(units [][]int, rows, width int) bool {
	const (
		negligible = 5e6 // floating-point operations for each λ
		passShare  = 0.1 // of a pass for the moments, that is for each λ
	)
	n, p := float64(rows), float64(width)
	work := 0.0
	for _, unit := range units {
		m := float64(len(unit))
		work += m * m * (p + m/3)
	}
	return work <= negligible+p*p*p+passShare*n*p*p
}

// Errors returns the squared error at each λ on the rows that are left out, as a weighted mean over rows and targets.
func (p *Path) Errors(t parallel.Team, v Validation, lambdas []float64) ([]float64, error) {
	switch {
	case v.units != nil:
		return p.leaveUnitsOut(t, v.units, lambdas)
	case v.folds != nil:
		return p.crossValidate(t, v.folds, lambdas)
	}
	return p.LeaveOneOut(t, lambdas)
}

// sampleKeys returns the groups and the weights of so many random rows, or of all, in order.
func sampleKeys(t parallel.Team, source batch.Source, count int, seed uint64) (pass.Rows, error) {
	keys, t, err := pass.MapTargets(t, source, &keysOnly{})
	if err != nil {
		return pass.Rows{}, err
	}
	rows, _, _ := source.Dims()
	if count >= rows {
		return pass.Every(t, keys, 1)
	}
	sample := tune.Sample(count, rows, rand.New(rand.NewPCG(seed, 1)))
	slices.Sort(sample)
	return pass.Gather(t, keys, sample)
}

// keysOnly drops the targets, and every feature but the one that a source must have.
type keysOnly struct{}

func (*keysOnly) Dims(_, _ int) (int, int) { return 1, 0 }

func (*keysOnly) Apply(_ parallel.Team, rows pass.Rows) (pass.Rows, error) {
	rows.X, rows.Y = rows.X.ColRange(0, 1), dense.Mat{Rows: rows.X.Rows}
	return rows, nil
}
