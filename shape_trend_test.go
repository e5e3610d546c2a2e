package mercer_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/table"
)

func TestShapesCarryATrendOn(t *testing.T) {
	const known, ahead, slope, spike = 80, 30, 0.3, 3
	for _, s := range []mercer.Settings{
		{Method: mercer.Convex},
		{Method: mercer.Convex, Columns: []string{"x"}},
		{Method: mercer.Isotonic, Columns: []string{"x"}},
		{Method: mercer.Lipschitz, Columns: []string{"x"}, Lipschitz: new(2 * slope)},
	} {
		rng := rand.New(rand.NewPCG(5, 5))
		rows := make([][3]float64, known+ahead)
		for i := range rows {
			rows[i] = [3]float64{float64(i), rng.Float64(), slope*float64(i) + rng.NormFloat64()/2}
		}
		rows[known-1][2] += spike
		s.Target, s.Time = "y", "x"
		var file bytes.Buffer
		testkit.Must(t, fit(t, s, textOf(rows[:known])).Save(&file))
		m, err := mercer.Load(&file)
		testkit.Must(t, err)
		predictions, err := m.Predict(t.Context(), read(t, table.Reader{}, textOf(rows)))
		testkit.Must(t, err)
		last := len(rows) - 1
		if got := predictions.At(last).Value; math.Abs(got-slope*float64(last)) > spike/2. {
			t.Errorf("%s on %v ends at %g", s.Method, s.Columns, got)
		}
		for i := 0; i < last && s.Method == mercer.Isotonic; i++ {
			if predictions.At(i+1).Value < predictions.At(i).Value {
				t.Errorf("the isotonic fit falls after row %d", i)
			}
		}
	}
}
