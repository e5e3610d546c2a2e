package linear_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/linear"
)

// ofUsers returns 40 rows for each of 30 users, who have one value of all but the first two columns and of most of the
// noise. Only those two columns matter.
func ofUsers(seed uint64) batch.Rows {
	const users, each, cols = 30, 40, 10
	rng := rand.New(rand.NewPCG(seed, 0))
	own := testkit.Normal(seed, users, cols)
	rows := batch.Rows{X: mat.NewDense(users*each, cols, nil), Y: mat.NewDense(users*each, 1, nil)}
	for i := range users * each {
		x := rows.X.RawRowView(i)
		copy(x, own.RawRowView(i%users))
		noise := x[0] + rng.NormFloat64()/2
		x[0] = rng.NormFloat64()
		x[1] = rng.NormFloat64()
		rows.Y.Set(i, 0, x[0]-x[1]+noise)
		rows.Groups = append(rows.Groups, float64(i%users))
		rows.Weights = append(rows.Weights, 1+rng.Float64())
	}
	return rows
}

func chosenTerms(t *testing.T, rows batch.Rows) []int {
	m, err := linear.SubsetTuner{}.FitFrom(t.Context(), rows)
	testkit.Must(t, err)
	return m.Selection().Terms
}

func TestTheSizeOfASubsetCountsUnits(t *testing.T) {
	const trials = 20
	for _, inTime := range []bool{false, true} {
		byRows, byUnits := 0, 0
		for seed := range uint64(trials) {
			rows := ofUsers(seed)
			rows.InTime = inTime
			terms := chosenTerms(t, rows)
			floats.Scale(1e-9, rows.Weights)
			if len(terms) < 2 || terms[1] != 1 || !slices.Equal(terms, chosenTerms(t, rows)) {
				t.Errorf("seed %d: %v, and in other units %v", seed, terms, chosenTerms(t, rows))
			}
			byUnits += len(terms) - 2
			rows.Groups = nil
			byRows += len(chosenTerms(t, rows)) - 2
		}
		if byUnits > trials || byRows < 4*trials {
			t.Errorf("in time %v: %d needless terms, and by rows %d", inTime, byUnits, byRows)
		}
	}
}
