package reduce

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/run"
)

// Entries is the law of a random projection's entries.
type Entries string

// The laws.
const (
	Gaussian   Entries = "gaussian"
	Rademacher Entries = "rademacher" // ±1
)

// Projection is the settings of a Johnson-Lindenstrauss projection. Give Components, or Epsilon and Delta for the
// dimension that [Entries.Dimension] gives for the training rows.
type Projection struct {
	Components     int
	Epsilon, Delta float64
	Entries        Entries // Gaussian by default
	Seed           uint64
	Budget         run.Budget
}

// Distortion is the range of the ratio of squared distances, after over before, on a sample of pairs of rows.
type Distortion struct {
	Pairs   int     `json:"pairs"`
	Least   float64 `json:"least"`
	Largest float64 `json:"largest"`
}

const maxDimension = 1 << 31

// Dimension returns how many components keep every squared distance among that many rows within a factor 1 ± ε,
// with probability at least 1 − δ. For Rademacher entries that is 8/ε²·log(rows·(rows − 1)/δ). For Gaussian ones
// the exact chi-square tails give fewer.
func (e Entries) Dimension(rows int, epsilon, delta float64) (int, error) {
	if err := cmp.Or(e.check(), check.Fraction("epsilon", epsilon), check.Fraction("delta", delta)); err != nil {
		return 0, err
	}
	n := float64(max(rows, 2))
	enough := math.Ceil(8 / (epsilon * epsilon) * (math.Log(n*(n-1)) - math.Log(delta)))
	if enough > maxDimension {
		return 0, check.Data("%d rows at epsilon %v would need about %.2g dimensions: raise epsilon", rows, epsilon, enough)
	}
	if e == Rademacher || delta < 1e-250 {
		return int(enough), nil
	}
	return 1 + sort.Search(int(enough)-1, func(i int) bool {
		half := float64(i+1) / 2
		return n*(n-1)/2*(mathext.GammaIncReg(half, half*(1-epsilon))+mathext.GammaIncRegComp(half, half*(1+epsilon))) <= delta
	}), nil
}

func (e Entries) check() error {
	if e != "" && e != Gaussian && e != Rademacher {
		return check.Refuse("entries", "gaussian or rademacher", e)
	}
	return nil
}

// Fit draws a projection for the rows of x, and measures its distortion on some pairs of them.
func (p Projection) Fit(ctx context.Context, x mat.Matrix) (*Model, error) {
	team := parallel.New(ctx, p.Budget)
	rows, err := check.Matrix(team, "x", x)
	if err := cmp.Or(p.Entries.check(), check.NonNegative("components", p.Components), err); err != nil {
		return nil, err
	}
	count := p.Components
	if count == 0 {
		if count, err = p.Entries.Dimension(rows.Rows, p.Epsilon, p.Delta); err != nil {
			return nil, err
		}
	} else if p.Epsilon != 0 || p.Delta != 0 {
		return nil, &run.SettingError{Name: "components", Problem: "takes the place of epsilon and delta: give one or the other"}
	}
	if count > rows.Cols {
		return nil, check.Data("the projection would have %d dimensions, more than the %d columns of the input, so there is nothing to reduce: raise epsilon, or give fewer components", count, rows.Cols)
	}
	if err := team.Reserve(16*float64(count)*float64(rows.Cols), "the projection", "give fewer components"); err != nil {
		return nil, err
	}
	m := &Model{budget: p.Budget, mean: archive.Vector(make([]float64, rows.Cols)), components: dense.New[float64](count, rows.Cols)}
	m.facts.Solver = run.Report{Solver: string(cmp.Or(p.Entries, Gaussian)) + " projection", Stop: run.Converged}
	team.Worth(500*float64(count*rows.Cols)).For(count, func(_, i int) {
		rng, row := rand.New(rand.NewPCG(p.Seed, uint64(i)+1)), m.components.Row(i)
		for j := range row {
			if p.Entries == Rademacher {
				row[j] = float64(2*rng.IntN(2) - 1)
			} else {
				row[j] = rng.NormFloat64()
			}
		}
		dense.Scale(row, 1/math.Sqrt(float64(count)))
	})
	if m.facts.Distortion, err = m.prepare().distortion(ctx, rows, p.Seed); err != nil {
		return nil, err
	}
	return m, nil
}

// distortion looks at every pair among up to 64 rows spread over x.
func (m *Model) distortion(ctx context.Context, x dense.Mat, seed uint64) (*Distortion, error) {
	step := parallel.Pieces(x.Rows, 64)
	before := x.Every(int(seed%uint64(step)), step).Clone()
	// About one of them, so that an offset common to all cannot round the differences away.
	simd.For[float64]().Shift(before.Data, before.Stride, before.Data, before.Stride, before.Rows, slices.Clone(before.Row(0)))
	after, err := m.Predict(ctx, dense.Gonum(before))
	if err != nil {
		return nil, err
	}
	var ratios []float64
	for i := range before.Rows {
		for j := range i {
			if distance := floats.Distance(before.Row(i), before.Row(j), 2); distance > 0 {
				ratio := floats.Distance(after.RawRowView(i), after.RawRowView(j), 2) / distance
				ratios = append(ratios, ratio*ratio)
			}
		}
	}
	if ratios == nil {
		return &Distortion{Least: 1, Largest: 1}, nil
	}
	return &Distortion{len(ratios), slices.Min(ratios), slices.Max(ratios)}, nil
}
