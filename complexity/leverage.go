package complexity

import (
	"fmt"
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

func init() { pass.Register[*leveragePass]() }

// The error of least squares weights each row's noise by its leverage, and the residual by the rest. So the rows that
// matter most to the error say least about their noise.
const (
	heavyLeverage    = 0.3  // just under that of a row in a level of three
	notableLeverage  = 0.08 // and in a level of twelve; more rows show their noise to the usual tests
	timesTheAverage  = 3    // that either must be too, since in a small table every row has much
	goodPart         = 0.1  // of the total leverage; less is within what the bound has to spare
	decisiveLeverage = 0.9  // of some rows together, at which the others say next to nothing of a direction
)

// A leveragePass sums the products of the whitened rows and their residuals, over those above each of some leverages.
type leveragePass struct {
	Least []float64
	Terms int
	Scale float64 // the unit of the residuals
}

// Summarize returns a matrix for each leverage, and then a row with their counts.
func (p *leveragePass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*pass.Sum, error) {
	var products []dense.Mat
	for range p.Least {
		products = append(products, dense.New[float64](p.Terms+1, p.Terms+1))
	}
	counts := dense.New[float64](1, len(p.Least))
	one := dense.New[float64](1, p.Terms+1)
	for rows := range batches {
		for i := 0; i < rows.X.Rows && team.Err() == nil; i++ {
			leverage := dense.Dot(rows.X.Row(i), rows.X.Row(i))
			for k, least := range p.Least {
				if leverage > least {
					copy(one.Data, rows.X.Row(i))
					one.Data[p.Terms] = rows.Y.At(i, 0) / p.Scale
					dense.Mul(team, simd.Add, products[k], one, one, dense.TransA)
					counts.Data[k]++
				}
			}
		}
	}
	return pass.NewSum(append(products, counts)...), nil
}

// A sway is what some rows of high leverage do to a linear fit. It is zero unless they bear a good part of its error.
type sway struct {
	rows, leverage float64 // their number and its sum
	largest        float64 // eigenvalue of their block of the hat matrix
	squares        float64 // of their residuals
	move           float64 // the length by which they move the fitted values, unless they are decisive
}

func (s sway) decisive() bool { return s.largest > decisiveLeverage }

// freedom returns the degrees of freedom of the rows' residuals.
func (s sway) freedom() float64 { return math.Round(s.rows - s.leverage) }

// weigh sets the sway of the rows above each of the leverages.
func (e *examination) weigh(team parallel.Team, whitened batch.Source) error {
	if err := pass.CheckShape(whitened, 1); err != nil {
		return err
	}
	rows, terms, _ := whitened.Dims()
	usual := timesTheAverage * e.rank() / float64(rows)
	least := []float64{max(decisiveLeverage, usual), max(heavyLeverage, usual), max(notableLeverage, usual)}
	sums, err := pass.Run(team, whitened, &leveragePass{Least: least, Terms: terms, Scale: e.Scale})
	if err != nil {
		return err
	}
	counts := sums.Matrices[len(least)].Data
	for k, s := range []*sway{&e.lone, &e.heavy, &e.notable} {
		*s = newSway(team, sums.Matrices[k], counts[k], e.rank())
	}
	return team.Err()
}

// rank returns that of a linear fit, which is the sum of its leverages.
func (e *examination) rank() float64 { return e.total.count - float64(e.Noise.Freedom) }

func newSway(team parallel.Team, products dense.Mat, rows, rank float64) sway {
	terms := products.Rows - 1
	s := sway{rows: rows, squares: products.At(terms, terms)}
	for j := range terms {
		s.leverage += products.At(j, j)
	}
	if rows == 0 || s.leverage < goodPart*rank {
		return sway{}
	}
	spectrum := dense.Eigen(team, products.RowRange(0, terms).ColRange(0, terms).Clone())
	s.largest = floats.Max(spectrum.Values)
	if s.decisive() {
		return s
	}
	// To leave out rows U with residuals r changes the whitened coefficients by (I − UᵀU)⁻¹·Uᵀr.
	vectors := spectrum.Vectors(team, min(terms, int(rows)))
	for j := range vectors.Rows {
		along := dense.Dot(vectors.Row(j), products.Row(terms)[:terms])
		s.move = math.Hypot(s.move, along/(1-spectrum.Values[j]))
	}
	return s
}

// unseen returns the evidence that a few rows decide a part of the fit, and leave too little residual to judge by.
func (e *examination) unseen() string {
	const fewestFreedom = 3 // with fewer, noise of several times the usual variance often passes for the usual
	const few = "%.0f row(s) of high leverage, with a rare level or a far value, decide %.0f%% of the fit, " +
		"which follows them too closely to show their noise: give sigma, or leave them out"
	for _, s := range []sway{e.lone, e.heavy} {
		if s.decisive() && s.freedom() < max(fewestFreedom, math.Round(s.leverage)) {
			return fmt.Sprintf(few, s.rows, 100*s.leverage/e.rank())
		}
	}
	return ""
}

// decisiveNoise returns the noise of the rows that decide a part of the fit, if it seems larger than the rest.
func (e *examination) decisiveNoise() (noise Noise, seemsLarger bool) {
	// So few rows seldom prove anything. At this level, noise that passes makes under one bound in twenty false.
	const seems = 0.2
	s := e.notable
	if e.heavy.decisive() {
		s = e.heavy
	}
	freedom := s.freedom()
	if !s.decisive() || freedom < 1 {
		return noise, false
	}
	noise = Noise{Squares: s.squares * e.Scale * e.Scale, Freedom: int(freedom), Uneven: true}
	usual := e.Noise.Squares / float64(e.Noise.Freedom)
	return noise, distuv.ChiSquared{K: freedom}.Survival(noise.Squares/usual) < seems
}

// allowForHeavyRows makes a certificate hold whatever the noise of the heavy rows. The fit without them has an error of
// at most 1/(1 − largest) times the usual variance in each direction, and they move it by a known length.
func (e *examination) allowForHeavyRows(c *Certificate, class Class) {
	s := e.heavy
	if s.rows == 0 || s.decisive() {
		return
	}
	move := s.move * e.Scale / math.Sqrt(e.total.count)
	if _, isSparse := class.(Sparse); isSparse { // whose bound counts the noise twice
		move *= 2
	}
	length := math.Sqrt(c.Bound/(1-s.largest)) + move
	c.Bound = length * length
	c.TheoremBound = max(c.TheoremBound, run.Number(c.Bound))
	const anyNoise = "%.0f row(s) of high leverage may have any noise, since the bound allows for their pull on the fit"
	c.Assumptions = append(c.Assumptions, fmt.Sprintf(anyNoise, s.rows))
}
