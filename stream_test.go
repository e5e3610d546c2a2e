package mercer_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// shards writes three files with gaps, a redundant column, a far one, and a level that only the last has.
func shards(t *testing.T, rows int) (files *shard.Files, whole *table.Table) {
	rng, files := rand.New(rand.NewPCG(1, 1)), &shard.Files{}
	const header = "u,twice,far,kind,w,y,class\n"
	all := header
	for i := range 3 {
		var text strings.Builder
		for row := range rows {
			u, v, kind := float64(rng.IntN(2000))/500, rng.NormFloat64(), rng.IntN(2+i/2)
			y := math.Sin(2*u) + v + float64(kind) + rng.NormFloat64()
			far, target := fmt.Sprint(1e6+v), fmt.Sprint(y)
			if row%50 == 7 {
				far = ""
			}
			if row%90 == 3 {
				target = "NA"
			}
			fmt.Fprintf(&text, "%g,%g,%s,%s,%d,%s,c%d\n", u, 2*u, far, []string{"red", "Red", "blue", "green"}[kind*(1+kind%2)+i%2*(1-min(kind, 1))+kind/2], 1+row%3, target, int(min(max(y, 0), 2)))
		}
		files.Paths, all = append(files.Paths, filepath.Join(t.TempDir(), "shard.csv")), all+text.String()
		testkit.Must(t, os.WriteFile(files.Paths[i], []byte(header+text.String()), 0o600))
	}
	whole, err := table.Reader{}.Read(t.Context(), strings.NewReader(all), "whole")
	testkit.Must(t, err)
	return files, whole
}

func TestPassesGiveTheModelOfMemory(t *testing.T) {
	files, whole := shards(t, 400)
	for _, s := range []mercer.Settings{
		{Method: mercer.OLS, Target: "y", Weights: "w"},
		{Method: mercer.OLS, Target: "y", NoIntercept: true},
		{Method: mercer.Ridge, Target: "y", Weights: "w"},
		{Method: mercer.Ridge, Target: "y", Radius: new(0.5)},
		{Method: mercer.Logistic, Target: "class", Weights: "w"},
		{Method: mercer.Logistic, Target: "class", Lambda: new(2.0), Balanced: true},
		{Method: mercer.KRR, Target: "class", Gamma: new(0.2), Lambda: new(0.5), Centers: new(60), Weights: "w"},
	} {
		s.Drop = []string{map[string]string{"y": "class", "class": "y"}[s.Target]}
		want, err := s.Fit(t.Context(), whole)
		testkit.Must(t, err)
		got, err := s.FitFrom(t.Context(), files)
		testkit.Must(t, err)
		a, errA := got.Predict(t.Context(), whole)
		b, err := want.Predict(t.Context(), whole)
		testkit.Must(t, errors.Join(errA, err))
		for i := range a.Len() {
			p, q := a.At(i), b.At(i)
			testkit.Close(t, string(s.Method), testkit.Column(append(p.Probabilities, p.Value, p.Upper)...), testkit.Column(append(q.Probabilities, q.Value, q.Upper)...), 1e-6)
		}
		for i, c := range want.Summary().Coefficients {
			if own := got.Summary().Coefficients[i]; own.Name != c.Name || math.IsNaN(float64(own.StdError)) != math.IsNaN(float64(c.StdError)) || math.Abs(float64(own.StdError/c.StdError)-1) > 1e-5 {
				t.Errorf("%s: %+v, want %+v", s.Method, own, c)
			}
		}
		if got.Summary().Rows != want.Summary().Rows {
			t.Errorf("%s: %d rows, want %d", s.Method, got.Summary().Rows, want.Summary().Rows)
		}
	}
	for _, r := range []mercer.Reduction{{Components: 4, Whiten: true}, {Method: mercer.JL, Components: 3}} {
		_, want, err := r.FitApply(t.Context(), whole)
		testkit.Must(t, err)
		reducer, err := r.FitFrom(t.Context(), files)
		testkit.Must(t, err)
		got, _, err := reducer.Apply(t.Context(), whole)
		testkit.Must(t, err)
		testkit.Close(t, "reduced rows", got, want, 1e-7)
	}
}

func TestPassesFindSeparationAndRefuseWhatCannotStream(t *testing.T) {
	files := &shard.Files{Paths: []string{filepath.Join(t.TempDir(), "f.csv")}}
	testkit.Must(t, os.WriteFile(files.Paths[0], []byte("x,y\n0,0\n0,0\n0,1\n0,1\n1,1\n1,1\n1,1\n"), 0o600))
	_, err := mercer.Settings{Method: mercer.Logistic, Target: "y"}.FitFrom(t.Context(), files)
	testkit.Fails[*linear.SeparationError](t, err, `"x"`)
	_, err = mercer.Settings{Method: mercer.SVM, Target: "y"}.FitFrom(t.Context(), files)
	testkit.Fails[*run.SettingError](t, err, "in memory")
	testkit.Must(t, os.WriteFile(files.Paths[0], []byte("x,y\n0,0\n1,1\n"), 0o600))
	_, err = mercer.Settings{Method: mercer.OLS, Target: "y"}.FitFrom(t.Context(), files)
	testkit.Fails[*run.DataError](t, err, "has changed")
}

func TestTheAutomaticFitStreamsAndStillCovers(t *testing.T) {
	if testing.Short() {
		t.Skip("a simulation")
	}
	files, whole := shards(t, 12000)
	m, err := mercer.Settings{Target: "y", Drop: []string{"class"}, Budget: run.Budget{Memory: 16 << 20}}.FitFrom(t.Context(), files)
	testkit.Must(t, err)
	e, err := m.Evaluate(t.Context(), whole)
	testkit.Must(t, err)
	testkit.Near(t, "RMSE", float64(e.Value), 1.01, 0.02)
	testkit.Near(t, "coverage", float64(e.Metrics[len(e.Metrics)-1].Value), 0.95, 0.03)
	if s := m.Summary(); s.Rows < 34000 || s.Rows+s.Holdout.Rows != e.Rows {
		t.Errorf("it fitted %d rows and held out %d, of %d", s.Rows, s.Holdout.Rows, e.Rows)
	}
}

func TestAPlanGivesTheComparisonOfMemory(t *testing.T) {
	files, _ := shards(t, 4000)
	test := compare.Tables{Test: compare.Test{Kernel: kernel.Gaussian{Gamma: 0.1}, Permutations: 199, Budget: run.Budget{Memory: 4 << 20}}, Drop: []string{"kind"}}
	var tables []*table.Table
	for _, path := range files.Paths {
		read, err := table.Reader{}.Open(t.Context(), path)
		testkit.Must(t, err)
		tables = append(tables, read)
	}
	a, _ := table.Concat(tables[0], tables[1])
	want, err := test.Run(t.Context(), a, tables[2])
	testkit.Must(t, err)

	plan := shard.NewPlan(files.Paths, nil)
	got, err := test.RunFrom(t.Context(), plan, 2)
	for ; errors.Is(err, shard.ErrPending); got, err = test.RunFrom(t.Context(), plan, 2) {
		var saved bytes.Buffer
		testkit.Must(t, plan.Save(&saved))
		plan, err = shard.LoadPlan(&saved)
		testkit.Must(t, err)
		for i, path := range files.Paths {
			content, _ := os.ReadFile(path)
			part, err := plan.Map(t.Context(), i, bytes.NewReader(content), table.Reader{})
			testkit.Must(t, err)
			testkit.Must(t, errors.Join(part.Save(&saved), os.WriteFile(path+".part", saved.Bytes(), 0o600)))
			saved.Reset()
		}
		all, err := plan.Merge(files.Paths[2]+".part", files.Paths[0]+".part", files.Paths[1]+".part")
		testkit.Must(t, err)
		testkit.Must(t, plan.Advance(all))
	}
	if testkit.Must(t, err); got.Method != compare.Fourier || got.PValue != want.PValue || got.Rows != want.Rows || !got.Columns[4].Reject {
		t.Errorf("got %+v, want %+v", got, want)
	}
	testkit.Near(t, "MMD²", got.MMD2, want.MMD2, 1e-10)
}
