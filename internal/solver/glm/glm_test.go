package glm_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/operator"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/dev/conformance"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/internal/solver/glm"
)

func init() { pass.RegisterType[*poisson]() }

// poisson is exp(η) − y·η: a loss that the solver knows nothing of.
type poisson struct {
	eta, y, weights []float64
}

func (*poisson) Predictors() int            { return 1 }
func (*poisson) ShiftInvariant() bool       { return false }
func (*poisson) Block(height int) glm.Block { return &poisson{eta: make([]float64, height)} }

func (p *poisson) Load(y, weights []float64) dense.Mat {
	p.y, p.weights = y, weights
	return dense.Shape(p.eta, 1, len(y))
}

func (p *poisson) Value() (loss float64) {
	for i, y := range p.y {
		loss += p.weights[i] * (math.Exp(p.eta[i]) - y*p.eta[i])
	}
	return loss
}

func (p *poisson) Slopes(dst []float64, _ int) {
	for i, y := range p.y {
		dst[i] = p.weights[i] * (math.Exp(p.eta[i]) - y)
	}
}

func (p *poisson) Curvatures(dst []float64, _, _ int) {
	for i := range p.y {
		dst[i] = p.weights[i] * math.Exp(p.eta[i])
	}
}

func (p *poisson) Margins() (worst, best float64) {
	for i, y := range p.y {
		margin := -p.eta[i]
		if y > 0 {
			margin = -math.Abs(p.eta[i])
		}
		worst, best = min(worst, margin), max(best, margin)
	}
	return worst, best
}

// oneHot is a sparse operator: each row holds the column of its only 1, or −1 if it is all zeros.
type oneHot struct {
	hot  []int
	cols int
}

func (m oneHot) Dims() (rows, cols int) { return len(m.hot), m.cols }

func (m oneHot) Every(step int) operator.Matrix {
	var rows []int
	for i := 0; i < len(m.hot); i += step {
		rows = append(rows, i)
	}
	return m.Gather(rows)
}

func (m oneHot) Gather(rows []int) operator.Matrix {
	some := oneHot{cols: m.cols}
	for _, row := range rows {
		some.hot = append(some.hot, m.hot[row])
	}
	return some
}

func (m oneHot) Window(_ int, constant float64, center []float64) operator.Window {
	return &oneHotWindow{matrix: m, constant: constant, center: center}
}

type oneHotWindow struct {
	matrix   oneHot
	constant float64
	center   []float64
	hot      []int
}

func (w *oneHotWindow) Move(first, rows int) { w.hot = w.matrix.hot[first:][:rows] }

// row returns row i of Z.
func (w *oneHotWindow) row(i int) []float64 {
	z := make([]float64, w.matrix.cols+1)
	z[w.hot[i]+1] = 1
	z[0] = w.constant
	dense.Axpy(z[1:], -1, w.center)
	return z
}

func (w *oneHotWindow) Times(out, v []float64) {
	for i := range out {
		out[i] = dense.Dot(w.row(i), v)
	}
}

func (w *oneHotWindow) AddTransposed(sum, u []float64) {
	for i, factor := range u {
		dense.Axpy(sum, factor, w.row(i))
	}
}

func (w *oneHotWindow) AddNormal(_ parallel.Team, sum dense.Mat, d []float64) {
	for i, factor := range d {
		z := w.row(i)
		for j, v := range z {
			dense.Axpy(sum.Row(j), factor*v, z)
		}
	}
}

func (w *oneHotWindow) AddNormalDiagonal(sum, d []float64) {
	for i, factor := range d {
		for j, v := range w.row(i) {
			sum[j] += factor * v * v
		}
	}
}

// counts returns Poisson counts for groups with those means, dense and sparse. The first group has no column.
func counts(n int, means []float64) (rows pass.Rows, sparse oneHot) {
	random := rand.New(rand.NewPCG(1, 2))
	sparse.cols = len(means) - 1
	rows.X = dense.New[float64](n, sparse.cols)
	rows.Y = dense.New[float64](n, 1)
	for i := range n {
		group := random.IntN(len(means))
		sparse.hot = append(sparse.hot, group-1)
		if group > 0 {
			rows.X.Set(i, group-1, 1)
		}
		if means[group] > 0 {
			rows.Y.Data[i] = distuv.Poisson{Lambda: means[group], Src: random}.Rand()
		}
	}
	return rows, sparse
}

// With a column for each group, the estimates are the logarithms of ratios of means, and their variances are sums of
// the inverses of the groups' totals.
func TestAnyLossOnAnyRowsReachesTheClosedForm(t *testing.T) {
	for _, n := range []int{300, 60_000} {
		rows, sparse := counts(n, []float64{2, 0.5, 9, 4})
		var sizes, totals [4]float64
		for i, hot := range sparse.hot {
			sizes[hot+1]++
			totals[hot+1] += rows.Y.Data[i]
		}
		for name, source := range map[string]glm.Rows{
			"dense":  glm.Dense(rows),
			"sparse": glm.Held{X: sparse, Y: rows.Y},
			"shards": glm.From(&conformance.Shards{Rows: rows.Batch()}),
		} {
			problem := glm.Problem{Rows: source, Loss: &poisson{}, Intercept: true}
			solution, err := glm.Solve(testkit.Team(t, 2), problem, dense.Mat{})
			testkit.Must(t, err)
			first := math.Log(totals[0] / sizes[0])
			testkit.Near(t, name+" intercept", solution.Coefficients.At(0, 0), first, 1e-9)
			for group := 1; group < len(sizes); group++ {
				want := math.Log(totals[group]/sizes[group]) - first
				testkit.Near(t, name+" estimate", solution.Coefficients.At(0, group), want, 1e-9)
				want = math.Sqrt(1/totals[0] + 1/totals[group])
				testkit.Near(t, name+" standard error", dense.Norm(solution.Root.Row(group)), want, 1e-5*want)
			}
		}
	}
}

func TestAGroupOfZerosHasNoEstimate(t *testing.T) {
	rows, _ := counts(200, []float64{2, 0, 3})
	problem := glm.Problem{Rows: glm.Dense(rows), Loss: &poisson{}, Intercept: true}
	solution, err := glm.Solve(testkit.Team(t, 1), problem, dense.Mat{})
	testkit.Must(t, err)
	if !solution.Unbounded || solution.Coefficients.At(0, 1) >= 0 {
		t.Errorf("got %+v", solution)
	}
}
