package kernel

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/run"
)

// Fourier is the settings of random Fourier features: a cosine and a sine for each random frequency, whose inner
// product estimates k(x, y) without bias. By Hoeffding's inequality it is off by more than ε with probability at most
// 2·exp(−Frequencies·ε²/2). The kernel must depend only on x − y.
type Fourier struct {
	Kernel      Kernel
	Frequencies int
	Seed        uint64
	Budget      run.Budget
}

// Features draws the map for points with that many columns. It has 2·Frequencies outputs.
func (f Fourier) Features(columns int) (run.Predictor, error) {
	if err := f.validate(columns); err != nil {
		return nil, err
	}
	count := f.Frequencies
	frequencies := dense.New[float64](count, columns)
	for i := range count {
		rng := rand.New(rand.NewPCG(f.Seed, uint64(i)))
		if !drawFrequency(frequencies.Row(i), f.Kernel, rng) {
			return nil, invalid("%v has no random Fourier features here", f.Kernel)
		}
	}
	dense.Scale(frequencies.Data, 1/(2*math.Pi)) // phases are in turns
	phases := rowwise.Affine(make([]float64, columns), frequencies, nil)

	scale := 1 / math.Sqrt(float64(count))
	quarterTurns := slices.Repeat([]float64{0.25}, count) // a sine is a cosine that is a quarter of a turn late
	waves := phases.Then(2*count, func(out, phases dense.Mat) {
		k := simd.For[float64]()
		for i := range out.Rows {
			row := out.Row(i)
			copy(row, phases.Row(i))
			k.Shift(row[count:], 0, row, 0, 1, quarterTurns)
			k.Cosine(row, scale)
		}
	})
	return waves.Within(f.Budget), nil
}

func (f Fourier) validate(columns int) error {
	count, width := float64(f.Frequencies), float64(columns)
	if err := cmp.Or(check.Positive("frequencies", count), check.Positive("columns", width)); err != nil {
		return err
	}
	if err := Validate(f.Kernel, columns); err != nil {
		return err
	}
	const copies = 2 // as drawn, and as packed
	return f.Budget.Reserve(copies*8*count*width, "the frequencies", "draw fewer")
}

// positiveStable draws a positive stable number of index a, by Kanter's formula.
func positiveStable(a float64, rng *rand.Rand) float64 {
	u := math.Pi * (1 - rng.Float64())
	e := rng.ExpFloat64()
	return math.Sin(a*u) / math.Pow(math.Sin(u), 1/a) * math.Pow(math.Sin((1-a)*u)/e, (1-a)/a)
}

// drawFrequency adds to w a draw from the law whose characteristic function is k, and reports whether it knows one.
func drawFrequency(w []float64, k Kernel, rng *rand.Rand) bool {
	var spread float64 // the radial kernels are mixtures of Gaussians
	switch k := k.(type) {
	case Gaussian:
		spread = math.Sqrt(2 * k.Gamma)
	case Laplacian:
		return drawFrequency(w, Matern{0.5, k.Gamma}, rng)
	case Matern: // Student's t with 2ν degrees of freedom
		for range int(2 * k.Nu) {
			spread = math.Hypot(spread, rng.NormFloat64())
		}
		spread = k.Gamma * math.Sqrt(2*k.Nu) / spread
	case Exponential:
		const maxSpread = 1e100 // the tail is heavy enough to overflow, and long before that a phase is only noise
		variance := 2 * positiveStable(k.Alpha/2, rng)
		spread = min(math.Sqrt(variance)*math.Pow(k.Gamma, 1/k.Alpha), maxSpread)
	case LaplacianL1: // a Cauchy number for each column
		for j := range w {
			w[j] += k.Gamma * math.Tan(math.Pi*(rng.Float64()-0.5))
		}
		return true
	case Product:
		for _, part := range k {
			if !drawFrequency(w, part, rng) {
				return false
			}
		}
		return true
	case LengthScales:
		inner := make([]float64, len(w))
		known := drawFrequency(inner, k.Kernel, rng)
		for j, v := range inner {
			w[j] += v / k.Scales[j]
		}
		return known
	case Columns:
		inner := make([]float64, len(k.Indexes))
		known := drawFrequency(inner, k.Kernel, rng)
		for i, j := range k.Indexes {
			w[j] += inner[i]
		}
		return known
	default:
		return false
	}
	for j := range w {
		w[j] += spread * rng.NormFloat64()
	}
	return true
}
