package mercer_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/table"
)

// telltaleUsers returns a table with so many rows for each user. Its six features tell the users apart, and y is mostly
// the user's own: a number, or one of some classes. Column w holds weights in the given unit.
func telltaleUsers(t *testing.T, seed uint64, sizes []int, classes int, unit float64) *table.Table {
	const features = 6
	random := rand.New(rand.NewPCG(seed, 0))
	var cells []float64
	for user, size := range sizes {
		traits := testkit.Normal(random.Uint64(), 1, features+1).RawRowView(0)
		for range size {
			for _, trait := range traits[:features] {
				cells = append(cells, trait+0.1*random.NormFloat64())
			}
			y := 0.6*traits[0] + traits[features] + 0.3*random.NormFloat64()
			if classes > 0 {
				y = min(max(math.Floor(y+float64(classes)/2), 0), float64(classes-1))
			}
			cells = append(cells, float64(user), unit*(0.5+random.Float64()), y)
		}
	}
	var columns []table.Column
	for _, name := range []string{"a", "b", "c", "d", "e", "f", "user", "w", "y"} {
		columns = append(columns, table.Column{Name: name, Kind: table.Number})
	}
	if classes > 0 {
		columns[features+2].Kind, columns[features+2].Levels = table.Category, []string{"p", "q", "r", "s"}[:classes]
	}
	data, err := table.Reader{}.FromColumns("users", columns, mat.NewDense(len(cells)/len(columns), len(columns), cells))
	testkit.Must(t, err)
	return data
}

type tunedFit struct {
	settings mercer.Settings
	classes  int
}

func (f tunedFit) String() string {
	return fmt.Sprint(f.settings.Method, " with ", f.classes, " classes")
}

var tunedFits = []tunedFit{
	{mercer.Settings{Method: mercer.Ridge}, 0},
	{mercer.Settings{Method: mercer.KRR, Centers: new(30)}, 0},
	{mercer.Settings{Method: mercer.KNN}, 0},
	{mercer.Settings{Method: mercer.KNN}, 2},
	{mercer.Settings{Method: mercer.Logistic, Tune: []string{"lambda"}}, 3},
	{mercer.Settings{Method: mercer.Logistic, Kernel: kernel.Gaussian{}, Centers: new(30)}, 2},
	{mercer.Settings{Method: mercer.SVM, Probabilities: true}, 2},
	{mercer.Settings{Method: mercer.SVM, Probabilities: true, Balanced: true, Gamma: new(0.1)}, 3},
}

// tunedOutputs returns the probabilities for each row, or else the value.
func tunedOutputs(t *testing.T, s mercer.Settings, train, fresh *table.Table) (outputs *mat.Dense) {
	t.Helper()
	s.Target, s.Columns = "y", []string{"a", "b", "c", "d", "e", "f"}
	m, err := s.Fit(t.Context(), train)
	testkit.Must(t, err)
	predictions, err := m.Predict(t.Context(), fresh)
	testkit.Must(t, err)
	if predictions.At(0).Probabilities == nil {
		return testkit.Column(predictions.Values()...)
	}
	outputs = mat.NewDense(predictions.Len(), len(predictions.At(0).Probabilities), nil)
	for row := range predictions.Len() {
		outputs.SetRow(row, predictions.At(row).Probabilities)
	}
	return outputs
}

// The row "The same in scores and tuning" of the cases.
func TestTunedMethodsDoNotLearnUsersByHeart(t *testing.T) {
	train := telltaleUsers(t, 1, slices.Repeat([]int{40}, 100), 2, 1)
	fresh := telltaleUsers(t, 2, slices.Repeat([]int{1}, 2000), 2, 1)
	logLoss := func(s mercer.Settings) (mean float64) {
		s.Group = "user"
		probabilities := tunedOutputs(t, s, train, fresh)
		for row := range 2000 {
			mean -= math.Log(probabilities.At(row, int(fresh.Values().At(row, 8)))) / 2000
		}
		return mean
	}
	const chance = 0.03 // by which two good fits to a hundred users can differ
	plain := logLoss(mercer.Settings{Method: mercer.Logistic, Lambda: new(1e-6)})
	for _, s := range []mercer.Settings{
		{Method: mercer.KNN},
		{Method: mercer.Logistic, Kernel: kernel.Gaussian{}, Centers: new(40)},
		{Method: mercer.SVM, Probabilities: true, Gamma: new(0.05)},
	} {
		if loss := logLoss(s); loss > plain+chance || loss > math.Ln2 {
			t.Errorf("%s has a log loss of %.3f on new users, and logistic regression %.3f", s.Method, loss, plain)
		}
	}
}

func TestTunedFitsIgnoreTheUnitOfTheWeights(t *testing.T) {
	sizes := slices.Repeat([]int{4}, 25)
	for _, f := range tunedFits {
		if f.settings.Method == mercer.KNN {
			continue
		}
		for _, f.settings.Group = range []string{"", "user"} {
			f.settings.Weights = "w"
			usual := telltaleUsers(t, 1, sizes, f.classes, 1)
			want := tunedOutputs(t, f.settings, usual, usual)
			for _, unit := range []float64{7e6, 1e-6} {
				got := tunedOutputs(t, f.settings, telltaleUsers(t, 1, sizes, f.classes, unit), usual)
				testkit.Close(t, fmt.Sprint(f, " in units of ", unit), got, want, 2e-3) // the SVM's tolerance shows
			}
		}
	}
}

func TestTuningTakesAnyGroups(t *testing.T) {
	for _, sizes := range [][]int{{20, 20}, {5, 10, 25}, {38, 1, 1}, {30, 2, 2, 2, 2, 1, 1}, {2, 2, 2}} {
		for _, f := range tunedFits {
			data := telltaleUsers(t, 4, sizes, f.classes, 1)
			if y := mat.Col(nil, 8, data.Values()); slices.Min(y) == slices.Max(y) {
				t.Fatalf("%v has one class", sizes)
			}
			byGroup, inTime := f.settings, f.settings
			byGroup.Group, inTime.Time, inTime.Holdout = "user", "user", new(0.0)
			for _, s := range []mercer.Settings{byGroup, inTime} {
				t.Run(fmt.Sprint(sizes, f, s.Time), func(t *testing.T) {
					if sum := mat.Sum(tunedOutputs(t, s, data, data)); math.IsNaN(sum) || math.IsInf(sum, 0) {
						t.Errorf("the predictions sum to %v", sum)
					}
				})
			}
		}
	}
}

func TestLinearLogisticTunesOnWholeUsers(t *testing.T) {
	// Forty rows of a user are worth little more than one, so they want a penalty many times as large.
	lambda := func(each int) float64 {
		s := mercer.Settings{Target: "y", Drop: []string{"w"}, Group: "user", Method: mercer.Logistic}
		s.Tune = []string{"lambda"}
		m, err := s.Fit(t.Context(), telltaleUsers(t, 1, slices.Repeat([]int{each}, 100), 2, 1))
		testkit.Must(t, err)
		return *m.Summary().Lambda
	}
	few := lambda(2)
	if many := lambda(40); many < 5*few {
		t.Errorf("lambda is %v for 2 rows a user, and %v for 40", few, many)
	}
}
