package svm

import (
	"math"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
)

// A pair is the problem between two classes, in the signed dual: with the first class negative, maximise
// Σ yᵢβᵢ − ½βᵀKβ subject to Σβ = 0 and βᵢ between 0 and yᵢCᵢ. Then f = Σ βᵢ·k(xᵢ, ·).
type pair struct {
	first, second int
	rows          []int // the first class's, then the second's
	negatives     int

	beta, low, high []float64
	slope           []float64 // yᵢ − f(xᵢ), the dual's gradient
	weights         []float64 // f itself, if the linear solver found it
	iterations      int
}

func (p *pair) sign(i int) float64 {
	if i < p.negatives {
		return -1
	}
	return 1
}

// bound sets the box for a cost. An earlier solution stays, and must be for a cost no larger.
func (p *pair) bound(d *data, cost float64) {
	if n := len(p.rows); p.beta == nil {
		p.beta, p.low, p.high, p.slope = make([]float64, n), make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range p.slope {
			p.slope[i] = p.sign(i)
		}
	} else if i := p.negatives; i < n { // scaled with the box, those on its edge stay there
		p.rescale(cost * d.weight(p.rows[i]) / p.high[i])
	}
	for i, row := range p.rows {
		end := p.sign(i) * cost * d.weight(row)
		if p.low[i], p.high[i] = min(end, 0), max(end, 0); p.beta[i]/end > 1-1e-12 {
			p.beta[i] = end
		}
	}
}

// rescale multiplies the solution, and so f, by factor.
func (p *pair) rescale(factor float64) {
	for i, slope := range p.slope {
		p.beta[i], p.slope[i] = factor*p.beta[i], p.sign(i)-factor*(p.sign(i)-slope)
	}
}

// intercept returns the mean of what the free support vectors say, or if there are none, the middle of the interval
// that the optimality conditions leave.
func (p *pair) intercept() float64 {
	sum, free, above, below := 0.0, 0.0, math.Inf(-1), math.Inf(1)
	for i, beta := range p.beta {
		switch slope := p.slope[i]; {
		case beta <= p.low[i]:
			above = max(above, slope)
		case beta >= p.high[i]:
			below = min(below, slope)
		default:
			sum, free = sum+slope, free+1
		}
	}
	if free > 0 {
		return sum / free
	}
	if p.negatives == 0 || p.negatives == len(p.rows) {
		return float64(len(p.rows)-2*p.negatives) / float64(max(1, len(p.rows)))
	}
	return (above + below) / 2
}

// sums returns Σ|β| and ‖f‖².
func (p *pair) sums() (total, squaredNorm float64) {
	for i, beta := range p.beta {
		total, squaredNorm = total+math.Abs(beta), squaredNorm+beta*(p.sign(i)-p.slope[i])
	}
	if p.weights != nil {
		squaredNorm = dense.Dot(p.weights, p.weights)
	}
	return total, max(squaredNorm, 0)
}

// summary describes the solution. The primal is the better of f and of f scaled until no row is inside the margin.
func (p *pair) summary(labels []float64) Pair {
	b, loss, least := p.intercept(), 0.0, math.Inf(1)
	s := Pair{First: labels[p.first], Second: labels[p.second], Intercept: b, Iterations: p.iterations}
	for i, beta := range p.beta {
		shortfall := p.sign(i) * (p.slope[i] - b)
		if least = min(least, 1-shortfall); shortfall > 0 {
			loss += (p.high[i] - p.low[i]) * shortfall
		}
		if beta != 0 {
			s.SupportVectors++
		}
	}
	total, squaredNorm := p.sums()
	primal := squaredNorm/2 + loss
	if least > 0 {
		primal = min(primal, squaredNorm/2/(least*least))
	}
	s.Norm, s.Dual = math.Sqrt(squaredNorm), total-squaredNorm/2
	s.Gap = max(0, primal-s.Dual)
	return s
}

func (p *pair) hard() bool { return math.IsInf(p.high[len(p.high)-1], 1) }

// overlap returns an error once a hard margin is seen to be negligible. For any feasible β the classes' convex
// hulls come within 2‖f‖/Σ|β| of each other.
func (p *pair) overlap(radius float64) error {
	if total, squaredNorm := p.sums(); p.hard() && total > 0 && 2*math.Sqrt(squaredNorm)/total <= 1e-6*radius && total*radius*radius > 1e9 {
		return check.Data("the hard margin is infeasible: two classes overlap, or come within a millionth of the data's radius; give a finite cost, or standardise the columns")
	}
	return nil
}
