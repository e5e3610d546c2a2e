package krr

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
)

// A system is A·x = b for a positive definite A. Its matrices hold a row for each right-hand side.
type system struct {
	name      string
	tolerance float64
	// patience is how many more iterations are worth running before another method is cheaper.
	patience float64

	residual     func(r, x dense.Mat)   // r = b − A·x
	first        func(r, x dense.Mat)   // the same at the start, where it may be rough
	apply        func(out, v dense.Mat) // out = A·v
	rough        func(out, v dense.Mat) // the same in float32, or nil
	precondition func(z, r dense.Mat)
	size         func(side int, r, z []float64) float64 // of a residual, to compare with the tolerance
}

// roundingLimit is the largest residual that counts as converged when rounding keeps it above the tolerance.
const roundingLimit = 1e-6

// solve improves x by preconditioned conjugate gradients. Steps use the rough operator for as long as the true
// residual, recomputed after each fall of four digits, follows them. Only a true residual can end the solve.
func (s *system) solve(team parallel.Team, x dense.Mat) run.Report {
	fresh := func() dense.Mat { return dense.NewAligned[float64](x.Rows, x.Cols) }
	r, z, p, q, best := fresh(), fresh(), fresh(), fresh(), x.Clone()
	measure := func() (largest float64) {
		s.precondition(z, r)
		for side := range r.Rows {
			largest = max(largest, s.size(side, r.Row(side), z.Row(side)))
		}
		return largest
	}
	s.first(r, x)
	report := run.Report{Solver: s.name, Residual: measure()}
	if !(report.Residual > s.tolerance) {
		s.residual(r, x)
		report.Residual = measure()
	}
	first, history := report.Residual, []float64{report.Residual}
	dense.Copy(p, z)
	curvatures, lastChecked, checkedAt := make([]float64, x.Rows), report.Residual, 0

	for !(report.Residual <= s.tolerance) && team.Err() == nil {
		if math.IsNaN(first) || s.hopeless(history) {
			report.Stop = run.IterationLimit
			break
		}
		report.Iterations++
		if s.rough != nil {
			s.rough(q, p)
		} else {
			s.apply(q, p)
		}
		broken := false
		for side := range x.Rows {
			curvatures[side] = dense.Dot(p.Row(side), q.Row(side))
			if s.size(side, r.Row(side), z.Row(side)) <= s.tolerance/1e3 {
				curvatures[side] = math.Inf(1) // this side is done, and waits for the others
			}
			broken = broken || !(curvatures[side] > 0)
			step := dense.Dot(r.Row(side), p.Row(side)) / curvatures[side]
			dense.Axpy(x.Row(side), step, p.Row(side))
			dense.Axpy(r.Row(side), -step, q.Row(side))
		}
		size := measure()
		restart := false
		if broken || !(size > max(s.tolerance*0.7, lastChecked/1.5e4)) || report.Iterations-checkedAt >= 30 {
			claimed := size
			s.residual(r, x)
			size = measure()
			restart = broken || !(size <= 2*claimed)
			stuck := restart && !(size <= lastChecked/8)
			if size < report.Residual {
				report.Residual = size
				dense.Copy(best, x)
			} else if stuck {
				dense.Copy(x, best)
				s.residual(r, x)
				size = measure()
			}
			if stuck && s.rough == nil {
				report.Stop = run.Stalled
				break
			} else if stuck {
				s.rough = nil
			}
			lastChecked, checkedAt = size, report.Iterations
		}
		history = append(history, min(size, history[len(history)-1]))
		team.Advance("solving", math.Log(first/size)/math.Log(first/s.tolerance))
		for side := range x.Rows {
			// Making p conjugate to the last direction outright tolerates a rough preconditioner.
			if restart {
				clear(p.Row(side))
			} else {
				dense.Scale(p.Row(side), -dense.Dot(z.Row(side), q.Row(side))/curvatures[side])
			}
			dense.Axpy(p.Row(side), 1, z.Row(side))
		}
	}
	dense.Copy(x, best)
	if report.Residual <= s.tolerance || report.Stop == run.Stalled && report.Residual <= roundingLimit {
		report.Stop = run.Converged
	}
	return report
}

// hopeless extends the progress of the later half of the iterations, and compares the rest with the patience.
func (s *system) hopeless(history []float64) bool {
	done := len(history) - 1
	if float64(done) < max(6, s.patience/2) {
		return false
	}
	rate := math.Log(history[done/2]/history[done]) / float64(done-done/2)
	return float64(done) > 3*s.patience || math.Log(history[done]/s.tolerance) > rate*s.patience
}
