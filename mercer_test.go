package mercer_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func read(t *testing.T, r table.Reader, text string) *table.Table {
	t.Helper()
	data, err := r.Read(t.Context(), strings.NewReader(text), "f")
	testkit.Must(t, err)
	return data
}

func fit(t *testing.T, s mercer.Settings, text string) *mercer.Model {
	t.Helper()
	m, err := s.Fit(t.Context(), read(t, s.Reader(table.Reader{}), text))
	testkit.Must(t, err)
	return m
}

func predict(t *testing.T, m *mercer.Model, text string) *mercer.Predictions {
	t.Helper()
	p, err := m.Predict(t.Context(), read(t, m.Reader(table.Reader{}), text))
	testkit.Must(t, err)
	return p
}

// shops is a table whose cost is a curve in size plus an effect of the kind, and whose grade follows the cost.
func shops(rows int) string {
	kinds := []string{"a", "b", "7"}
	text := "size,kind,cost,grade\n"
	noise := testkit.Normal(1, rows, 2)
	for i := range rows {
		size := 100 + 20*noise.At(i, 0)
		cost := size*size/1000 + float64(i%3) + noise.At(i, 1)/10
		grade := "01"
		if cost >= 11 {
			grade = "1.0"
		}
		text += fmt.Sprintf("%.3f,%s,%.3f,%s\n", size, kinds[i%3], cost, grade)
	}
	return text
}

// Every method must predict alike from a table, from single rows, and after a save and a load.
func TestEveryMethodEndToEnd(t *testing.T) {
	const queries = "kind,extra,SIZE\n7,x,90\nB,y,120\nnew,z,\n"
	rows := []map[string]any{{"kind": 7, "size": 90}, {"kind": "b", "size": "120"}, {"kind": "new", "size": nil}}
	for _, s := range []mercer.Settings{
		{Method: mercer.Auto, Target: "cost"},
		{Method: mercer.Auto, Target: "grade", Task: mercer.Classify},
		{Method: mercer.OLS, Target: "cost", Degree: 2},
		{Method: mercer.Ridge, Target: "cost", Degree: 2, Interactions: true},
		{Method: mercer.Subset, Target: "cost", Degree: 3, Force: []string{"kind"}},
		{Method: mercer.Logistic, Target: "grade", Tune: []string{"lambda"}, Balanced: true},
		{Method: mercer.Logistic, Target: "grade", Kernel: kernel.Laplacian{}},
		{Method: mercer.SVM, Target: "grade", Probabilities: true},
		{Method: mercer.SVM, Target: "grade", Kernel: kernel.Linear{}},
		{Method: mercer.KNN, Target: "grade", Task: mercer.Classify},
		{Method: mercer.KNN, Target: "cost"},
		{Method: mercer.KRR, Target: "cost", Kernel: kernel.Sum{kernel.Linear{}, kernel.Gaussian{}}},
		{Method: mercer.KRR, Target: "cost", Centers: new(40)},
		{Method: mercer.KRR, Target: "grade", Task: mercer.Classify},
	} {
		t.Run(fmt.Sprint(s.Method, " ", s.Target), func(t *testing.T) {
			s.Columns = []string{"size", "kind"}
			m := fit(t, s, shops(300))
			var file bytes.Buffer
			testkit.Must(t, m.Save(&file))
			loaded, err := mercer.Load(&file)
			testkit.Must(t, err)

			want := predict(t, m, queries)
			again := predict(t, loaded, queries)
			if len(want.Warnings) != 2 {
				t.Errorf("warnings: %q", want.Warnings)
			}
			var single mercer.Prediction
			for i, row := range rows {
				testkit.Must(t, loaded.PredictRow(&single, row))
				fitted := want.At(i)
				if fmt.Sprint(again.At(i)) != fmt.Sprint(fitted) {
					t.Errorf("row %d: fitted %v, loaded %v", i, fitted, again.At(i))
				}
				if fmt.Sprintf("%.9v", single) != fmt.Sprintf("%.9v", fitted) {
					t.Errorf("row %d: fitted %v, single %v", i, fitted, single)
				}
			}
			testkit.NoAllocations(t, func() { _ = loaded.PredictRow(&single, rows[1]) })
			if s.Target == "cost" {
				testkit.Near(t, "cost", want.At(0).Value, 10.1, 1)
			} else if want.At(0).Label != "01" || want.At(1).Label != "1.0" {
				t.Errorf("labels %v and %v", want.At(0), want.At(1))
			}
		})
	}
}

func TestScalingKeepsTinyColumnsAndNotConstantOnes(t *testing.T) {
	s := mercer.Settings{Target: "y", Method: mercer.KRR, Gamma: new(1.0), Lambda: new(0.0)}
	m := fit(t, s, "u,v,y\n0.7,1e-20,1\n0.7,2e-20,5\n0.7,3e-20,2\n")
	got := predict(t, m, "u,v\n0.7000001,1e-20\n0.7,2e-20\n").Values()
	testkit.Close(t, "predictions", testkit.Column(got...), testkit.Column(1, 5), 1e-9)
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for _, s := range []mercer.Settings{
		{Method: mercer.KRR},
		{Method: mercer.KRR, Scale: mercer.Unscaled},
		{Method: mercer.OLS},
		{Method: mercer.Ridge},
		{Method: mercer.Subset},
	} {
		s.Target = "y"
		for cells, want := range map[string]string{
			"NaN,3":   `f, line 4, column "x": NaN is not a finite number`,
			"1e999,3": `f, line 4, column "x": the value is infinite`,
			"3,-Inf":  `f, line 4, column "y": "-Inf" is not a finite number`,
			"three,3": `f, line 4, column "x": "three" is not a number`,
		} {
			_, err := s.Fit(t.Context(), read(t, table.Reader{}, "x,y\n1,1\n2,2\n"+cells+"\n4,4\n"))
			testkit.Fails[*run.DataError](t, err, want)
		}
		m := fit(t, s, "x,y\n1,1\n2,2\n3,\n4,4\n")
		_, err := m.Predict(t.Context(), read(t, table.Reader{}, "z,y\n1,1\n"))
		testkit.Fails[*run.DataError](t, err, `there is no column "x"`)
		testkit.Fails[*run.DataError](t, m.PredictRow(&mercer.Prediction{}, map[string]any{"x": math.Inf(1)}), "infinite")
	}
}

func Example() {
	ctx := context.Background()
	data, err := table.Reader{}.Open(ctx, "examples/diamonds.csv")
	if err != nil {
		panic(err)
	}
	settings := mercer.Settings{
		Target:  "price",
		Columns: []string{"carat", "color"},
		Method:  mercer.KRR,
		Centers: new(100),
	}
	model, err := settings.Fit(ctx, data)
	if err != nil {
		panic(err)
	}
	var p mercer.Prediction
	err = model.PredictRow(&p, map[string]any{"carat": 0.5, "color": "E"})
	fmt.Printf("about $%.0f00, %v\n", p.Value/100, err)
	// Output: about $1500, <nil>
}
