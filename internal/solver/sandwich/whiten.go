package sandwich

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/solver/glm"
)

// width returns the length of a whitened row, whose last number is its residual.
func (f Fit) width() int { return f.Root.Cols + 1 }

// height returns how many rows of the data make a block.
func (f Fit) height() int { return max(1, dense.Depth/f.Coefficients.Rows) }

// blockBytes returns about the scratch memory that a thread takes to whiten and tally a block.
func (f Fit) blockBytes() float64 {
	const matrices = 6
	return 8 * matrices * float64(max(dense.Depth, f.Coefficients.Rows)*f.width())
}

// rowCost returns the floating-point operations that a row of the data takes.
func (f Fit) rowCost() float64 {
	const overhead = 20 // of a whitened row, in columns
	return 2 * float64(f.Coefficients.Rows*f.width()*(f.width()+overhead))
}

// A whitener whitens blocks of rows. It is for one goroutine.
type whitener struct {
	Fit
	team  parallel.Team
	fill  func(dst, x dense.Mat)
	loss  glm.Block
	roots []banded // the rows of Root for each predictor

	terms, rows        dense.Mat
	slopes, curvatures dense.Mat // a row for each predictor, and for each pair of them
	y, weights         []float64 // the weights are over their mean
	// noise holds the block's sum of squared slopes, and its sum of curvatures. Their ratio is the pooled variance.
	noise [2]float64
}

func (f Fit) newWhitener(team parallel.Team, height int) *whitener {
	predictors, size := f.Coefficients.Rows, f.Coefficients.Cols
	w := &whitener{
		Fit: f, team: team, fill: f.Design.Value.Filler(), loss: f.Loss.Value.Block(height),
		terms:      dense.NewAligned[float64](height, size),
		rows:       dense.NewAligned[float64](height*predictors, f.width()),
		slopes:     dense.New[float64](predictors, height),
		curvatures: dense.New[float64](predictors*predictors, height),
		y:          make([]float64, height),
		weights:    make([]float64, height),
	}
	for r := range predictors {
		w.roots = append(w.roots, newBanded(f.Root.RowRange(r*size, (r+1)*size)))
	}
	return w
}

// whiten returns the whitened rows of a block, those of each row together.
func (w *whitener) whiten(block pass.Rows) dense.Mat {
	count, predictors := block.X.Rows, w.Coefficients.Rows
	terms := w.load(block)
	rows := w.rows.RowRange(0, count*predictors)
	for r, root := range w.roots {
		root.multiply(w.team, rows.Every(r, predictors), terms)
	}
	for i := range count {
		w.weigh(rows.RowRange(i*predictors, (i+1)*predictors), i)
	}
	return rows
}

// load returns the terms of a block, and differentiates the loss there.
func (w *whitener) load(block pass.Rows) dense.Mat {
	count := block.X.Rows
	terms := w.terms.RowRange(0, count)
	w.fill(terms.ColRange(1, terms.Cols), block.X)
	for i := range count {
		w.y[i] = block.Y.At(i, 0)
		w.weights[i] = block.Weight(i) / w.MeanWeight
		terms.Set(i, 0, 1)
		if w.weights[i] == 0 {
			clear(terms.Row(i))
		}
	}
	w.noise = [2]float64{}
	w.differentiate(terms)
	return terms
}

// differentiate takes the slopes and the curvatures of the loss.
func (w *whitener) differentiate(terms dense.Mat) {
	count, predictors := terms.Rows, w.Coefficients.Rows
	eta := w.loss.Load(w.y[:count], w.weights[:count])
	eta.Clear()
	for r := range predictors {
		simd.For[float64]().Dots(eta.Row(r), terms.Data, terms.Stride, w.Coefficients.Row(r))
	}
	w.loss.Value()
	for r := range predictors {
		slopes := w.slopes.Row(r)[:count]
		w.loss.Slopes(slopes, r)
		dense.Scale(slopes, math.Sqrt(w.MeanWeight)/w.Noise)
		w.noise[0] += dense.Dot(slopes, slopes)
		for q := range r + 1 {
			w.loss.Curvatures(w.curvatures.Row(r*predictors + q)[:count], r, q)
		}
	}
}

// weigh turns the products of row i with the roots into its whitened rows. If its curvatures are L·Lᵀ, the products are
// multiplied by Lᵀ, and the residuals are L⁻¹ times the slopes.
func (w *whitener) weigh(rows dense.Mat, i int) {
	// leastCurvature keeps the residual of a row that the model is wrongly sure of from swamping those of its cluster.
	const leastCurvature = 1e-12
	predictors, last := rows.Rows, rows.Cols-1
	if w.weights[i] == 0 {
		rows.Clear()
		return
	}
	factor := func(r, q int) *float64 { return &w.curvatures.Data[(r*predictors+q)*w.curvatures.Stride+i] }
	for r := range predictors {
		w.noise[1] += *factor(r, r)
	}
	toWeight := math.Sqrt(w.MeanWeight)
	for q := range predictors {
		pivot := math.Sqrt(max(*factor(q, q), leastCurvature*w.weights[i]))
		residual := w.slopes.At(q, i) / pivot
		row := rows.Row(q)
		dense.Scale(row[:last], toWeight*pivot)
		row[last] = residual
		for r := q + 1; r < predictors; r++ {
			*factor(r, q) /= pivot
			dense.Axpy(row[:last], toWeight**factor(r, q), rows.Row(r)[:last])
			w.slopes.Row(r)[i] -= *factor(r, q) * residual
			for k := q + 1; k <= r; k++ {
				*factor(r, k) -= *factor(r, q) * *factor(k, q)
			}
		}
	}
}

// A banded is a matrix in panels of columns, each without its first and last rows of zeros. That halves the work of a
// product with a triangle.
type banded []panel

type panel struct {
	dense.Mat
	row, col int // of its corner
}

func newBanded(m dense.Mat) (b banded) {
	const panelCols = 48 // a multiple of every path's tile
	for col := 0; col < m.Cols; col += panelCols {
		columns := m.ColRange(col, min(m.Cols, col+panelCols))
		first, end := 0, m.Rows
		for end > 1 && dense.SafeNorm(columns.Row(end-1)) == 0 {
			end--
		}
		for first < end-1 && dense.SafeNorm(columns.Row(first)) == 0 {
			first++
		}
		b = append(b, panel{columns.RowRange(first, end), first, col})
	}
	return b
}

// multiply sets the first columns of out to the first columns of a, times the matrix.
func (b banded) multiply(team parallel.Team, out, a dense.Mat) {
	for _, p := range b {
		dense.Mul(team, simd.Set, out.ColRange(p.col, p.col+p.Cols), a.ColRange(p.row, p.row+p.Rows), p.Mat, dense.Plain)
	}
}
