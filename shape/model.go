package shape

import (
	"context"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/run"
)

// A form is how a model extends its values at some points to all others.
type form string

const (
	polyline form = "polyline" // straight between the points, and on at the two slopes beyond them
	cones    form = "cones"    // midway between the least and the largest L-Lipschitz extension
	planes   form = "planes"   // the highest of the planes through each point with its slopes
)

// Model is a fitted shape. It is immutable and safe for concurrent use.
type Model struct {
	saved          saved
	points, slopes dense.Mat
	values         []float64
	rows           *rowwise.Map
	budget         run.Budget
}

type saved struct {
	Form    form        `json:"form"`
	Level   float64     `json:"level"`             // is added to the extension,
	Negated bool        `json:"negated,omitempty"` // or the extension is taken from it
	L       *float64    `json:"lipschitz,omitempty"`
	RSS     float64     `json:"rss"`
	Freedom int         `json:"freedom,omitempty"`
	Trend   *Trend      `json:"trend,omitempty"`
	Trials  []run.Trial `json:"trials,omitempty"`
	Solver  run.Report  `json:"solver"`
}

// with completes the model.
func (m *Model) with(points dense.Mat, values []float64, slopes dense.Mat) *Model {
	m.points, m.values, m.slopes = points, values, slopes
	var extension *rowwise.Map
	switch m.saved.Form {
	case polyline:
		const (
			height  = 1024 // rows in a task
			rowCost = 500  // of a binary search, in floating-point operations
		)
		extension = rowwise.New(1, 1, height, rowCost, func(int) rowwise.Block { return m.interpolate })
	case cones:
		const products = 20 // that take as long as a root and two comparisons
		extension = tile.RowMap(&tile.Formula{Pair: simd.Squared}, points, 1, products, m.envelopes)
	case planes:
		extension = m.planeHeights()
	}
	m.rows = extension.Then(1, func(out, in dense.Mat) {
		for i := range out.Rows {
			highest := slices.Max(in.Row(i))
			if m.saved.Negated {
				highest = -highest
			}
			out.Set(i, 0, m.saved.Level+highest)
		}
	})
	if m.saved.Trend != nil {
		m.rows = m.saved.Trend.carry(m.rows, points.Rows)
	}
	return m
}

// planeHeights returns the map from a row to the height of every plane there.
func (m *Model) planeHeights() *rowwise.Map {
	const mostHeights = 1 << 18 // in a block, which keeps a thread's scratch memory to a few megabytes
	origin := m.points.Row(0)
	offsets := slices.Clone(m.values)
	centred := make([]float64, m.points.Cols)
	for i := range offsets {
		simd.For[float64]().Shift(centred, 0, m.points.Row(i), 0, 1, origin)
		offsets[i] -= dense.Dot(centred, m.slopes.Row(i))
	}
	heights := rowwise.Affine(origin, m.slopes, offsets)
	rows := min(rowwise.Height(m.points.Cols), max(1, mostHeights/len(offsets)))
	return rowwise.New(heights.Features, heights.Outputs, rows, 2*float64(len(m.slopes.Data)), heights.Block)
}

func (m *Model) interpolate(out, x dense.Mat) {
	knots, last := m.points.Data, len(m.values)-1
	for i := range x.Rows {
		v := x.At(i, 0)
		switch at, found := slices.BinarySearch(knots, v); {
		case found:
			out.Set(i, 0, m.values[at])
		case at == 0:
			out.Set(i, 0, m.values[0]+m.slopes.Data[0]*(v-knots[0]))
		case at > last:
			out.Set(i, 0, m.values[last]+m.slopes.Data[1]*(v-knots[last]))
		default:
			share := (v - knots[at-1]) / (knots[at] - knots[at-1])
			out.Set(i, 0, m.values[at-1]+(m.values[at]-m.values[at-1])*share)
		}
	}
}

// envelopes reduces squared distances to the mean of McShane's and Whitney's extensions.
func (m *Model) envelopes(rows int) tile.Reduction[float64] {
	upper := slices.Repeat([]float64{math.Inf(1)}, rows)
	lower := slices.Repeat([]float64{math.Inf(-1)}, rows)
	add := func(t tile.Tile[float64]) {
		limit := *m.saved.L
		for i := range t.Rows {
			high, low := upper[t.Top+i], lower[t.Top+i]
			for j, squared := range t.Row(i) {
				v := m.values[t.Left+j]
				rise := limit * math.Sqrt(squared)
				if v+rise < high {
					high = v + rise
				}
				if v-rise > low {
					low = v - rise
				}
			}
			upper[t.Top+i], lower[t.Top+i] = high, low
		}
	}
	finish := func(out dense.Mat) {
		for i := range out.Rows {
			out.Set(i, 0, (upper[i]+lower[i])/2)
			upper[i], lower[i] = math.Inf(1), math.Inf(-1)
		}
	}
	return tile.Reduction[float64]{Add: add, Finish: finish}
}

// Dims returns the number of columns that the model takes, and the number that it gives, which is 1.
func (m *Model) Dims() (features, outputs int) { return m.points.Cols, 1 }

// Predict returns a prediction for each row of x.
func (m *Model) Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error) {
	return m.rows.Apply(ctx, m.budget, x)
}

// PredictRow writes the prediction for one row to dst. It allocates nothing.
func (m *Model) PredictRow(dst, x []float64) error { return m.rows.ApplyRow(dst, x) }

// WithBudget returns the same model, predicting within another budget.
func (m *Model) WithBudget(budget run.Budget) *Model {
	other := *m
	other.budget = budget
	return &other
}

// L returns the bound on the slope that was used, or +Inf if there was none.
func (m *Model) L() float64 {
	if m.saved.L == nil {
		return math.Inf(1)
	}
	return *m.saved.L
}

// Size returns at how many points the model holds its values.
func (m *Model) Size() int { return m.points.Rows }

// RSS returns the weighted residual sum of squares on the training rows.
func (m *Model) RSS() float64 { return m.saved.RSS }

// Freedom returns the degrees of freedom of a Lipschitz fit, or of a convex one to one column: in how many directions
// the fitted values follow a small change of y. It is 0 where it is not known.
func (m *Model) Freedom() int { return m.saved.Freedom }

// Trials returns the bounds that a tuner tried, rising, as "lipschitz". The error is the cross-validated mean square.
func (m *Model) Trials() []run.Trial { return tune.Clone(m.saved.Trials) }

// Report says how the model was solved. Only a convex fit to several columns has a residual: its relative duality gap.
func (m *Model) Report() run.Report { return m.saved.Solver }

const recordKind = "shape model"

// Save writes the model in a form that [Load] reads back to the same predictions, bit for bit.
func (m *Model) Save(w io.Writer) error {
	return archive.Write(w, recordKind, m.saved, m.points, archive.Vector(m.values), m.slopes)
}

// Load reads a model that [Model.Save] wrote.
func Load(r io.Reader) (*Model, error) {
	var points, values, slopes dense.Mat
	m := &Model{}
	if err := archive.Read(r, recordKind, &m.saved, &points, &values, &slopes); err != nil {
		return nil, err
	}
	var consistent bool
	switch m.saved.Form {
	case polyline:
		consistent = points.Cols == 1 && len(slopes.Data) == 2
	case cones:
		consistent = m.saved.L != nil
	case planes:
		consistent = slopes.Rows == points.Rows && slopes.Cols == points.Cols
	}
	consistent = consistent && (m.saved.Trend == nil || m.saved.Trend.suits(points.Cols))
	if err := archive.Expect(consistent && len(points.Data) > 0 && len(values.Data) == points.Rows); err != nil {
		return nil, err
	}
	return m.with(points, values.Data, slopes), nil
}
