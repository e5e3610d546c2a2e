package glm

import (
	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/operator"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
)

// A query says what to sum over the rows, at some coefficients. Those apply to a constant and the centred features.
type query struct {
	// Loss is nil to ask for the weighted sum of the rows, which comes in place of the gradient.
	Loss      *pass.Tagged[Loss]
	Beta      dense.Mat
	Center    dense.Floats
	Intercept bool

	Gradient bool
	Hessian  shape
	// Margins takes Beta for a step, and asks for its margins alone.
	Margins bool
}

// sums is the answer to a query.
type sums struct {
	Loss              dense.Floats // one number, which may not be finite
	Gradient, Hessian dense.Mat
	Margins           dense.Floats // the worst and the best
}

func (q *query) newSums() *sums {
	s := &sums{Loss: make([]float64, 1), Margins: make([]float64, 2)}
	if q.Gradient || q.Loss == nil {
		s.Gradient = dense.New[float64](q.Beta.Rows, q.Beta.Cols)
	}
	if q.Hessian != none {
		s.Hessian = dense.NewAligned[float64](q.Hessian.dims(q.Beta))
	}
	return s
}

func (s *sums) clear() {
	clear(s.Loss)
	clear(s.Margins)
	s.Gradient.Clear()
	s.Hessian.Clear()
}

func (s *sums) add(more *sums) {
	s.Loss[0] += more.Loss[0]
	s.Margins[0] = min(s.Margins[0], more.Margins[0])
	s.Margins[1] = max(s.Margins[1], more.Margins[1])
	dense.Accumulate(s.Gradient, more.Gradient)
	dense.Accumulate(s.Hessian, more.Hessian)
}

func (s *sums) Merge(next batch.Summary) error {
	more := next.(*sums)
	if err := pass.Alike(s.sizes() == more.sizes() && len(s.Loss) == 1 && len(s.Margins) == 2); err != nil {
		return err
	}
	s.add(more)
	return nil
}

func (s *sums) sizes() [6]int {
	return [...]int{len(s.Loss), len(s.Margins), s.Gradient.Rows, s.Gradient.Cols, s.Hessian.Rows, s.Hessian.Cols}
}

const (
	// sharedHessian is the number of entries past which the threads share each product, because a Hessian for each
	// would be large.
	sharedHessian = 1 << 21
	// A pass is cut into at least so many chunks, for the threads, of at most so many blocks, for the order of sums.
	leastChunks, mostBlocks = 16, 32
	// rowOverhead is what the loss of a row costs, in floating-point operations.
	rowOverhead = 100
)

// partBytes returns the memory that a thread takes to answer the query: a fold keeps two parts for each.
func (q *query) partBytes() float64 {
	rows, cols := q.Hessian.dims(q.Beta)
	window := 2 * q.height() * (q.Beta.Cols + q.Beta.Rows)
	return 2 * 8 * (float64(rows)*float64(cols) + float64(len(q.Beta.Data)+window))
}

// height returns how many rows make a block.
func (q *query) height() int {
	if q.Hessian != none {
		return dense.Depth
	}
	return rowwise.Height(q.Beta.Cols)
}

// add adds the sums of some rows to total.
func (q *query) add(team parallel.Team, total *sums, rows Held) {
	n, _ := rows.dims()
	if n == 0 {
		return
	}
	height := min(q.height(), n)
	if total.Hessian.Rows*total.Hessian.Cols > sharedHessian {
		q.newWorker(team, rows, height, total).addRange(0, n)
		return
	}
	rowCost := q.Hessian.cost(q.Beta) + float64(8*len(q.Beta.Data)+rowOverhead)
	team, _ = team.Worth(float64(n) * rowCost).Sharing(q.partBytes())
	chunk := height * min(mostBlocks, parallel.Pieces(n, leastChunks*height))
	parallel.Fold(team, parallel.Pieces(n, chunk),
		func() *worker { return q.newWorker(team.Alone(), rows, height, q.newSums()) },
		func(_, i int, w *worker) {
			w.sums.clear()
			w.addRange(i*chunk, min(n, (i+1)*chunk))
		},
		func(_ int, w *worker) { total.add(w.sums) })
}

// A worker adds blocks of rows to its sums.
type worker struct {
	query  *query
	team   parallel.Team
	rows   Held
	window operator.Window
	block  Block
	sums   *sums

	y, weights, derivatives []float64
}

func (q *query) newWorker(team parallel.Team, rows Held, height int, into *sums) *worker {
	w := &worker{
		query: q, team: team, rows: rows, sums: into,
		window: rows.X.Window(height, indicator(q.Intercept), q.Center),

		y: make([]float64, height), weights: make([]float64, height), derivatives: make([]float64, height),
	}
	if q.Loss != nil {
		w.block = q.Loss.Value.Block(height)
	}
	return w
}

func (w *worker) addRange(first, end int) {
	for ; first < end && w.team.Err() == nil; first += len(w.y) {
		w.addBlock(first, min(len(w.y), end-first))
	}
}

func (w *worker) addBlock(first, count int) {
	q, s := w.query, w.sums
	y, weights, derivatives := w.y[:count], w.weights[:count], w.derivatives[:count]
	w.window.Move(first, count)
	w.rows.load(y, weights, first)
	if q.Loss == nil {
		w.window.AddTransposed(s.Gradient.Row(0), weights)
		return
	}
	eta := w.block.Load(y, weights)
	for r := range eta.Rows {
		w.window.Times(eta.Row(r), q.Beta.Row(r))
	}
	if q.Margins {
		worst, best := w.block.Margins()
		s.Margins[0], s.Margins[1] = min(s.Margins[0], worst), max(s.Margins[1], best)
		return
	}
	s.Loss[0] += w.block.Value()
	for r := range s.Gradient.Rows {
		w.block.Slopes(derivatives, r)
		w.window.AddTransposed(s.Gradient.Row(r), derivatives)
	}
	if q.Hessian != none {
		w.addHessian(derivatives)
	}
}

// addHessian adds Zᵀ·diag(curvatures)·Z to the lower triangle of each block that the shape keeps.
func (w *worker) addHessian(curvatures []float64) {
	hessian, size := w.sums.Hessian, w.query.Beta.Cols
	for r := range w.query.Beta.Rows {
		w.block.Curvatures(curvatures, r, r)
		switch w.query.Hessian {
		case diagonal:
			w.window.AddNormalDiagonal(hessian.Row(r), curvatures)
		case byPredictor:
			w.window.AddNormal(w.team, hessian.RowRange(r*size, (r+1)*size), curvatures)
		default:
			w.window.AddNormal(w.team, blockOf(hessian, size, r, r), curvatures)
			for q := range r {
				w.block.Curvatures(curvatures, r, q)
				w.window.AddNormal(w.team, blockOf(hessian, size, r, q), curvatures)
			}
		}
	}
}

// blockOf views the block of a whole Hessian for predictors r and q.
func blockOf(hessian dense.Mat, size, r, q int) dense.Mat {
	return hessian.Slice(r*size, (r+1)*size, q*size, (q+1)*size)
}
