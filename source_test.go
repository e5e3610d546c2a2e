package mercer_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// A messyTable is the text of some shards, and of all their rows as one table.
type messyTable struct {
	shards []string
	whole  string
}

// newMessyTable draws a table that is sorted by time, with an identifier, gaps in the columns and in the target, rows
// of no weight, columns on very different scales, one far from zero, one that repeats another, a level with two
// spellings, and a level and a rare class that only the last shard has.
func newMessyTable(seed uint64, rows int) messyTable {
	const header = "id,day,user,u,twice,huge,far,kind,w,y,class\n"
	random := rand.New(rand.NewPCG(seed, 1))
	scale := math.Pow(10, float64(random.IntN(9)))
	texts := make([]strings.Builder, 3)
	for row := range rows {
		shard := min(row/(rows/4), 2)
		u := float64(random.IntN(2000)) / 500
		v := random.NormFloat64()
		z := random.NormFloat64()
		level := random.IntN(2 + shard/2)
		y := math.Sin(2*u) + v + z/2 + float64(level) + random.NormFloat64()
		cells := []any{
			row, time.Date(2026, 1, 1+row/40, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), fmt.Sprint("u", random.IntN(12)),
			u, 2 * u, scale * z, 1e6 + v, []string{"red", "blue", "green"}[level], row % 4, y, "low",
		}
		if y > 1 {
			cells[10] = "high"
		}
		if shard == 2 && random.IntN(20) == 0 {
			cells[10] = "rare"
		}
		if level == 0 && row%5 == 0 {
			cells[7] = "Red"
		}
		if row%50 == 7 {
			cells[6] = ""
		}
		if row%90 == 3 {
			cells[9], cells[10] = "NA", ""
		}
		fmt.Fprintf(&texts[shard], strings.Repeat("%v,", len(cells)-1)+"%v\n", cells...)
	}
	messy := messyTable{whole: header}
	for i := range texts {
		messy.shards = append(messy.shards, header+texts[i].String())
		messy.whole += texts[i].String()
	}
	return messy
}

func filesOf(t *testing.T, texts ...string) *shard.Files {
	files := &shard.Files{}
	for _, text := range texts {
		path := filepath.Join(t.TempDir(), "shard.csv")
		testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
		files.Paths = append(files.Paths, path)
	}
	return files
}

// onPlan runs a computation as a cluster would: round by round, through the files of the plan and of its parts.
func onPlan[R any](t *testing.T, texts []string, budget run.Budget, compute func(shard.Source) (R, error)) R {
	t.Helper()
	plan := shard.NewPlan(make([]string, len(texts)), nil)
	folder := t.TempDir()
	for {
		result, err := compute(plan)
		if !errors.Is(err, shard.ErrPending) {
			testkit.Must(t, err)
			return result
		}
		var saved bytes.Buffer
		testkit.Must(t, plan.Save(&saved))
		plan, err = shard.LoadPlan(&saved)
		testkit.Must(t, err)
		var paths []string
		for i, text := range slices.Backward(texts) {
			part, err := plan.Map(t.Context(), i, strings.NewReader(text), table.Reader{Budget: budget})
			testkit.Must(t, err)
			path := filepath.Join(folder, strconv.Itoa(i))
			testkit.Must(t, archive.WriteFile(path, part.Save))
			paths = append(paths, path)
		}
		all, err := plan.Merge(paths...)
		testkit.Must(t, err)
		testkit.Must(t, plan.Advance(all))
	}
}

func saved(t *testing.T, m *mercer.Model) []byte {
	var file bytes.Buffer
	testkit.Must(t, m.Save(&file))
	return file.Bytes()
}

// decisions describes all that the census settles.
func decisions(s mercer.Summary) string {
	counted := map[run.WarningKind]int{}
	for _, w := range s.Warnings {
		counted[w.Kind] += w.Count
	}
	heldOut := 0
	if s.Holdout != nil {
		heldOut = s.Holdout.Rows
	}
	return fmt.Sprintf("%s of %v on %v without %v and %v, from %d rows and %d held out, baseline %.9g; %v", s.Task,
		s.Classes, s.Columns, s.SetAside, s.Redundant, s.Rows, heldOut, s.Baseline, counted)
}

func expectSameModel(t *testing.T, got, want *mercer.Model, rows *table.Table, tolerance float64) {
	t.Helper()
	own := got.Summary()
	other := want.Summary()
	if decisions(own) != decisions(other) {
		t.Fatalf("got  %s\nwant %s", decisions(own), decisions(other))
	}
	numbers := func(m *mercer.Model) *mat.Dense {
		predictions, err := m.Predict(t.Context(), rows)
		testkit.Must(t, err)
		var all []float64
		for i := range predictions.Len() {
			p := predictions.At(i)
			if len(p.Probabilities) == 0 {
				all = append(all, p.Value, p.Upper)
			}
			all = append(all, p.Probabilities...)
		}
		if held := m.Summary().Holdout; held != nil {
			all = append(all, float64(held.Value), float64(held.Upper))
		}
		return testkit.Column(all...)
	}
	testkit.Close(t, "predictions", numbers(got), numbers(want), tolerance)
	for i, c := range other.Coefficients {
		ratio := float64(own.Coefficients[i].StdError / c.StdError)
		if own.Coefficients[i].Name != c.Name || !math.IsNaN(float64(c.StdError)) && !(math.Abs(ratio-1) < 1e-5) {
			t.Errorf("got %+v, want %+v", own.Coefficients[i], c)
		}
	}
}

// These are the settings of the kernel fits.
var gamma, lambda, centers = 0.1, 1.0, 40

// sourceCases are the fits that every source must agree on. A tolerance is that of the solver.
var sourceCases = map[string]struct {
	mercer.Settings
	tolerance float64
	// tight says that the fit can do with a budget too small to hold its rows, and is the same under it.
	tight bool
}{
	"ols":        {mercer.Settings{Method: mercer.OLS, Weights: "w"}, 1e-7, true},
	"robust ols": {mercer.Settings{Method: mercer.OLS, Holdout: new(0.2)}, 1e-7, true},
	"polynomial": {mercer.Settings{Method: mercer.OLS, Degree: 2, Interactions: true, Certify: true}, 1e-6, true},
	"ridge":      {mercer.Settings{Method: mercer.Ridge, Weights: "w", Group: "user", Holdout: new(0.2)}, 1e-7, true},
	"raw ridge":  {mercer.Settings{Method: mercer.Ridge, Scale: mercer.Unscaled, Lambda: new(0.01)}, 1e-6, true},
	"ridge ball": {mercer.Settings{Method: mercer.Ridge, Radius: new(0.5), Degree: 2, NoIntercept: true}, 1e-6, true},
	"subset":     {mercer.Settings{Method: mercer.Subset, Time: "day", Holdout: new(0.1)}, 1e-7, true},
	"logistic":   {mercer.Settings{Method: mercer.Logistic, Target: "class", Weights: "w"}, 1e-6, true},
	"balanced":   {mercer.Settings{Method: mercer.Logistic, Lambda: new(2.0), Balanced: true, Weights: "w"}, 1e-4, true},
	"tuned":      {mercer.Settings{Method: mercer.Logistic, Tune: []string{"lambda"}, Holdout: new(0.1)}, 1e-4, false},
	"kernel": {
		mercer.Settings{Method: mercer.Logistic, Gamma: &gamma, Lambda: &lambda, Centers: &centers}, 1e-4, true,
	},
	"nystrom":   {mercer.Settings{Method: mercer.KRR, Gamma: &gamma, Lambda: new(0.5), Centers: &centers}, 0.05, true},
	"krr ball":  {mercer.Settings{Method: mercer.KRR, Gamma: &gamma, Radius: new(3.0), Centers: &centers}, 1e-5, true},
	"tuned krr": {mercer.Settings{Method: mercer.KRR, Centers: &centers, Weights: "w"}, 0.05, false},
	"auto":      {mercer.Settings{Gamma: &gamma, Lambda: &lambda, Centers: &centers}, 0.05, true},
	"knn":       {mercer.Settings{Method: mercer.KNN, Neighbors: new(5), Holdout: new(0.1)}, 1e-9, false},
}

func withRoles(s mercer.Settings) mercer.Settings {
	if s.Method == mercer.Logistic {
		s.Target = "class"
	}
	s.Target = cmp.Or(s.Target, "y")
	s.Drop = []string{"y", "class"}
	if s.Method != "" {
		s.Drop = append(s.Drop, "id", "user", "day")
	}
	return s
}

// The same messy tables go through memory, through files that stream, and through a plan, at one thread and at two.
func TestEverySourceGivesTheSameModel(t *testing.T) {
	const rows, tightMemory = 6000, 1 << 20
	seed := uint64(0)
	for _, name := range slices.Sorted(maps.Keys(sourceCases)) {
		c := sourceCases[name]
		seed++
		if testing.Short() && seed%4 != 0 {
			continue
		}
		messy := newMessyTable(seed, rows)
		t.Run(name, func(t *testing.T) {
			s := withRoles(c.Settings)
			whole := read(t, s.Reader(table.Reader{}), messy.whole)
			want := fit(t, s, messy.whole)
			onFiles := func(s mercer.Settings) *mercer.Model {
				m, err := s.FitFrom(t.Context(), filesOf(t, messy.shards...))
				testkit.Must(t, err)
				return m
			}
			for path, fitOn := range map[string]func(mercer.Settings) *mercer.Model{
				"memory": func(s mercer.Settings) *mercer.Model { return fit(t, s, messy.whole) },
				"files": func(s mercer.Settings) *mercer.Model {
					if c.tight {
						s.Budget.Memory = tightMemory
					}
					return onFiles(s)
				},
				"plan": func(s mercer.Settings) *mercer.Model {
					return onPlan(t, messy.shards, s.Budget, func(source shard.Source) (*mercer.Model, error) {
						return s.FitFrom(t.Context(), source)
					})
				},
			} {
				t.Run(path, func(t *testing.T) {
					s.Budget.Threads = 2
					two := fitOn(s)
					expectSameModel(t, two, want, whole, c.tolerance)
					if path != "plan" { // whose passes are those of files, at several times the cost
						s.Budget.Threads = 1
						expectSameModel(t, fitOn(s), two, whole, 0)
					}
				})
			}
		})
	}
}

func TestTheAutomaticFitIsTheSameOnEverySource(t *testing.T) {
	if testing.Short() {
		t.Skip("it searches once for every round of the plan")
	}
	for _, s := range []mercer.Settings{{Holdout: new(0.2), Weights: "w"}, {Target: "class", Group: "user"}} {
		s = withRoles(s)
		messy := newMessyTable(1, 400)
		whole := read(t, table.Reader{}, messy.whole)
		want := fit(t, s, messy.whole)
		got := onPlan(t, messy.shards, s.Budget, func(source shard.Source) (*mercer.Model, error) {
			return s.FitFrom(t.Context(), source)
		})
		// The solver stops at 1e-4, and the encodings differ by the rounding of their merges.
		expectSameModel(t, got, want, whole, 1e-3)
	}
}

func TestTheAutomaticFitStreamsAndStillCovers(t *testing.T) {
	if testing.Short() {
		t.Skip("a simulation")
	}
	messy := newMessyTable(1, 36_000)
	s := withRoles(mercer.Settings{Budget: run.Budget{Memory: 16 << 20}})
	m, err := s.FitFrom(t.Context(), filesOf(t, messy.shards...))
	testkit.Must(t, err)
	e, err := m.Evaluate(t.Context(), read(t, table.Reader{}, messy.whole))
	testkit.Must(t, err)
	testkit.Near(t, "RMSE", float64(e.Value), 1.02, 0.03)
	testkit.Near(t, "coverage", float64(e.Metrics[len(e.Metrics)-1].Value), 0.95, 0.02)
	if s := m.Summary(); s.Holdout.Rows != e.Rows/10 || s.Rows+s.Holdout.Rows != e.Rows {
		t.Errorf("it fitted %d rows and held out %d, of %d", s.Rows, s.Holdout.Rows, e.Rows)
	}
}

func TestReductionsAreTheSameOnEverySource(t *testing.T) {
	messy := newMessyTable(1, 6000)
	whole := read(t, table.Reader{}, messy.whole)
	for _, r := range []mercer.Reduction{{Components: 4, Whiten: true}, {Method: mercer.JL, Components: 3}} {
		_, want, err := r.FitApply(t.Context(), whole)
		testkit.Must(t, err)
		reducer := onPlan(t, messy.shards, r.Budget, func(source shard.Source) (*mercer.Reducer, error) {
			return r.FitFrom(t.Context(), source)
		})
		got, _, err := reducer.Apply(t.Context(), whole)
		testkit.Must(t, err)
		testkit.Close(t, "reduced rows", got, want, 1e-7)
	}
}

func TestAGroupNeverHasTwoKeys(t *testing.T) {
	numbered := lines("user,x,y", 200, func(i int) []any { return []any{i % 20, i, i % 7} })
	s := mercer.Settings{Method: mercer.OLS, Target: "y", Group: "user", Holdout: new(0.2)}
	_, err := s.FitFrom(t.Context(), filesOf(t, numbered, "user,x,y\nguest,1,1\n7,2,2\nstaff,3,3\n"))
	testkit.Fails[*run.DataError](t, err, `column "user": it holds numbers or dates in some shards and text in others`)
}

func TestSpellingsInOtherShardsChangeNothing(t *testing.T) {
	const header = "x,kind,y\n"
	first := "1,Red,no\n2,Red,Yes\n"
	second := lines("3,red,Yes", 100, func(i int) []any {
		return []any{i % 13, []string{"red", "blue"}[i%2], []string{"Yes", "No"}[i*i%7%2]}
	})
	s := mercer.Settings{Method: mercer.Logistic, Target: "y", Holdout: new(0.3)}
	want := fit(t, s, header+first+second)
	got, err := s.FitFrom(t.Context(), filesOf(t, header+first, header+second))
	testkit.Must(t, err)
	expectSameModel(t, got, want, read(t, table.Reader{}, header+first+second), 1e-9)
	warnings := got.Summary().Warnings
	if !warnings.Has(run.JoinedSpellings) || !slices.Equal(warnings, want.Summary().Warnings) {
		t.Errorf("the warnings are %v, and not %v", warnings, want.Summary().Warnings)
	}
}

// The means of a huge table come from a sample, which must not fall in step with its rows.
func TestAHugeTableFillsAPeriodicColumnWithItsMean(t *testing.T) {
	const period, rows, cols = 64, 1 << 16, 70
	random := rand.New(rand.NewPCG(1, 1))
	values := mat.NewDense(rows, cols, nil)
	values.Apply(func(int, int, float64) float64 { return random.Float64() }, values)
	for i := range rows {
		values.Set(i, 1, float64(i%period))
		values.Set(i, 0, values.At(i, 1)+values.At(i, 0))
	}
	huge, err := table.FromMatrix(values)
	testkit.Must(t, err)
	names := huge.Names()
	m, err := mercer.Settings{Method: mercer.OLS, Target: names[0]}.Fit(t.Context(), huge)
	testkit.Must(t, err)
	row := map[string]any{names[1]: nil}
	for _, name := range names[2:] {
		row[name] = 0.5
	}
	var p mercer.Prediction
	testkit.Must(t, m.PredictRow(&p, row))
	testkit.Near(t, "prediction", p.Value, period/2, 2)
}

func TestSmallJobsRunInASmallBudget(t *testing.T) {
	text := lines("x,kind,y", 1200, func(i int) []any {
		return []any{i % 100, fmt.Sprint("k", i%97), []string{"low", "high"}[i%100/50]}
	})
	s := mercer.Settings{Method: mercer.Logistic, Target: "y", Gamma: new(0.01), Budget: run.Budget{Memory: 8 << 20}}
	m := fit(t, s, text)
	e, err := m.WithBudget(run.Budget{Memory: 500_000}).Evaluate(t.Context(), read(t, table.Reader{}, text))
	testkit.Must(t, err)
	testkit.Near(t, "accuracy", float64(e.Value), 1, 0.1)
}

func TestPassesFindFaults(t *testing.T) {
	const header = "x,y\n"
	rows := strings.Repeat("0,0\n0,1\n1,1\n", 5000)
	s := mercer.Settings{Method: mercer.Logistic, Target: "y", Budget: run.Budget{Memory: 300_000}}
	files := filesOf(t, header+rows)
	_, err := s.FitFrom(t.Context(), files)
	testkit.Fails[*linear.SeparationError](t, err, `"x"`)

	s.Method = mercer.SVM
	_, err = s.FitFrom(t.Context(), files)
	testkit.Fails[*run.MemoryError](t, err, "svm, which holds all its rows")

	s.Method = mercer.OLS
	_, err = s.FitFrom(t.Context(), filesOf(t, header+rows, header+rows+"inf,1\n"))
	testkit.Fails[*run.DataError](t, err, `line 15002, column "x": the value is infinite`)

	testkit.Must(t, os.WriteFile(files.Paths[0], []byte(header+rows+rows), 0o600))
	_, err = s.FitFrom(t.Context(), files)
	testkit.Fails[*run.DataError](t, err, "has changed")
}
