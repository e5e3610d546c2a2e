package krr

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// A Basis is the centres of a Nyström fit whose rows come in batches. Add each batch to a sum of cross products, add up
// the sums from different places, and Fit. It travels as JSON, is immutable, and is safe for concurrent use.
type Basis struct {
	saved   savedBasis
	kernel  kernel.Kernel
	formula *tile.Formula
}

type savedBasis struct {
	Kernel            string
	Lambda            float64
	Intercept         bool
	Centers, Whitener dense.Mat
	Levels            []float64 // taken from each target, which keeps its digits
}

// basisBytes is the memory of a fit by batches, over the squared number of centres.
const basisBytes = 56

// MostCenters returns how many centres a [Basis] can have within the budget.
func MostCenters(budget run.Budget) int { return int(math.Sqrt(float64(budget.Bytes()) / basisBytes)) }

// Candidates returns the rows, among so many, from which Fit would choose its centres.
func (r Ridge) Candidates(rows int) ([]int, error) {
	if err := r.reserveBasis(); err != nil {
		return nil, err
	}
	p := problem{settings: r}
	p.X.Rows = rows
	return p.sample(poolFactor*r.Centers, streamPool), nil
}

func (r Ridge) reserveBasis() error {
	m := float64(r.Centers)
	return r.Budget.Reserve(basisBytes*m*m, fmt.Sprintf("kernel ridge with %d centers", r.Centers), fmt.Sprintf("set centers to %d or fewer", MostCenters(r.Budget)))
}

// Basis chooses up to Centers of the rows of x, which are the candidates, with their targets y. It ignores Radius.
func (r Ridge) Basis(ctx context.Context, x, y mat.Matrix) (*Basis, error) {
	p, err := r.problem(ctx, x, y)
	if err != nil {
		return nil, err
	}
	text, err := kernel.Text(r.Kernel)
	if err := cmp.Or(err, check.Positive("centers", float64(r.Centers)), r.reserveBasis()); err != nil {
		return nil, err
	}
	factor := p.lowRank()
	factor.grow(min(r.Centers, p.X.Rows))
	levels, _ := p.Means(p.Y)
	b := &Basis{savedBasis{text, r.Lambda, p.Intercept, factor.X.Gather(factor.pivots), factor.whitener(), levels}, r.Kernel, p.formula}
	if len(factor.pivots) == 0 {
		return nil, cmp.Or(ctx.Err(), check.Data("the kernel is 0 on every candidate row"))
	}
	return b, ctx.Err()
}

// MarshalJSON writes the basis exactly.
func (b *Basis) MarshalJSON() ([]byte, error) { return json.Marshal(b.saved) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (b *Basis) UnmarshalJSON(text []byte) (err error) {
	s := &b.saved
	if err := json.Unmarshal(text, s); err != nil {
		return err
	}
	if b.kernel, err = kernel.Parse(s.Kernel); err == nil {
		b.formula, err = tile.Compile(b.kernel, s.Centers.Cols)
	}
	return cmp.Or(err, archive.Expect(s.Centers.Rows > 0 && s.Whitener.Rows == s.Centers.Rows && s.Whitener.Cols == s.Centers.Rows))
}

// Size returns the side of the square sum of cross products.
func (b *Basis) Size() int { return b.saved.Centers.Rows + 1 + len(b.saved.Levels) }

func (b *Basis) sum(products *mat.Dense) (dense.Mat, error) {
	sum, err := check.View("products", products)
	if err == nil && (sum.Rows != b.Size() || sum.Cols != b.Size()) {
		err = check.Data("the products must be %d×%[1]d", b.Size())
	}
	return sum, err
}

// Add adds the cross products of the rows' features, a constant and their targets to the lower triangle of products.
// Weights may be nil.
func (b *Basis) Add(ctx context.Context, products *mat.Dense, x, y mat.Matrix, weights []float64, budget run.Budget) error {
	team, m := parallel.New(ctx, budget), b.saved.Centers.Rows
	inputs, targets, errRows := check.Training(team, x, y, weights)
	sum, err := b.sum(products)
	if err := cmp.Or(errRows, err); err != nil {
		return err
	}
	if inputs.Cols != b.saved.Centers.Cols || targets.Cols != len(b.saved.Levels) {
		return check.Data("the rows have %d columns and %d targets, unlike the candidates", inputs.Cols, targets.Cols)
	}
	if err := b.formula.Admit(inputs); err != nil {
		return err
	}
	points, block := tile.Pack[float64](team, b.formula, b.saved.Centers), dense.NewAligned[float64](min(sketchBuckets, inputs.Rows), sum.Cols)
	for from := 0; from < inputs.Rows && team.Err() == nil; from += block.Rows {
		rows := block.RowRange(0, min(block.Rows, inputs.Rows-from))
		tile.Store(rows, tile.Cross(team, inputs.RowRange(from, from+rows.Rows), points))
		dense.SolveRows(team, b.saved.Whitener, rows.ColRange(0, m))
		for i := range rows.Rows {
			rows.Set(i, m, 1)
			if floats.SubTo(rows.Row(i)[m+1:], targets.Row(from+i), b.saved.Levels); weights != nil {
				dense.Scale(rows.Row(i), math.Sqrt(weights[from+i]))
			}
		}
		dense.Mul(team, simd.Add, sum, rows, rows, dense.TransA|dense.Lower)
	}
	return team.Err()
}

// Fit returns the exact Nyström solution, from the products of all the rows.
func (b *Basis) Fit(ctx context.Context, products *mat.Dense, budget run.Budget) (*Model, error) {
	sum, err := b.sum(products)
	if err != nil {
		return nil, err
	}
	m := b.saved.Centers.Rows
	p := &problem{settings: Ridge{Kernel: b.kernel, Budget: budget}, team: parallel.New(ctx, budget), formula: b.formula}
	s := &nystrom{problem: p, centers: b.saved.Centers, whitener: b.saved.Whitener, sketched: sum, unknowns: m, means: b.saved.Levels}
	if s.Intercept = b.saved.Intercept; s.Intercept {
		s.unknowns++
	}
	factor, _ := s.factor(b.saved.Lambda)
	beta := sum.Slice(m+1, sum.Rows, 0, s.unknowns).Clone()
	dense.SolveFactored(p.team, factor, beta)
	return p.model(s.solution(beta, run.Report{Solver: "Nyström, in one pass", Stop: run.Converged}), b.saved.Lambda)
}
