package neighbor_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/neighbor"
	"github.com/mercer-go/mercer/run"
)

func TestConformance(t *testing.T) {
	for _, classes := range []int{0, 3} {
		conformance.Run(t, conformance.Learner[*neighbor.Model]{
			Fit: func(ctx context.Context, x, y mat.Matrix, b run.Budget) (*neighbor.Model, error) {
				return neighbor.Tuner{KNN: neighbor.KNN{Classify: classes > 0, Budget: b}}.Fit(ctx, x, y)
			},
			Load: neighbor.Load, Classes: classes,
		})
	}
}

func chebyshev(x, y []float64) float64 { return floats.Distance(x, y, math.Inf(1)) }

func euclidean(x, y []float64) (sum float64) {
	for j, v := range x {
		sum += (v - y[j]) * (v - y[j])
	}
	return math.Sqrt(sum)
}

func manhattan(x, y []float64) float64 { return floats.Distance(x, y, 1) }

func cosine(x, y []float64) float64 { return 1 - floats.Dot(x, y)/floats.Norm(x, 2)/floats.Norm(y, 2) }

// bruteForce returns the k nearest points to each query.
func bruteForce(points, queries *mat.Dense, k int, distance neighbor.Func) [][]neighbor.Neighbor {
	all := make([][]neighbor.Neighbor, queries.RawMatrix().Rows)
	for q := range all {
		var nearest []neighbor.Neighbor
		for row := range points.RawMatrix().Rows {
			n := neighbor.Neighbor{Row: row, Distance: distance(queries.RawRowView(q), points.RawRowView(row))}
			if row < k || n.Distance < nearest[k-1].Distance {
				nearest = append(nearest, n)
				slices.SortStableFunc(nearest, func(a, b neighbor.Neighbor) int { return cmp.Compare(a.Distance, b.Distance) })
				nearest = nearest[:min(k, len(nearest))]
			}
		}
		all[q] = nearest
	}
	return all
}

// searchedRows is enough for a search to look for principal directions.
const searchedRows = 2300

// checkSearch searches the first rows of all for the others, with ample memory and with too little to sketch them
// all at once.
func checkSearch(t *testing.T, all *mat.Dense, metric neighbor.Metric, distance neighbor.Func) {
	const rows, k = searchedRows, 7
	end, cols := all.Dims()
	points := all.Slice(0, rows, 0, cols).(*mat.Dense)
	queries := all.Slice(rows, end, 0, cols).(*mat.Dense)
	want := bruteForce(points, queries, k, distance)
	same := func(a, b neighbor.Neighbor) bool {
		return a.Row == b.Row && math.Abs(a.Distance-b.Distance) <= 1e-13*max(1, b.Distance)
	}
	testkit.EachPath(t, func(t *testing.T) {
		for _, memory := range []int64{0, int64(17 * rows * cols)} {
			index, err := neighbor.NewIndex(t.Context(), points, metric, run.Budget{Memory: memory})
			testkit.Must(t, err)
			got, err := index.Search(t.Context(), queries, k)
			testkit.Must(t, err)
			for q := range want {
				if !slices.EqualFunc(got[q], want[q], same) {
					t.Fatalf("query %d in %d bytes: got %v, want %v", q, memory, got[q], want[q])
				}
			}
		}
	})
}

func TestSearchIsExact(t *testing.T) {
	for name, shape := range map[string]func(i, j int, v float64) float64{
		"smooth":       func(_, j int, v float64) float64 { return v * math.Pow(0.8, float64(j)) },
		"ties":         func(_, j int, v float64) float64 { return math.Round(v/float64(1+j)/2) + 5 },
		"far clusters": func(i, j int, v float64) float64 { return v/float64(1+j) + float64(i%3)*3e5 },
		"tiny":         func(_, _ int, v float64) float64 { return v * 1e-60 },
	} {
		if testing.Short() && name != "ties" {
			continue
		}
		for _, cols := range []int{3, 20, 90} {
			t.Run(fmt.Sprint(name, " ", cols), func(t *testing.T) {
				all := testkit.Normal(1, searchedRows+230, cols)
				all.Apply(shape, all)
				checkSearch(t, all, neighbor.Euclidean, euclidean)
				checkSearch(t, all, neighbor.Manhattan, manhattan)
				if name == "smooth" {
					checkSearch(t, all, neighbor.Cosine, cosine)
					checkSearch(t, all, neighbor.Func(chebyshev), chebyshev)
				}
			})
		}
	}
}

func TestDistancesDoNotCancel(t *testing.T) {
	index, err := neighbor.NewIndex(t.Context(), testkit.Column(3e9, 3e9+3, 3e9+7), nil, run.Budget{})
	testkit.Must(t, err)
	if got, err := index.Search(t.Context(), testkit.Column(3e9+2), 3); fmt.Sprint(got) != "[[{1 1} {0 2} {2 5}]]" {
		t.Error(got, err)
	}
}

func TestATiedVoteGoesToTheNearer(t *testing.T) {
	for _, labels := range [][]float64{{0, 1}, {1, 0}} {
		m, err := neighbor.KNN{K: 2, Classify: true}.Fit(t.Context(), testkit.Column(1, 4), testkit.Column(labels...))
		testkit.Must(t, err)
		got, err := m.Votes().Predict(t.Context(), testkit.Column(2))
		testkit.Must(t, err)
		testkit.Close(t, "label and shares", got, mat.NewDense(1, 3, []float64{labels[0], 0.5, 0.5}), 0)
	}
}

func TestRenamingLabelsChangesNoPrediction(t *testing.T) {
	x, y := testkit.Classification(1, 300, 2, 5)
	queries := testkit.Normal(2, 1000, 2)
	names := []float64{3, 0, 4, 2, 1}
	rename := func(_, _ int, label float64) float64 { return names[int(label)] }
	for _, fit := range []func(context.Context, mat.Matrix, mat.Matrix) (*neighbor.Model, error){
		neighbor.KNN{K: 4, Classify: true}.Fit, neighbor.Tuner{KNN: neighbor.KNN{Classify: true}}.Fit,
	} {
		predict := func(y mat.Matrix) *mat.Dense {
			m, err := fit(t.Context(), x, y)
			testkit.Must(t, err)
			labels, err := m.Predict(t.Context(), queries)
			testkit.Must(t, err)
			return labels
		}
		var renamed, want mat.Dense
		renamed.Apply(rename, y)
		want.Apply(rename, predict(y))
		testkit.Close(t, "labels", predict(&renamed), &want, 0)
	}
}

func TestWideRowsOneAtATime(t *testing.T) {
	x, y := testkit.Regression(1, 2100, 80, 2)
	x.Apply(func(_, j int, v float64) float64 { return v * math.Pow(0.7, float64(j)) }, x)
	m, err := neighbor.KNN{K: 4}.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	few, err := m.Predict(t.Context(), x.Slice(0, 3, 0, 80)) // too few to build the filter
	testkit.Must(t, err)
	got := mat.NewDense(3, 2, nil)
	for i := range 3 {
		testkit.NoAllocations(t, func() { _ = m.PredictRow(got.RawRowView(i), x.RawRowView(i)) })
		testkit.Must(t, m.PredictRow(got.RawRowView(i), x.RawRowView(i)))
	}
	testkit.Close(t, "predictions", got, few, 0)
}

func TestTunerReportsTrueLeaveOneOutError(t *testing.T) {
	const n = 60
	x, y := testkit.Regression(1, n, 2, 1)
	m, err := neighbor.Tuner{}.Fit(t.Context(), x, y)
	testkit.Must(t, err)
	sum := 0.0
	for i := range n {
		others := mat.DenseCopyOf(x)
		others.Set(i, 0, 1e9)
		without, err := neighbor.KNN{K: m.K()}.Fit(t.Context(), others, y)
		testkit.Must(t, err)
		var got [1]float64
		testkit.Must(t, without.PredictRow(got[:], x.RawRowView(i)))
		sum += (got[0] - y.At(i, 0)) * (got[0] - y.At(i, 0)) / n
	}
	testkit.Near(t, "the least error", tune.Best(m.Trials()).Error, sum, 1e-13)
}

func ExampleIndex() {
	ctx := context.Background()
	index, err := neighbor.NewIndex(ctx, mat.NewDense(3, 2, []float64{0, 0, 3, 4, 9, 9}), neighbor.Euclidean, run.Budget{})
	if err != nil {
		panic(err)
	}
	fmt.Println(index.Search(ctx, mat.NewDense(1, 2, []float64{0, 4}), 2))
	// Output: [[{1 3} {0 4}]] <nil>
}
