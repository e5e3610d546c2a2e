package convex

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// A Function returns its value at x, or NaN or +Inf outside its domain. It sets the gradient and, unless that is nil,
// the Hessian. Both arrive as zeros.
type Function func(x, gradient []float64, hessian *mat.SymDense) float64

// Smooth is to minimise Objective where every one of Inequalities is at most 0 and A·x = B. It is solved densely.
//
// The Duals of its solution are the multipliers λ ≥ 0 of the inequalities and then ν of the equalities, in the
// Lagrangian Objective + Σ λᵢ·Inequalitiesᵢ + νᵀ(A·x − B). If it is infeasible, the last two terms are positive at
// every x. Callbacks cannot prove it unbounded: that status means that feasible points fell below −10¹⁵ times the
// objective's size at Start.
type Smooth struct {
	Objective    Function
	Inequalities []Function
	A            mat.Matrix // nil for no equalities
	B            []float64
	Start        []float64 // in every function's domain; it need not be feasible
}

// equalities checks the program, and returns A.
func (p *Smooth) equalities() (a dense.Mat, err error) {
	isNil := func(f Function) bool { return f == nil }
	if p.Objective == nil || len(p.Start) == 0 || slices.ContainsFunc(p.Inequalities, isNil) {
		return a, check.Data("the program needs a start, and all its functions")
	}
	a = dense.New[float64](0, len(p.Start))
	if p.A != nil {
		a, err = check.Matrix(parallel.New(context.Background(), run.Budget{}), "a", p.A)
		if err != nil {
			return a, err
		}
	}
	if a.Rows != len(p.B) || a.Cols != len(p.Start) {
		return a, check.Data("A is %d×%d, but B has %d values and the start %d", a.Rows, a.Cols, len(p.B), len(p.Start))
	}
	if err := check.Values("start", p.Start); err != nil {
		return a, err
	}
	return a, check.Values("b", p.B)
}

// A local is a smooth program at one point.
type local struct {
	objective  float64
	gradient   []float64
	values     []float64 // of the inequalities, and then A·x − B
	normals    dense.Mat // their gradients
	stationary []float64 // the gradient of the Lagrangian
}

// at evaluates every function, and returns the first fault among them. It adds the Hessian of the Lagrangian to
// curvature, unless that is nil.
func (p *Smooth) at(a dense.Mat, x, duals []float64, curvature *mat.SymDense) (l local, err error) {
	n, m := len(x), len(p.Inequalities)
	l = local{gradient: make([]float64, n), values: make([]float64, m+a.Rows), normals: dense.New[float64](m+a.Rows, n)}
	var hessian *mat.SymDense
	if curvature != nil {
		hessian = mat.NewSymDense(n, nil)
	}
	call := func(f Function, name string, gradient []float64, weight float64) float64 {
		const mostShown = 10 // coordinates in a message
		value := f(x, gradient, hessian)
		switch {
		case err != nil:
		case !check.IsFinite(value + floats.Sum(gradient)):
			err = check.Data("%s is not finite at the start, or at the point to check", name)
		case hessian == nil || largest(hessian.RawSymmetric().Data) == 0:
		case !semidefinite(hessian):
			err = check.Data("%s is not convex at %.6g", name, x[:min(n, mostShown)])
		default:
			dense.Axpy(curvature.RawSymmetric().Data, weight, hessian.RawSymmetric().Data)
			hessian.Zero()
		}
		return value
	}
	l.objective = call(p.Objective, "the objective", l.gradient, 1)
	for i, f := range p.Inequalities {
		l.values[i] = call(f, fmt.Sprint("inequality ", i+1), l.normals.Row(i), duals[i])
	}
	for i := range a.Rows {
		l.values[m+i] = dense.Dot(a.Row(i), x) - p.B[i]
		copy(l.normals.Row(m+i), a.Row(i))
	}
	l.stationary = slices.Clone(l.gradient)
	for i, dual := range duals {
		dense.Axpy(l.stationary, dual, l.normals.Row(i))
	}
	return l, err
}

func semidefinite(h *mat.SymDense) bool {
	const rounding = 1e-9 // a negative eigenvalue of this share of the largest entry is forgiven
	raw := h.RawSymmetric()
	lower := dense.Shape(raw.Data, raw.N, raw.N).Transposed()
	lower.AddDiagonal(rounding * largest(raw.Data))
	return dense.Cholesky(parallel.New(context.Background(), run.Budget{Threads: 1}), lower)
}

func (l local) kkt(x, duals []float64, inequalities int) *KKT {
	k := &KKT{Objective: l.objective, Dual: largest(l.stationary)}
	for i, v := range l.values {
		in := Interval{}
		if i < inequalities {
			in.Lower = math.Inf(-1)
		}
		k.constrain(v, in, -duals[i])
	}
	k.finish(1, min(largest(x), mostPrimalSize), largest(l.gradient))
	return k
}

// Check measures any point x, with multipliers as a [Solution] has them.
func (p *Smooth) Check(x, duals []float64) (*KKT, error) {
	a, err := p.equalities()
	if err != nil {
		return nil, err
	}
	if err := checkLengths(x, duals, a.Cols, len(p.Inequalities)+a.Rows); err != nil {
		return nil, err
	}
	l, err := p.at(a, x, duals, nil)
	if err != nil {
		return nil, err
	}
	return l.kkt(x, duals, len(p.Inequalities)), nil
}

// SolveSmooth solves a smooth program. A function that it finds not to be convex is an error.
func (s Solver) SolveSmooth(ctx context.Context, p *Smooth) (*Solution, error) {
	s, err := s.withDefaults()
	if err != nil {
		return nil, err
	}
	a, err := p.equalities()
	if err != nil {
		return nil, err
	}
	const matrices = 6 // two Hessians, the KKT matrix and its factor, and the normals at two points
	cols := float64(len(p.Start) + a.Rows)
	rows := cols + float64(len(p.Inequalities))
	if err := s.Budget.Reserve(8*matrices*rows*cols, "the program", ""); err != nil {
		return nil, err
	}
	solution, err := s.newton(ctx, p, a)
	if _, stuck := errors.AsType[*run.ConvergenceError](err); !stuck {
		return solution, err
	}
	if proof := s.proveInfeasible(ctx, p, a); proof != nil {
		return proof, nil
	}
	return nil, err
}

// proveInfeasible finds the least violation that any point has. It returns nil unless that is positive.
func (s Solver) proveInfeasible(ctx context.Context, p *Smooth, a dense.Mat) *Solution {
	const leastViolation = 1e-7 // well clear of what the default tolerance leaves of zero
	relaxed := p.relaxed(a)
	least, err := s.newton(ctx, relaxed, dense.New[float64](0, len(relaxed.Start)))
	if err != nil || !(least.Objective > leastViolation) {
		return nil
	}
	// Each equality was two inequalities.
	m := len(p.Inequalities)
	dense.Axpy(least.Duals[m:m+a.Rows], -1, least.Duals[m+a.Rows:])
	proof := withoutOptimum(Infeasible, least.Report.Iterations)
	proof.Duals = least.Duals[:m+a.Rows]
	proof.Report = least.Report
	return proof
}

// relaxed returns the program to minimise one more variable, at least 0, that bounds every violation.
func (p *Smooth) relaxed(a dense.Mat) *Smooth {
	n := len(p.Start)
	all := slices.Clone(p.Inequalities)
	for _, sign := range []float64{1, -1} {
		for i := range a.Rows {
			all = append(all, func(x, gradient []float64, _ *mat.SymDense) float64 {
				floats.ScaleTo(gradient, sign, a.Row(i))
				return dense.Dot(gradient, x) - sign*p.B[i]
			})
		}
	}
	all = append(all, func(_, _ []float64, _ *mat.SymDense) float64 { return 0 })
	for i, f := range all {
		all[i] = func(x, gradient []float64, hessian *mat.SymDense) float64 {
			gradient[n] = -1
			if hessian != nil {
				hessian = hessian.SliceSym(0, n).(*mat.SymDense)
			}
			return f(x[:n], gradient[:n], hessian) - x[n]
		}
	}
	violation := func(x, gradient []float64, _ *mat.SymDense) float64 {
		gradient[n] = 1
		return x[n]
	}
	return &Smooth{Objective: violation, Inequalities: all, Start: append(slices.Clone(p.Start), 1)}
}
