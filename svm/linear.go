package svm

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

const linearSolver = "augmented Lagrangian"

// A primal solves a pair with the linear kernel by the augmented Lagrangian method. Given multipliers β⁰ and a
// stiffness σ, let β(w, b) = clip(β⁰ + σ·(y − w·x − b)) to the box. Newton's method solves w = Σβx with Σβ = 0,
// where only the rows strictly inside the box add curvature, and then β becomes the next β⁰. Near the solution few
// rows change, so a step costs one pass over the rows that are still in doubt.
type primal struct {
	*machine
	*pair
	team      parallel.Team
	size      int       // the columns, and one for b
	w         []float64 // b last
	stiffness float64
	anchor    []float64 // β⁰
	pull      []float64 // Σ β·[x, 1]
	along     []float64 // a direction's effect on each active row
}

func solveLinear(team parallel.Team, m *machine, p *pair) error {
	n, size := len(p.rows), m.x.Cols+1
	s := &primal{machine: m, pair: p, team: team, size: size, w: make([]float64, size), anchor: make([]float64, n), along: make([]float64, n)}
	all := make([]int, n)
	for i := range all {
		all[i], p.beta[i] = i, 0
	}
	// A sample gives the scale of the rows.
	radius, row := 0.0, make([]float64, size-1)
	for i := 0; i < n; i += 1 + n/1000 {
		m.copyRow(row, p.rows[i])
		radius = max(radius, dense.Norm(row))
	}
	if radius == 0 {
		radius = 1
	}
	s.stiffness = min(p.high[n-1], 100/(radius*radius))
	if p.weights != nil { // the solution at a smaller cost
		copy(s.w, p.weights)
	}
	goal := m.tolerance / 100
	if n*size < 1e5 { // more digits cost little
		goal = min(goal, 1e-10)
	}

	violation, active, firmest := math.Inf(1), all, 1e13/(radius*radius*float64(n))
	s.pull = make([]float64, size)
	for round := 0; round < 300 && team.Err() == nil; round++ {
		s.times(p.slope, all, s.w)
		for i, f := range p.slope {
			p.slope[i] = p.sign(i) - f
		}
		// Rows far from the margin keep their coefficients for a round. If that was wrong, the next one shows it.
		active = active[:0:0]
		for i, slope := range p.slope {
			wanted := min(max(p.beta[i]+s.stiffness*slope, p.low[i]), p.high[i])
			if round < 2 || wanted != p.beta[i] || math.Abs(slope) < 4*violation+1e-3 {
				active = append(active, i)
			}
		}
		copy(s.anchor, p.beta)
		// Σβ = 0 is a condition too: measure it by the shift in b that would restore it.
		if worst := max(s.worstViolation(), math.Abs(s.pull[size-1])/s.stiffness/float64(n)); worst <= goal && violation <= goal || round > 60 && max(worst, violation) <= m.tolerance {
			return s.finish()
		}
		settled := s.newton(active, goal)
		violation = 0
		for _, i := range active {
			violation = max(violation, math.Abs(p.beta[i]-s.anchor[i])/s.stiffness)
		}
		if !settled {
			violation = max(violation, 1)
		} else if s.stiffness < firmest || p.hard() {
			s.stiffness *= 4
		}
		team.Advance("solving", math.Log(violation)/math.Log(goal))
		if p.weights = s.w[:size-1]; round > 5 {
			if err := p.overlap(radius); err != nil {
				return err
			}
		}
	}
	if err := team.Err(); err != nil {
		return err
	}
	return &run.ConvergenceError{
		Report: run.Report{Solver: linearSolver, Stop: run.IterationLimit, Iterations: p.iterations, Residual: violation},
		Remedy: "lower the cost, or standardise the columns",
	}
}

// worstViolation returns how far any row is from the side of the margin that its coefficient calls for.
func (s *primal) worstViolation() (worst float64) {
	for i, slope := range s.slope {
		if slope > worst && s.beta[i] < s.high[i] || -slope > worst && s.beta[i] > s.low[i] {
			worst = math.Abs(slope)
		}
	}
	return worst
}

// finish leaves the slopes without the intercept, as the kernel solver does.
func (s *primal) finish() error {
	s.weights = s.w[:s.size-1]
	for i := range s.slope {
		s.slope[i] += s.w[s.size-1]
	}
	return nil
}

// blocks calls visit with the given rows as [x, 1], a block at a time, and then merge in their order.
func (s *primal) blocks(rows []int, visit func(block dense.Mat, first int, sum []float64), merge func(sum []float64)) {
	height := min(len(rows), rowwise.Height(s.size))
	if height == 0 {
		return
	}
	chunk := 16 * height
	parallel.Fold(s.team.Worth(40*float64(len(rows)*s.size)), parallel.Pieces(len(rows), chunk),
		func() dense.Mat { return dense.NewAligned[float64](height+1, s.size) },
		func(_, piece int, room dense.Mat) {
			clear(room.Row(height))
			for first := piece * chunk; first < min(len(rows), (piece+1)*chunk); first += height {
				block := room.RowRange(0, min(height, len(rows)-first))
				for at := range block.Rows {
					s.copyRow(block.Row(at), s.rows[rows[first+at]])
					block.Set(at, s.size-1, 1)
				}
				visit(block, first, room.Row(height))
			}
		},
		func(_ int, room dense.Mat) { merge(room.Row(height)) })
}

// times sets out to v·[x, 1] for each of the rows.
func (s *primal) times(out []float64, rows []int, v []float64) {
	clear(out[:len(rows)])
	s.blocks(rows, func(block dense.Mat, first int, _ []float64) {
		simd.For[float64]().Dots(out[first:][:block.Rows], block.Data, block.Stride, v)
	}, func([]float64) {})
}

// refresh sets the active coefficients from their slopes, and returns the rows that are strictly inside the box.
func (s *primal) refresh(active []int) (inside []int) {
	var moved []int
	var changes []float64
	for _, i := range active {
		beta := s.anchor[i] + s.stiffness*s.slope[i]
		if beta > s.low[i] && beta < s.high[i] {
			inside = append(inside, i)
		}
		if beta = min(max(beta, s.low[i]), s.high[i]); beta != s.beta[i] {
			moved, changes, s.beta[i] = append(moved, i), append(changes, beta-s.beta[i]), beta
		}
	}
	s.blocks(moved, func(block dense.Mat, first int, sum []float64) {
		simd.For[float64]().Combine(sum, block.Data, block.Stride, changes[first:][:block.Rows])
	}, func(sum []float64) { dense.Axpy(s.pull, 1, sum) })
	return inside
}

// newton reports whether it brought the step in every row's margin under a tenth of what the multipliers moved.
func (s *primal) newton(active []int, goal float64) (settled bool) {
	last := s.size - 1
	for range 50 {
		inside := s.refresh(active)
		step := dense.New[float64](1, s.size)
		copy(step.Data, s.pull)
		dense.Axpy(step.Data[:last], -1, s.w)
		if len(inside) == 0 && math.Abs(step.Data[last]) < 1e-11*s.stiffness { // flat in b, but for rounding
			step.Data[last] = 0
		}
		descent := step.Clone()
		dense.SolveFactored(s.team, s.curvature(inside), step)

		s.times(s.along, active, step.Data)
		s.iterations++
		share := s.lineSearch(active, step.Data, dense.Dot(descent.Data, step.Data))
		dense.Axpy(s.w, share, step.Data)
		largest, moved := 0.0, 0.0
		for at, i := range active {
			s.slope[i] -= share * s.along[at]
			largest, moved = max(largest, math.Abs(s.along[at])), max(moved, math.Abs(s.beta[i]-s.anchor[i]))
		}
		if settled = largest <= max(goal/10, moved/s.stiffness/20) || share == 0; settled || s.team.Err() != nil {
			break
		}
	}
	s.refresh(active)
	return settled
}

// curvature returns the Cholesky factor of I + σ·Σ [x, 1]·[x, 1]ᵀ over the given rows, without the I for b. Many
// rows are stood in for by a sample.
func (s *primal) curvature(inside []int) dense.Mat {
	step := 1 + len(inside)/(2000+100*s.size)
	points := dense.New[float64](parallel.Pieces(len(inside), step), s.size)
	for at := range points.Rows {
		s.copyRow(points.Row(at), s.rows[inside[at*step]])
		points.Set(at, s.size-1, 1)
	}
	products := moments.New(s.size)
	if points.Rows > 0 {
		products = moments.Of(s.team, nil, points)
		products.Uncentre()
	}
	factor := dense.NewAligned[float64](s.size, s.size)
	for jitter := 1e-14; ; jitter *= 100 {
		dense.Copy(factor, products.Scatter)
		dense.Scale(factor.Data, s.stiffness*float64(step))
		for j := range s.size {
			own := 1.0
			if j == s.size-1 {
				own = 1e-3 * s.stiffness * float64(1-min(1, points.Rows))
			}
			factor.Set(j, j, factor.At(j, j)*(1+jitter)+own)
		}
		if dense.Cholesky(s.team, factor) || jitter > 1 {
			return factor
		}
	}
}

// lineSearch returns the multiple of a step at which the objective, which is convex and piecewise quadratic,
// stops falling. It starts falling at that rate.
func (s *primal) lineSearch(active []int, step []float64, rate float64) float64 {
	const chunk = 1 << 14
	if !(rate > 0) {
		return 0
	}
	own := dense.Dot(step[:s.size-1], step)
	// The active rows alone may not hold b back.
	low, high, share := 0.0, max(2, 10*(1+math.Abs(s.w[s.size-1]))/math.Abs(step[s.size-1])), 1.0
	for range 60 {
		falling, curvature := rate-share*own, own
		parallel.Fold(s.team.Worth(100*float64(len(active))), parallel.Pieces(len(active), chunk), func() *[2]float64 { return new([2]float64) },
			func(_, piece int, sums *[2]float64) {
				var slope, bend float64
				for at := piece * chunk; at < min(len(active), (piece+1)*chunk); at++ {
					i, along := active[at], s.along[at]
					free := s.anchor[i] + s.stiffness*(s.slope[i]-share*along)
					beta := min(max(free, s.low[i]), s.high[i])
					if slope += (beta - s.beta[i]) * along; beta == free {
						bend += along * along
					}
				}
				*sums = [2]float64{slope, bend}
			},
			func(_ int, sums *[2]float64) { falling, curvature = falling+sums[0], curvature+s.stiffness*sums[1] })
		if math.Abs(falling) <= 0.01*rate {
			return share
		}
		if falling > 0 {
			low = share
		} else {
			high = share
		}
		if share += falling / curvature; !(share > low && share < min(high, 4*low+1)) {
			share = min((low+high)/2, 4*low+1)
		}
	}
	return low
}
