package krr_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
)

// copied returns so many copies of each row, in five groups. Their folds are the same for any number of copies.
func copied(x, y *mat.Dense, copies int) batch.Rows {
	count, features := x.Dims()
	rows := batch.Rows{X: mat.NewDense(copies*count, features, nil), Y: mat.NewDense(copies*count, 1, nil)}
	for i := range copies * count {
		rows.X.SetRow(i, x.RawRowView(i%count))
		rows.Y.SetRow(i, y.RawRowView(i%count))
		rows.Groups = append(rows.Groups, float64(i%count%5))
	}
	return rows
}

// Copies of every row multiply the loss, and so the best penalty. The larger table is tuned on a sample.
func TestCopiesMultiplyThePenalty(t *testing.T) {
	x, y := testkit.Regression(1, 60, 3, 1)
	tuner := krr.Tuner{Ridge: krr.Ridge{Kernel: kernel.Gaussian{Gamma: 0.2}}, Centers: new(59)}
	tuner.Groups = copied(x, y, 1).Groups
	single, err := tuner.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	for _, copies := range []int{10, 3000} {
		rows := copied(x, y, copies)
		tuner.Groups = rows.Groups
		m, err := tuner.Fit(t.Context(), rows.X, rows.Y)
		testkit.Must(t, err)
		if ratio := m.Lambda() / single.Lambda() / float64(copies); math.Abs(math.Log(ratio)) > math.Log(2) {
			t.Errorf("lambda is %v for %d copies, and %v for one", m.Lambda(), copies, single.Lambda())
		}
	}
}

func TestGroupsAndPeriodsTuneAlikeOnShards(t *testing.T) {
	x, y := testkit.Regression(1, 40, 3, 1)
	rows := copied(x, y, 3)
	for _, rows.InTime = range []bool{false, true} {
		want, err := krr.Tuner{Groups: rows.Groups, InTime: rows.InTime}.Fit(t.Context(), rows.X, rows.Y)
		testkit.Must(t, err)
		got, err := krr.Tuner{}.FitFrom(t.Context(), &conformance.Shards{Rows: rows})
		testkit.Must(t, err)
		if got.Kernel() != want.Kernel() || got.Lambda() != want.Lambda() {
			t.Errorf("shards give %v and %v, but memory %v and %v", got.Kernel(), got.Lambda(), want.Kernel(), want.Lambda())
		}
	}
}
