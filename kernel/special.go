package kernel

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/run"
)

// Sobolev is the kernel, on x ≥ 0, of the functions whose derivatives below Order vanish at zero, with the norm
// of the Order-th: ∫ (x − t)₊^(Order−1)·(y − t)₊^(Order−1) dt / (Order − 1)!². Order 1 is min(x, y). On several
// columns it is the product of theirs.
type Sobolev struct{ Order int }

// Eval returns k(x, y).
func (k Sobolev) Eval(x, y []float64) float64 {
	product := 1.0
	for j, v := range x {
		// With t measured back from the smaller point, the binomial theorem leaves only positive terms.
		low, gap, sum, term := min(v, y[j]), math.Abs(v-y[j]), 0.0, 1.0
		for i := range k.Order {
			sum = sum*gap + term/float64(k.Order+i)
			term *= low * float64(k.Order-1-i) / float64(i+1)
		}
		for i := 1; i < k.Order; i++ {
			sum *= low / float64(i*i)
		}
		product *= sum * low
	}
	return product
}

func (k Sobolev) compile(int) (*tile.Formula, error) {
	if k.Order < 1 || k.Order > 64 {
		return nil, check.Refuse("order", "from 1 to 64", k.Order)
	}
	return &tile.Formula{Func: k.Eval, Domain: func(x []float64) string {
		if least := slices.Min(x); least < 0 {
			return fmt.Sprintf("the Sobolev kernel takes no negative value such as %.4g; use unscaled columns of 0 or more", least)
		}
		return ""
	}}, nil
}

// NeuralTangent is the neural tangent kernel of an infinitely wide ReLU network with that many hidden layers and
// no biases, scaled so that each layer keeps the length of its input. So k(x, x) = (Depth + 1)·‖x‖².
type NeuralTangent struct{ Depth int }

// onSphere returns the kernel of two unit vectors at that squared distance.
func (k NeuralTangent) onSphere(squared float64) float64 {
	// Carrying 1 − cos θ keeps a small angle's digits, which its cosine would lose.
	drop := min(max(squared/2, 0), 2)
	tangent := 1 - drop
	for range k.Depth {
		angle, sine := 2*math.Asin(math.Sqrt(drop/2)), math.Sqrt(drop*(2-drop))
		drop = min(max(drop-(sine-angle*(1-drop))/math.Pi, 0), 2)
		tangent = tangent*(1-angle/math.Pi) + 1 - drop
	}
	return tangent
}

func direction(dst, x []float64) {
	floats.ScaleTo(dst, 1/max(dense.SafeNorm(x), 1e-300), x)
}

// Eval returns k(x, y).
func (k NeuralTangent) Eval(x, y []float64) float64 {
	u, v := make([]float64, len(x)), make([]float64, len(y))
	direction(u, x)
	direction(v, y)
	gap := floats.Distance(u, v, 2)
	return dense.SafeNorm(x) * dense.SafeNorm(y) * k.onSphere(gap*gap)
}

func (k NeuralTangent) compile(features int) (*tile.Formula, error) {
	if k.Depth < 1 || k.Depth > 1000 {
		return nil, check.Refuse("depth", "from 1 to 1000", k.Depth)
	}
	return &tile.Formula{Factor: 1, Product: true, Terms: []*tile.Formula{
		{Map: direction, Width: features, Pair: simd.Squared, Curve: tile.Custom, Custom: k.onSphere},
		{Map: func(dst, x []float64) { dst[0] = dense.SafeNorm(x) }, Width: 1},
	}}, nil
}

// Func is the caller's own kernel, which must be symmetric and positive semi-definite; [Definiteness] can test
// that on some points. It may be called from several goroutines at once.
type Func func(x, y []float64) float64

// Eval returns k(x, y).
func (k Func) Eval(x, y []float64) float64 { return k(x, y) }

func (k Func) compile(int) (*tile.Formula, error) {
	if k == nil {
		return nil, &run.SettingError{Name: "kernel", Problem: "is a nil function"}
	}
	return &tile.Formula{Func: k}, nil
}

// Precomputed is the kernel of a Gram matrix. Its points have one column: the index of an item, from zero.
type Precomputed struct{ gram dense.Mat }

// NewPrecomputed copies a Gram matrix over all the items, those to train on and those to predict. It refuses one
// that is not symmetric and positive semi-definite, to the rounding of float32.
func NewPrecomputed(ctx context.Context, gram mat.Matrix, budget run.Budget) (*Precomputed, error) {
	team := parallel.New(ctx, budget)
	g, err := check.Matrix(team, "gram", gram)
	if err != nil {
		return nil, err
	}
	if g.Rows != g.Cols {
		return nil, check.Data("a Gram matrix is square, and this one is %d×%d", g.Rows, g.Cols)
	}
	if err := budget.Reserve(8*float64(g.Rows*g.Cols), "a copy of the Gram matrix", ""); err != nil {
		return nil, err
	}
	own := g.Clone()
	slack, err := symmetric(own, 1e-6)
	if err != nil {
		return nil, err
	}
	if own.AddDiagonal(slack*math.Sqrt(float64(g.Rows)) + 1e-300); !dense.Cholesky(team, own) {
		return nil, cmp.Or(team.Err(), check.Data("the Gram matrix is not positive semi-definite"))
	}
	dense.Copy(own, g)
	own.Mirror()
	return &Precomputed{own}, nil
}

// symmetric refuses a matrix that differs from its transpose by more than that share of its largest entry, and
// returns that difference.
func symmetric(g dense.Mat, share float64) (slack float64, err error) {
	slack = share * floats.Norm(g.Data, math.Inf(1))
	for i := range g.Rows {
		for j := range i {
			if math.Abs(g.At(i, j)-g.At(j, i)) > slack {
				return 0, check.Data("the kernel is not symmetric between rows %d and %d", j+1, i+1)
			}
		}
	}
	return slack, nil
}

// Eval returns k(x, y).
func (k *Precomputed) Eval(x, y []float64) float64 { return k.gram.At(int(x[0]), int(y[0])) }

func (k *Precomputed) compile(features int) (*tile.Formula, error) {
	if k == nil || features != 1 {
		return nil, &run.SettingError{Name: "kernel", Problem: "is precomputed, so it needs a matrix and one column of indexes"}
	}
	return &tile.Formula{Func: k.Eval, Domain: func(x []float64) string {
		if v := x[0]; v != math.Trunc(v) || v < 0 || v >= float64(k.gram.Rows) {
			return fmt.Sprintf("%v is not the index of one of the %d items", v, k.gram.Rows)
		}
		return ""
	}}, nil
}
