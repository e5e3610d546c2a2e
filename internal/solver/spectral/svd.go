package spectral

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

func init() { pass.Register[*trianglePass]() }

// A trianglePass factors [G, y].
type trianglePass struct{ XMean, YMean dense.Floats }

func (p *trianglePass) fill(rows pass.Rows, dst dense.Mat, first int) {
	rows.Centred(dst.ColRange(0, rows.X.Cols), rows.X, first, p.XMean)
	rows.Centred(dst.ColRange(rows.X.Cols, dst.Cols), rows.Y, first, p.YMean)
}

func (p *trianglePass) Summarize(t parallel.Team, batches iter.Seq[pass.Rows]) (*moments.Triangle, error) {
	triangle := moments.NewTriangle(len(p.XMean) + len(p.YMean))
	for rows := range batches {
		triangle.Add(t, rows.X.Rows, func(dst dense.Mat, first int) { p.fill(rows, dst, first) })
	}
	return triangle, nil
}

// singularValues replaces the decomposition by one from one-sided Jacobi rotations, which find every singular
// value to full relative accuracy however the columns are scaled.
func (p *Path) singularValues(t parallel.Team) error {
	p.Form = "SVD"
	centring := &trianglePass{p.xMean, p.yMean}
	cols := p.features
	if p.wide() {
		// Rotating the rows of [G, y] themselves gives D·Vᵀ beside Uᵀy.
		rows, _ := pass.Held(p.problem.Source) // the dual form brought them in
		work := dense.NewAligned[float64](p.rows, cols+p.targets)
		centring.fill(rows, work, 0)
		kept := p.orthogonalize(t, work)
		p.directions = kept.ColRange(0, cols)
		p.divideByValues(p.directions)
		p.components = kept.ColRange(cols, kept.Cols).Transposed()
		return t.Err()
	}
	// The rows of the triangle stand for the columns of [G, y]. Rotating them until they are orthogonal gives
	// D·Uᵀ, and the same rotations of the identity give Vᵀ.
	triangle, err := pass.Run(t, p.problem.Source, centring)
	if err != nil {
		return err
	}
	work := dense.NewAligned[float64](cols, 2*cols)
	dense.Copy(work, triangle.L.Slice(0, cols, 0, cols))
	work.ColRange(cols, 2*cols).AddDiagonal(1)
	kept := p.orthogonalize(t, work)
	p.directions = kept.ColRange(cols, 2*cols)
	p.components = dense.New[float64](p.targets, kept.Rows)
	for j, value := range p.Values {
		for r := range p.targets {
			p.components.Set(r, j, dense.Dot(kept.Row(j)[:cols], triangle.L.Row(cols+r))/math.Sqrt(value))
		}
	}
	return t.Err()
}

const (
	// squaredRounding is the share of a row's squared length that its rounding errors may come to over the sweeps.
	squaredRounding = 1e-27
	// orthogonal is the cosine under which two rows are orthogonal to rounding.
	orthogonal = 1e-14
	// mostSweeps is a guard: Jacobi's method converges quadratically, in about ten.
	mostSweeps = 60
)

// orthogonalize rotates pairs of rows until their features are orthogonal. It sets Values to the squared lengths of
// those that stand above their own rounding error, and returns those rows, longest first.
func (p *Path) orthogonalize(t parallel.Team, work dense.Mat) dense.Mat {
	r := rotations{work: work, cols: p.features, spare: make([]float64, work.Cols)}
	for i := range work.Rows {
		r.squares = append(r.squares, r.square(i))
		r.noise = append(r.noise, squaredRounding*r.squares[i])
	}
	for range mostSweeps {
		if !r.sweep(t) {
			break
		}
	}
	order := slices.DeleteFunc(dense.Indexes(work.Rows), r.negligible)
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(r.squares[j], r.squares[i]) })
	p.Values = dense.Shape(r.squares, work.Rows, 1).Gather(order).Data
	return work.Gather(order)
}

// rotations is Jacobi's method at work on the first cols entries of some rows.
type rotations struct {
	work           dense.Mat
	cols           int
	squares, noise []float64 // by row: the squared length, and that of its rounding error
	spare          []float64
}

func (r *rotations) square(i int) float64 { return dense.Dot(r.work.Row(i)[:r.cols], r.work.Row(i)) }

func (r *rotations) negligible(i int) bool { return r.squares[i] <= r.noise[i] }

// sweep visits every pair of rows, and reports whether it rotated any.
func (r *rotations) sweep(t parallel.Team) (rotated bool) {
	for i := 0; i < r.work.Rows && t.Err() == nil; i++ {
		for j := range i {
			if r.negligible(i) || r.negligible(j) {
				continue
			}
			overlap := dense.Dot(r.work.Row(j)[:r.cols], r.work.Row(i))
			if math.Abs(overlap) > orthogonal*math.Sqrt(r.squares[i])*math.Sqrt(r.squares[j]) {
				r.rotate(i, j, overlap)
				rotated = true
			}
		}
	}
	return rotated
}

func (r *rotations) rotate(i, j int, overlap float64) {
	cot := (r.squares[j] - r.squares[i]) / (2 * overlap)
	tan := 1 / (cot + math.Copysign(math.Hypot(cot, 1), cot))
	cos := 1 / math.Hypot(tan, 1)
	sin := cos * tan

	u := r.work.Row(j)
	v := r.work.Row(i)
	copy(r.spare, u)
	dense.Scale(u, cos)
	dense.Axpy(u, sin, v)
	dense.Scale(v, cos)
	dense.Axpy(v, -sin, r.spare)

	r.squares[i] = r.square(i)
	r.squares[j] = r.square(j)
	r.noise[i], r.noise[j] = cos*cos*r.noise[i]+sin*sin*r.noise[j], cos*cos*r.noise[j]+sin*sin*r.noise[i]
}
