package glm

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
)

func init() { pass.RegisterType[*Softmax]() }

// Softmax is the logistic loss for two classes or more: log Σₖ exp ηₖ, less the η of the row's class. A target is the
// index of a class.
type Softmax struct {
	Classes int
	// Reference says that the first class has no predictor of its own, and an η of zero.
	Reference bool
}

// NewSoftmax returns the loss for so many classes. Only a penalty can give each of several its own coefficients.
func NewSoftmax(classes int, penalised bool) *Softmax {
	return &Softmax{Classes: classes, Reference: classes == 2 || !penalised}
}

// Predictors returns how many classes have coefficients.
func (s *Softmax) Predictors() int {
	if s.Reference {
		return s.Classes - 1
	}
	return s.Classes
}

// ShiftInvariant reports whether every class has coefficients.
func (s *Softmax) ShiftInvariant() bool { return !s.Reference }

// Intercepts returns those of the best model without features, given the total weight of each class.
func (s *Softmax) Intercepts(totals []float64) (intercepts []float64) {
	const absentShare = 1e-12 // of the weight, which keeps the log odds of a class without rows finite
	absent := max(absentShare*slices.Max(totals), dense.Tiny)
	for _, total := range totals[s.Classes-s.Predictors():] {
		intercepts = append(intercepts, math.Log((total+absent)/(totals[0]+absent)))
	}
	return intercepts
}

// Block returns the scratch memory for that many rows.
func (s *Softmax) Block(height int) Block {
	return &softmaxBlock{
		kernels: simd.For[float64](),
		skipped: s.Classes - s.Predictors(),
		room:    dense.NewAligned[float64](s.Classes, height),
		largest: make([]float64, height),
		totals:  make([]float64, height),
	}
}

type softmaxBlock struct {
	kernels         *simd.Kernels[float64]
	skipped         int       // classes without a predictor
	room, eta       dense.Mat // a row for every class; Value turns eta into the probabilities
	y, weights      []float64
	largest, totals []float64
}

func (b *softmaxBlock) Load(y, weights []float64) dense.Mat {
	b.y, b.weights = y, weights
	b.eta = b.room.ColRange(0, len(y))
	clear(b.eta.Row(0))
	return b.eta.RowRange(b.skipped, b.eta.Rows)
}

func (b *softmaxBlock) Value() (loss float64) {
	k, eta := b.kernels, b.eta
	largest, totals := b.largest[:eta.Cols], b.totals[:eta.Cols]
	copy(largest, eta.Data)
	for class := 1; class < eta.Rows; class++ {
		for i, v := range eta.Row(class) {
			largest[i] = max(largest[i], v)
		}
	}
	k.Shift(eta.Data, eta.Stride, eta.Data, eta.Stride, eta.Rows, largest)
	for i, class := range b.y {
		loss -= b.weights[i] * eta.At(int(class), i)
	}
	clear(totals)
	for class := range eta.Rows {
		k.Exp(eta.Row(class), 1)
		k.Axpy(totals, 1, eta.Row(class))
	}
	loss += weightedLogs(totals, b.weights)
	for i, total := range totals {
		totals[i] = 1 / total
	}
	for class := range eta.Rows {
		k.Multiply(eta.Row(class), totals)
	}
	return loss
}

// weightedLogs returns Σ weight·log(value), for values from 1 to the number of classes. One logarithm serves a run of
// equal weights.
func weightedLogs(values, weights []float64) (sum float64) {
	const largestProduct = 1e100 // far from overflow
	product, shared := 1.0, 0.0
	for i, value := range values {
		if weights[i] != shared || product > largestProduct {
			sum += shared * math.Log(product)
			product, shared = 1, weights[i]
		}
		product *= value
	}
	return sum + shared*math.Log(product)
}

func (b *softmaxBlock) Slopes(dst []float64, r int) {
	copy(dst, b.eta.Row(b.skipped+r))
	class := float64(b.skipped + r)
	for i, own := range b.y {
		dst[i] -= indicator(own == class)
	}
	b.kernels.Multiply(dst, b.weights)
}

// indicator compiles without a branch, which the classes of random rows would mispredict.
func indicator(holds bool) float64 {
	one := 0
	if holds {
		one = 1
	}
	return float64(one)
}

// Curvatures are w·pᵣ·(δᵣq − p_q).
func (b *softmaxBlock) Curvatures(dst []float64, r, q int) {
	same := indicator(r == q)
	for i, probability := range b.eta.Row(b.skipped + q) {
		dst[i] = same - probability
	}
	b.kernels.Multiply(dst, b.eta.Row(b.skipped+r))
	b.kernels.Multiply(dst, b.weights)
}

// Margins are the changes in the log odds of a row's own class against each other.
func (b *softmaxBlock) Margins() (worst, best float64) {
	for i, class := range b.y {
		if b.weights[i] == 0 {
			continue
		}
		for other := range b.eta.Rows {
			margin := b.eta.At(int(class), i) - b.eta.At(other, i)
			worst, best = min(worst, margin), max(best, margin)
		}
	}
	return worst, best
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
