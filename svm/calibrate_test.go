package svm_test

import (
	"bytes"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/svm"
)

func TestClassWeightsDecideTheLabelAndNoProbability(t *testing.T) {
	const rows = 600
	x := testkit.Normal(1, rows, 2)
	noise := testkit.Normal(2, rows, 1)
	y := mat.NewDense(rows, 1, nil)
	var shares [3]float64
	for row := range rows {
		class := 2 // so that the order of the first rows is not the sorted one
		if v := x.At(row, 0) + noise.At(row, 0); row > 0 && v > 2 {
			class = 0
		} else if row > 0 && v < -1 {
			class = 1
		}
		y.Set(row, 0, float64(class))
		shares[class] += 1.0 / rows
	}
	weights := []float64{10, 2, 1}
	c := svm.Classifier{Kernel: kernel.Linear{}, Cost: 1, Probabilities: true}
	c.ClassWeights = map[float64]float64{0: 10, 1: 2}
	fitted, err := c.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	var file bytes.Buffer
	testkit.Must(t, fitted.Save(&file))
	loaded, err := svm.Load(&file)
	testkit.Must(t, err)
	for _, m := range []*svm.Model{fitted, loaded} {
		out, err := m.Labelled().Predict(t.Context(), x)
		testkit.Must(t, err)
		labels, err := m.Predict(t.Context(), x)
		testkit.Must(t, err)
		for class, share := range shares {
			testkit.Near(t, "mean probability", mat.Sum(out.ColView(1+class))/rows, share, 0.02)
		}
		for row := range rows {
			want := float64(floats.MaxIdx(floats.MulTo(make([]float64, 3), out.RawRowView(row)[1:], weights)))
			if out.At(row, 0) != want || labels.At(row, 0) != want {
				t.Fatalf("row %d has %v and the label %v", row, out.RawRowView(row), labels.At(row, 0))
			}
		}
	}
}
