// Package softmax minimises the logistic loss of a linear function of features, for two classes or more:
//
//	Σ wᵢ·(log Σₖ exp ηᵢₖ − η of row i's class) + λ‖β‖²
//
// Coefficients have a row for each class, with the intercept first. When there is one row fewer than there are
// classes, the first class is the reference, and its η is zero.
package softmax

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Problem is a training set and a penalty. The values of X need not have been checked.
type Problem struct {
	X         dense.Mat
	Indexes   []int32 // of each row's class
	Classes   int
	Weights   []float64 // nil for all ones
	Intercept bool
	Lambda    float64
}

func (p *Problem) weight(i int) float64 {
	if p.Weights == nil {
		return 1
	}
	return p.Weights[i]
}

// functions returns how many classes have coefficients.
func (p *Problem) functions() int {
	if p.Classes == 2 || p.Lambda == 0 {
		return p.Classes - 1
	}
	return p.Classes
}

// Probabilities writes a row of probabilities to out for each column of eta.
func Probabilities(out, eta dense.Mat) {
	skipped := out.Cols - eta.Rows
	for i := range out.Rows {
		row := out.Row(i)
		row[0] = 0
		for k := range eta.Rows {
			row[skipped+k] = eta.At(k, i)
		}
		largest, total := slices.Max(row), 0.0
		for k, v := range row {
			row[k] = math.Exp(v - largest)
			total += row[k]
		}
		for k := range row {
			row[k] /= total
		}
	}
}

// A sample is every step-th row of a problem, about a centre, with weights that stand for all the rows.
type sample struct {
	*Problem
	team   parallel.Team
	center []float64
	step   int
}

// A block is some rows of a sample while they are in the cache.
type block struct {
	sample
	first, rows int
	z           dense.Mat // 1, or 0 without an intercept, and then the centred row
	eta         dense.Mat // a row for every class
	largest     []float64
	totals      []float64

	loss float64
	sum  dense.Mat // whatever a pass adds up
	more dense.Mat // and its scratch
}

// pass folds every block of the sample, with eta set from beta. Blocks are merged in fixed chunks.
func (s sample) pass(beta dense.Mat, height int, cost float64, create func(*block), visit, merge func(*block)) {
	x, k := s.X.Every(0, s.step), simd.For[float64]()
	height = min(height, x.Rows)
	chunk := height * min(32, parallel.Pieces(x.Rows, 16*height))
	parallel.Fold(s.team.Worth(float64(x.Rows)*(cost+float64(8*len(beta.Data)+100))), parallel.Pieces(x.Rows, chunk),
		func() *block {
			b := &block{
				sample: s, z: dense.NewAligned[float64](height, beta.Cols), eta: dense.NewAligned[float64](s.Classes, height),
				largest: make([]float64, height), totals: make([]float64, height),
			}
			for i := 0; i < height && s.Intercept; i++ {
				b.z.Set(i, 0, 1)
			}
			create(b)
			return b
		},
		func(_, piece int, b *block) {
			b.loss = 0
			b.sum.Clear()
			for b.first = piece * chunk; b.first < min(x.Rows, (piece+1)*chunk) && s.team.Err() == nil; b.first += height {
				b.rows = min(height, x.Rows-b.first)
				k.Shift(b.z.Data[1:], b.z.Stride, x.Data[b.first*x.Stride:], x.Stride, b.rows, s.center)
				clear(b.eta.Data)
				for r := range beta.Rows {
					k.Dots(b.eta.Row(s.Classes - beta.Rows + r)[:b.rows], b.z.Data, b.z.Stride, beta.Row(r))
				}
				visit(b)
			}
		},
		func(_ int, b *block) { merge(b) })
}

// row returns the class and the weight of the block's row i.
func (b *block) row(i int) (class int, weight float64) {
	at := (b.first + i) * b.step
	return int(b.Indexes[at]), b.weight(at) * float64(b.step)
}

// exponentiate turns eta into probabilities, and adds the rows' loss.
func (b *block) exponentiate() {
	k, largest, totals := simd.For[float64](), b.largest[:b.rows], b.totals[:b.rows]
	copy(largest, b.eta.Data)
	for class := 1; class < b.Classes; class++ {
		for i, v := range b.eta.Row(class)[:b.rows] {
			largest[i] = max(largest[i], v)
		}
	}
	k.Shift(b.eta.Data, b.eta.Stride, b.eta.Data, b.eta.Stride, b.Classes, largest)
	for i := range largest {
		class, weight := b.row(i)
		b.loss -= weight * b.eta.At(class, i)
	}
	clear(totals)
	for class := range b.Classes {
		k.Exp(b.eta.Row(class)[:b.rows], 1)
		k.Axpy(totals, 1, b.eta.Row(class))
	}
	// With equal weights, one logarithm serves a run of rows.
	product, shared := 1.0, 0.0
	for i, total := range totals {
		if _, weight := b.row(i); weight != shared || product > 1e100 {
			b.loss += shared * math.Log(product)
			product, shared = 1, weight
		}
		product, totals[i] = product*total, 1/total
	}
	b.loss += shared * math.Log(product)
	for class := range b.Classes {
		k.Multiply(b.eta.Row(class)[:b.rows], totals)
	}
}

// evaluate returns the objective at beta with the loss in it, and writes the gradient.
func (s sample) evaluate(gradient, beta dense.Mat) (objective, loss float64) {
	k := simd.For[float64]()
	gradient.Clear()
	s.pass(beta, rowwise.Height(beta.Cols), 0,
		func(b *block) { b.sum = dense.New[float64](beta.Rows, beta.Cols) },
		func(b *block) {
			b.exponentiate()
			for i := range b.rows {
				class, weight := b.row(i)
				b.eta.Data[class*b.eta.Stride+i]--
				b.totals[i] = weight
			}
			for r := range beta.Rows {
				residuals := b.eta.Row(s.Classes - beta.Rows + r)[:b.rows]
				k.Multiply(residuals, b.totals)
				k.Combine(b.sum.Row(r), b.z.Data, b.z.Stride, residuals)
			}
		},
		func(b *block) {
			loss += b.loss
			dense.Accumulate(gradient, b.sum)
		})
	return penalise(gradient, beta, loss, s.Lambda), loss
}

// penalise adds the penalty to the loss and to its gradient.
func penalise(gradient, beta dense.Mat, loss, lambda float64) (objective float64) {
	objective = loss
	for r := range beta.Rows {
		slopes := beta.Row(r)[1:]
		objective += lambda * dense.Dot(slopes, slopes)
		dense.Axpy(gradient.Row(r)[1:], 2*lambda, slopes)
	}
	return objective
}
