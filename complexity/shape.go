package complexity

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/lipschitz"
)

// Lipschitz is the class of L-Lipschitz functions on the rows of X, or of those that are also convex, or also concave.
type Lipschitz struct {
	X      mat.Matrix
	L      float64
	Convex bool
	// Step is the ratio of each bound to the last on the grid from which y chose L, if it did. That takes the place of
	// the settings' Choices, and costs less.
	Step float64
	// Freedom and RSS are those of the fit, as a model of package shape gives them. They make the bound sharper, and may
	// be left out.
	Freedom int
	RSS     float64
}

func (l Lipschitz) geometry(t parallel.Team) (geometry, error) {
	err := cmp.Or(
		check.NonNegative("lipschitz", l.L), check.NonNegative("freedom", l.Freedom), check.NonNegative("rss", l.RSS),
	)
	if err != nil {
		return geometry{}, err
	}
	if l.Step != 0 && !(l.Step > 1 && l.Step <= mostStep) {
		return geometry{}, check.Refuse("step", fmt.Sprint("above 1 and at most ", mostStep), l.Step)
	}
	x, err := check.Matrix(t, "x", l.X)
	if err != nil {
		return geometry{}, err
	}
	g, err := l.differences(t, x)
	if l.Freedom > 0 {
		g.fit = &ofFit{rows: x.Rows, freedom: l.Freedom, rss: l.RSS}
	}
	if l.Step > 0 {
		g.choices = l.choices(x)
	}
	return g, err
}

// mostStep is the coarsest grid on which the shares of choices add up to 1, to five digits.
const mostStep = 2

// choices shares the risk among the bounds of the grid, and returns the inverse of L's share. The shares follow
// Cauchy's law in the logarithm of the length, over σ, of a function with slope L.
func (l Lipschitz) choices(x dense.Mat) func(sigma float64) float64 {
	const (
		usualLength = 30 // as a clear signal has on a few hundred rows
		spread      = 1.4
	)
	scatter := 0.0
	for j := range x.Cols {
		scatter += float64(x.Rows) * stat.PopVariance(x.ColRange(j, j+1).Clone().Data, nil)
	}
	return func(sigma float64) float64 {
		if l.L*scatter == 0 || sigma == 0 { // every bound then gives the same fit, or none an error
			return 1
		}
		distance := math.Log(l.L*math.Sqrt(scatter)/sigma/usualLength) / spread
		return math.Pi * spread / math.Log(l.Step) * (1 + distance*distance)
	}
}

// Each excess here is ‖f‖² + 2·h(v − f) for some f, h being the support function of D. That is an upper bound for
// every f, and exact for the projection of v.
func (l Lipschitz) differences(t parallel.Team, x dense.Mat) (geometry, error) {
	if x.Cols > 1 { // differences of convex functions are among these too
		return l.inSpace(t, x)
	}
	sorted := x.Clone().Data
	slices.Sort(sorted)
	if l.Convex && l.L > 0 && sorted[0] < sorted[len(sorted)-1] {
		return l.convexOnLine(t, sorted), nil
	}
	return l.onLine(sorted), nil
}

func (l Lipschitz) assumption() string {
	return fmt.Sprintf("the true function has the fit's shape, with slope at most %.6g%s", l.L, orNearest)
}

func (l Lipschitz) inSpace(t parallel.Team, x dense.Mat) (geometry, error) {
	const (
		pairCost = 2000 // the fit looks at every pair of rows in each of many rounds
		rowBytes = 256  // of its forest of active constraints
	)
	distances, err := lipschitz.Distances(t, x)
	if err != nil {
		return geometry{}, err
	}
	excess := func(v []float64) float64 {
		nearest := lipschitz.Fit(t.Alone(), distances, v, nil, 2*l.L)
		return dense.Dot(nearest.F, nearest.F) + 2*nearest.Support
	}
	n := float64(x.Rows)
	return geometry{
		rows:      x.Rows,
		assumes:   l.assumption(),
		newExcess: stateless(excess),
		cost:      pairCost * n * n,
		scratch:   rowBytes * n,
		shared:    distances,
	}, nil
}

func (l Lipschitz) convexOnLine(t parallel.Team, sorted []float64) geometry {
	const (
		rowCost        = 2000  // a random number and a few scalar passes
		projectionCost = 5e7   // on the knots, whose number does not grow with the rows
		rowBytes       = 4 * 8 // two vectors, and as many that wait for the collector
	)
	h := newHinges(t, sorted, l.L)
	n := float64(len(sorted))
	return geometry{
		rows:      len(sorted),
		assumes:   l.assumption(),
		newExcess: stateless(h.excess),
		cost:      rowCost*n + projectionCost,
		scratch:   rowBytes * n,
		shared:    dense.Shape(h.x, len(h.x), 1),
	}
}

func (l Lipschitz) onLine(sorted []float64) geometry {
	const (
		rowCost  = 10000    // a search of the chain's splay tree
		rowBytes = 2*40 + 8 // two of its pieces, and the fit
	)
	newExcess := func() excessFunc {
		var chain lipschitz.Chain
		f := make([]float64, len(sorted))
		return func(v []float64) float64 {
			chain.Fit(f, sorted, v, nil, 2*l.L)
			floats.AddConst(stat.Mean(v, nil)-stat.Mean(f, nil), f) // h is finite only if v − f sums to 0
			support, sum := 0.0, 0.0
			for i := range len(v) - 1 {
				sum += v[i] - f[i]
				support += 2 * l.L * (sorted[i+1] - sorted[i]) * math.Abs(sum)
			}
			return dense.Dot(f, f) + 2*support
		}
	}
	n := float64(len(sorted))
	return geometry{
		rows:      len(sorted),
		assumes:   l.assumption(),
		newExcess: newExcess,
		cost:      rowCost * n,
		scratch:   rowBytes * n,
		shared:    dense.Shape(sorted, len(sorted), 1),
	}
}
