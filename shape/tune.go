package shape

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/tune"
)

// A tuner chooses from GridSize bounds, each GridStep times the last, from 2⁻¹²⁸ up.
const (
	GridSize = 512
	GridStep = math.Sqrt2
)

// LipschitzTuner fits [Lipschitz] at the L with the least cross-validated error. It ignores Lipschitz's L.
type LipschitzTuner struct {
	Lipschitz Lipschitz
	// Groups, if set, holds a whole number for each row. Rows with the same one stay on one side of every split. With
	// InTime they are periods, and later ones are predicted from earlier ones.
	Groups []float64
	InTime bool
	Seed   uint64
}

// Fit tunes on the rows of x and y, and fits them all.
func (t LipschitzTuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	const sampleSize = 1000 // a fit to several columns takes time as the square of its points, or more
	deal := tune.Deal{Groups: t.Groups, Forward: t.InTime, Seed: t.Seed}
	return tuner{t.Lipschitz, deal, sampleSize}.fit(parallel.New(ctx, t.Lipschitz.Budget), x, y, t.Lipschitz.Weights)
}

// ConvexTuner does the same for [Convex].
type ConvexTuner struct {
	Convex Convex
	Groups []float64
	InTime bool
	Seed   uint64
}

// Fit tunes on the rows of x and y, and fits them all.
func (t ConvexTuner) Fit(ctx context.Context, x, y mat.Matrix) (*Model, error) {
	const sampleSize = 300 // a fit to several columns takes time as the cube of its points
	deal := tune.Deal{Groups: t.Groups, Forward: t.InTime, Seed: t.Seed}
	return tuner{t.Convex, deal, sampleSize}.fit(parallel.New(ctx, t.Convex.Budget), x, y, t.Convex.Weights)
}

// limitAt returns the bound at a place on the grid.
func limitAt(place int) float64 { return math.Exp2(float64(place-GridSize/2) / 2) }

// A tuner chooses the bound of a family.
type tuner struct {
	family     family
	deal       tune.Deal // of all the rows, without its sizes
	sampleSize int       // on which it chooses, with several columns
}

// fit fits at the best bound.
func (t tuner) fit(team parallel.Team, x, y mat.Matrix, weights []float64) (*Model, error) {
	const lineSampleSize = 25_000 // one column takes near-linear time
	p, err := newPoints(team, x, y, weights)
	if err != nil {
		return nil, err
	}
	if rows, _ := x.Dims(); t.deal.Groups != nil && len(t.deal.Groups) != rows {
		return nil, check.Data("x has %d rows but there are %d groups", rows, len(t.deal.Groups))
	}
	if p.x.Cols == 1 {
		t.sampleSize = lineSampleSize
	}
	if len(p.y) == 1 { // which leaves none to hold out
		return p.fit(t.family, limitAt(p.start()))
	}
	if err := p.reserve(t.family.bytes(p.x.Rows, p.x.Cols)); err != nil { // now, and not after the search
		return nil, err
	}
	var v validation
	if t.deal.Groups == nil {
		v = t.onPoints(p)
	} else {
		v = t.onUnits(p, dense.From(x), dense.From(y), weights)
	}
	best, trials, err := v.search(p.start())
	if err != nil {
		return nil, err
	}
	m, err := p.fit(t.family, limitAt(best))
	if err != nil {
		return nil, err
	}
	m.saved.Trials = trials
	return m, nil
}

// start returns the place on the grid of the slope that spans y across x.
func (p points) start() int {
	columns := p.x.Transposed()
	variance := 0.0
	for j := range columns.Rows {
		variance += stat.PopVariance(columns.Row(j), nil)
	}
	squaredSlope := cmp.Or(stat.PopVariance(p.y, nil), 1) / cmp.Or(variance, 1)
	return GridSize/2 + int(min(max(math.Log2(squaredSlope), -GridSize/2), GridSize/2-1))
}
