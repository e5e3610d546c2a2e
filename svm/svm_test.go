package svm_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/svm"
	"github.com/mercer-go/mercer/table"
)

func TestMain(m *testing.M) { testkit.Main(m) }

var gaussian = kernel.Gaussian{Gamma: 0.3}

func TestConformance(t *testing.T) {
	for name, c := range map[string]struct {
		classes int
		svm.Tuner
	}{
		"two classes":   {2, svm.Tuner{Classifier: svm.Classifier{Kernel: gaussian}, Cost: new(1.0)}},
		"probabilities": {7, svm.Tuner{Classifier: svm.Classifier{Kernel: gaussian, Probabilities: true}, Cost: new(1.0)}},
		"linear, tuned": {3, svm.Tuner{Classifier: svm.Classifier{Kernel: kernel.Linear{}}}},
	} {
		t.Run(name, func(t *testing.T) {
			conformance.Run(t, conformance.Learner[*svm.Model]{
				Fit: func(ctx context.Context, x, y mat.Matrix, b run.Budget) (*svm.Model, error) {
					c.Classifier.Budget = b
					return c.Fit(ctx, x, y)
				},
				Load: svm.Load, Classes: c.classes,
			})
		})
	}
}

func fit(t *testing.T, c svm.Classifier, x, y mat.Matrix) *svm.Model {
	t.Helper()
	m, err := c.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	return m
}

func predict(t *testing.T, p run.Predictor, x mat.Matrix) *mat.Dense {
	t.Helper()
	out, err := p.Predict(t.Context(), x)
	testkit.Must(t, err)
	return out
}

func TestKnownPlanes(t *testing.T) {
	offset := mat.NewDense(2, 2, []float64{3, 70000, 5, 70000})
	for _, c := range []struct {
		x, y *mat.Dense
		cost float64
		want []float64 // w, then b
	}{
		{offset, testkit.Column(-1, 1), 10, []float64{1, 0, -4}},
		{offset, testkit.Column(-1, 1), math.Inf(1), []float64{1, 0, -4}},
		{testkit.Column(0, 1, 2, 3), testkit.Column(-1, 1, -1, 1), 1e6, []float64{2.0 / 3, -1}},
		// Both rows are at their bounds, so b is the middle of the interval that the conditions leave.
		{testkit.Column(0, 2), testkit.Column(-1, 1), 0.1, []float64{0.2, -0.2}},
	} {
		w, b := fit(t, svm.Classifier{Kernel: kernel.Linear{}, Cost: c.cost}, c.x, c.y).Weights()
		testkit.Close(t, "w and b", testkit.Column(append(w.RawRowView(0), b...)...), testkit.Column(c.want...), 1e-7)
	}
	// The same kernel in another guise goes to the other solver.
	polynomial := svm.Classifier{Kernel: kernel.Polynomial{Degree: 1}, Cost: 1e6}
	m := fit(t, polynomial, testkit.Column(0, 1, 2, 3), testkit.Column(-1, 1, -1, 1))
	testkit.Close(t, "decisions", predict(t, m.Decisions(), testkit.Column(0, 3)), testkit.Column(-1, 1), 1e-5)
}

// The primal objective, computed here from predictions alone, must come within the stated gap of the dual.
func TestDualityGapIsTrue(t *testing.T) {
	weights := func(rows int) []float64 { return slices.Repeat([]float64{1, 0, 2}, rows/3) }
	for _, c := range []struct {
		rows, cols, classes int
		svm.Classifier
	}{
		{150, 3, 2, svm.Classifier{Kernel: kernel.Laplacian{Gamma: 1}, Cost: 100}},
		{900, 4, 4, svm.Classifier{Kernel: gaussian, Cost: 3, Weights: weights(900)}},
		{4000, 3, 2, svm.Classifier{Kernel: gaussian, Cost: 3}},
		{1800, 70, 4, svm.Classifier{Kernel: kernel.Gaussian{Gamma: 0.01}, Cost: 3}},
		{2400, 70, 2, svm.Classifier{Kernel: kernel.Gaussian{Gamma: 0.01}, Cost: 3, Budget: run.Budget{Memory: 2e7}}},
		{30_000, 8, 3, svm.Classifier{Kernel: kernel.Linear{}, Cost: 50, Weights: weights(30_000)}},
		{300, 60, 2, svm.Classifier{Kernel: kernel.Linear{}, Cost: 1e3}},
		{100, 400, 3, svm.Classifier{Kernel: kernel.Linear{}, Cost: 1e-3}},
	} {
		x, y := testkit.Classification(1, c.rows, c.cols, c.classes)
		t.Run(fmt.Sprint(c.rows, "×", c.cols), func(t *testing.T) {
			testkit.EachPath(t, func(t *testing.T) {
				m := fit(t, c.Classifier, x, y)
				checkLabels(t, m, x)
				checkGaps(t, c.Classifier, m, x, y)
			})
		})
	}
}

func checkGaps(t *testing.T, c svm.Classifier, m *svm.Model, x, y *mat.Dense) {
	// The two objectives meet at the optimum, and are summed from different terms.
	const rounding = 1e-7
	decisions := predict(t, m.Decisions(), x)
	for index, p := range m.Pairs() {
		primal := p.Norm * p.Norm / 2
		for i, label := range mat.Col(nil, 0, y) {
			cost := c.Cost
			if c.Weights != nil {
				cost *= c.Weights[i]
			}
			switch label {
			case p.First:
				primal += cost * max(0, 1+decisions.At(i, index))
			case p.Second:
				primal += cost * max(0, 1-decisions.At(i, index))
			}
		}
		if primal < (p.Dual+p.Gap)*(1-rounding) || p.Gap < 0 {
			t.Errorf("the primal objective %v is under the dual %v and its gap %v", primal, p.Dual, p.Gap)
		}
		testkit.Near(t, "relative gap", 1-p.Dual/primal, 0, 2e-3)
	}
}

// The expected values are LIBSVM's, at a tolerance of 1e-8, for Ideal against the other cuts in the first 3,000 rows.
func TestMatchesLIBSVM(t *testing.T) {
	data, err := table.Reader{}.Open(t.Context(), "../examples/diamonds.csv")
	testkit.Must(t, err)
	x := data.Values().Slice(0, 3000, 4, 6)
	y := mat.NewDense(3000, 1, nil)
	for i := range 3000 {
		if data.Text(i, 1) == "Ideal" {
			y.Set(i, 0, 1)
		}
	}
	testkit.EachPath(t, func(t *testing.T) {
		p := fit(t, svm.Classifier{Kernel: gaussian, Cost: 10, ClassWeights: map[float64]float64{1: 2}}, x, y).Pairs()[0]
		testkit.Near(t, "dual objective", p.Dual, 8669.2205, 0.05)
		testkit.Near(t, "intercept", p.Intercept, -1.79003, 5e-3)
	})
}

func TestHardMargin(t *testing.T) {
	for _, rows := range []int{40, 1500} {
		x, y := testkit.Classification(1, rows, 2, 2)
		for _, k := range []kernel.Kernel{kernel.Linear{}, kernel.Polynomial{Degree: 2, Offset: 1}} {
			_, err := svm.Classifier{Kernel: k, Cost: math.Inf(1)}.Fit(t.Context(), x, y)
			testkit.Fails[*run.DataError](t, err, "the hard margin is infeasible")
		}
		for _, k := range []kernel.Kernel{kernel.Linear{}, gaussian} {
			apart := mat.DenseCopyOf(x)
			apart.Apply(func(i, j int, v float64) float64 {
				return v + float64(1-j)*(math.Copysign(math.Abs(v)+0.05, y.At(i, 0)-0.5)-v)
			}, x)
			margins := predict(t, fit(t, svm.Classifier{Kernel: k, Cost: math.Inf(1)}, apart, y).Decisions(), apart)
			margins.Apply(func(i, _ int, f float64) float64 { return f * (2*y.At(i, 0) - 1) }, margins)
			testkit.Near(t, "the least margin", mat.Min(margins), 1, 1e-3)
		}
	}
}

func TestProbabilitiesAreCalibratedAndAgree(t *testing.T) {
	for _, classes := range []int{2, 4} {
		x, y := testkit.Classification(1, 2000, 2, classes)
		queries, truth := testkit.Classification(2, 8000, 2, classes)
		m := fit(t, svm.Classifier{Kernel: kernel.Gaussian{Gamma: 0.1}, Cost: 1, Probabilities: true}, x, y)
		labels := predict(t, m, queries)
		probabilities := predict(t, m.Probabilities(), queries)
		var claimed, right, counts [2]float64 // for the less and the more confident
		for i := range 8000 {
			row := probabilities.RawRowView(i)
			if float64(floats.MaxIdx(row)) != labels.At(i, 0) || math.Abs(floats.Sum(row)-1) > 1e-14 {
				t.Fatalf("label %v with probabilities %v", labels.At(i, 0), row)
			}
			bin := int(floats.Max(row) + 0.25)
			claimed[bin] += floats.Max(row)
			counts[bin]++
			if labels.At(i, 0) == truth.At(i, 0) {
				right[bin]++
			}
		}
		for bin, count := range counts {
			testkit.Near(t, "share right", right[bin]/count, claimed[bin]/count, 0.05)
		}
	}
}

func TestTunerFindsANarrowKernel(t *testing.T) {
	checkers := func(seed uint64) (x, y *mat.Dense) {
		x = testkit.Normal(seed, 1200, 2)
		y = mat.NewDense(1200, 1, nil)
		y.Apply(func(i, _ int, _ float64) float64 {
			return math.Copysign(1, math.Sin(4*x.At(i, 0))*math.Sin(4*x.At(i, 1)))
		}, y)
		return x, y
	}
	x, y := checkers(1)
	m, err := svm.Tuner{}.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	x, y = checkers(2)
	if accuracy := 0.5 + mat.Dot(predict(t, m, x).ColView(0), y.ColView(0))/2400; accuracy < 0.88 {
		t.Errorf("accuracy %v with %v and cost %v", accuracy, m.Kernel(), m.Cost())
	}
}

func TestTunerKeepsWhatIsGiven(t *testing.T) {
	x, y := testkit.Classification(1, 100, 2, 2)
	m, err := svm.Tuner{Classifier: svm.Classifier{Cost: -1}, Cost: new(3.0)}.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	for _, trial := range m.Trials() {
		testkit.Near(t, "the cost", trial.Settings["cost"], 3, 0)
	}
	if len(m.Trials()) < 3 || m.Cost() != 3 {
		t.Errorf("chose the cost %v after %v", m.Cost(), m.Trials())
	}
	m, err = svm.Tuner{Classifier: svm.Classifier{Kernel: gaussian}}.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	if len(m.Trials()) < 2 || m.Kernel() != kernel.Kernel(gaussian) {
		t.Errorf("chose %v after %v", m.Kernel(), m.Trials())
	}
}

func TestThreadsChangeNothingInATightBudget(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	x, y := testkit.Classification(1, 900, 160, 4)
	for _, k := range []kernel.Kernel{kernel.Gaussian{Gamma: 0.005}, kernel.Linear{}} {
		for _, memory := range []int64{8 << 20, 64 << 20} { // without a cache, and with a small one
			var files [2]bytes.Buffer
			for i, threads := range []int{1, 5} {
				c := svm.Classifier{Kernel: k, Cost: 0.1, Budget: run.Budget{Threads: threads, Memory: memory}}
				testkit.Must(t, fit(t, c, x, y).Save(&files[i]))
			}
			if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
				t.Errorf("the threads changed the model of %v in %d bytes", k, memory)
			}
		}
	}
}

func TestManyClassesAreRefusedBeforeTuning(t *testing.T) {
	x, y := testkit.Classification(1, 1000, 2, 500)
	budget := run.Budget{Memory: 64 << 20, Progress: func(p run.Progress) { t.Errorf("began %s", p.Stage) }}
	_, err := svm.Tuner{Classifier: svm.Classifier{Budget: budget}}.Fit(t.Context(), x, y)
	testkit.Fails[*run.MemoryError](t, err, "fewer rows or classes")
}

func ExampleClassifier() {
	x := mat.NewDense(4, 1, []float64{0, 1, 3, 4})
	y := mat.NewVecDense(4, []float64{0, 0, 1, 1})
	model, err := svm.Classifier{Kernel: kernel.Linear{}, Cost: 10}.Fit(context.Background(), x, y)
	if err != nil {
		panic(err)
	}
	fmt.Printf("support vectors %v, margin %.2f\n", model.Support(), model.Pairs()[0].Margin())
	// Output: support vectors [1 2], margin 1.00
}
