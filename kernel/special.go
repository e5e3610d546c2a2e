package kernel

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/compute/tile"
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
		low := min(v, y[j])
		gap := math.Abs(v - y[j])
		sum, term := 0.0, 1.0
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
	const maxOrder = 64 // the divisor (Order − 1)!² is then about 1e174, and not far on the kernel underflows
	if err := checkRange("order", k.Order, maxOrder); err != nil {
		return nil, err
	}
	return &tile.Formula{Func: k.Eval, Domain: sobolevDomain}, nil
}

func sobolevDomain(x []float64) string {
	const problem = "the Sobolev kernel takes no negative value such as %.4g; use unscaled columns of 0 or more"
	if least := slices.Min(x); least < 0 {
		return fmt.Sprintf(problem, least)
	}
	return ""
}

// NeuralTangent is the neural tangent kernel of an infinitely wide ReLU network with that many hidden layers and
// no biases, scaled so that each layer keeps the length of its input. So k(x, x) = (Depth + 1)·‖x‖².
type NeuralTangent struct{ Depth int }

// onSphere returns the kernel of two unit vectors at that squared distance.
func (k NeuralTangent) onSphere(squared float64) float64 {
	// Carrying the versine, 1 − cos θ, keeps a small angle's digits, which its cosine would lose.
	versine := min(max(squared/2, 0), 2)
	value := 1 - versine
	for range k.Depth {
		angle := 2 * math.Asin(math.Sqrt(versine/2))
		sine := math.Sqrt(versine * (2 - versine))
		versine -= (sine - angle*(1-versine)) / math.Pi
		versine = min(max(versine, 0), 2)
		value = value*(1-angle/math.Pi) + 1 - versine
	}
	return value
}

// direction maps x to its unit vector, or to zero if x is zero.
func direction(dst, x []float64) {
	floats.ScaleTo(dst, 1/max(dense.SafeNorm(x), dense.Tiny), x)
}

// length maps x to one number, its norm.
func length(dst, x []float64) { dst[0] = dense.SafeNorm(x) }

// Eval returns k(x, y).
func (k NeuralTangent) Eval(x, y []float64) float64 {
	u := make([]float64, len(x))
	v := make([]float64, len(y))
	direction(u, x)
	direction(v, y)
	gap := floats.Distance(u, v, 2)
	return dense.SafeNorm(x) * dense.SafeNorm(y) * k.onSphere(gap*gap)
}

func (k NeuralTangent) compile(features int) (*tile.Formula, error) {
	const maxDepth = 1000 // each layer costs an arcsine an entry, which a context cannot interrupt
	if err := checkRange("depth", k.Depth, maxDepth); err != nil {
		return nil, err
	}
	angles := &tile.Formula{Map: direction, Width: features, Pair: simd.Squared, Curve: tile.Custom, Custom: k.onSphere}
	lengths := &tile.Formula{Map: length, Width: 1, Pair: simd.Dot}
	return &tile.Formula{Factor: 1, Product: true, Terms: []*tile.Formula{angles, lengths}}, nil
}

// Func is the caller's own kernel, which must be symmetric and positive semi-definite; [Definiteness] can test
// that on some points. It may be called from several goroutines at once.
type Func func(x, y []float64) float64

// Eval returns k(x, y).
func (k Func) Eval(x, y []float64) float64 { return k(x, y) }

func (k Func) compile(int) (*tile.Formula, error) {
	if k == nil {
		return nil, invalid("is a nil function")
	}
	return &tile.Formula{Func: k}, nil
}
