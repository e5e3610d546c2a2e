package compare

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// Watch is the settings of a change detector. On independent rows from one distribution, the chance that it ever
// raises an alarm is at most 1 − Confidence, however long the stream.
type Watch struct {
	// Kernel must have its bandwidth set, and random Fourier features. [TableWatch] can choose one.
	Kernel      kernel.Kernel
	Frequencies int     // 240 by default
	Confidence  float64 // 0.95 by default
	Seed        uint64
	Budget      run.Budget
}

// A Change is an alarm. Rows count from 1.
type Change struct {
	Row int64 `json:"row"` // at which it was found
	// Since is the first row after the boundary with the strongest evidence. Boundaries thin out with age, so it is
	// only near the change.
	Since     int64   `json:"since"`
	MMD       float64 `json:"mmd"` // between the rows on the two sides
	Threshold float64 `json:"threshold"`
}

// stride is how many rows pass between tests. No alarm could come sooner after a change.
const stride = 8

// A Watcher follows one stream, in memory that grows with the logarithm of its length. It is for one goroutine
// at a time.
type Watcher struct {
	budget     run.Budget
	alpha      float64
	bank       bank
	width      int
	rows       int64
	tests      float64
	recent     []float64 // the sum of the features since the last test
	total      []float64 // and before it
	scratch    []float64
	boundaries []boundary
	spare      [][]float64
	change     *Change
}

// A boundary is a place where the stream may have changed.
type boundary struct {
	rows int64
	mean []float64 // of the features before it
}

const (
	// usualFrequencies estimate a kernel to within about 0.05, which is small beside a change that can be found.
	usualFrequencies = 5 * simd.Block
	// mostVectors is how many vectors of features a watcher holds after 2⁴⁰ rows: three for each doubling.
	mostVectors = 3 * 40
)

// Start returns a watcher for rows of that many columns.
func (w Watch) Start(columns int) (*Watcher, error) {
	if err := check.Confidence(w.Confidence); err != nil {
		return nil, err
	}
	frequencies := cmp.Or(w.Frequencies, usualFrequencies)
	need := bankBytes(frequencies, columns) + mostVectors*2*8*float64(frequencies)
	if err := w.Budget.Reserve(need, "the frequencies", "draw fewer"); err != nil {
		return nil, err
	}
	seed := rand.NewPCG(w.Seed, frequencyStream).Uint64()
	b, err := newBank(kernel.Fourier{Kernel: w.Kernel, Frequencies: frequencies, Seed: seed, Budget: w.Budget}, columns)
	if err != nil {
		return nil, err
	}
	return &Watcher{
		budget:  w.Budget,
		alpha:   check.Alpha(w.Confidence),
		bank:    b,
		width:   columns,
		recent:  make([]float64, 2*frequencies),
		total:   make([]float64, 2*frequencies),
		scratch: make([]float64, 2*frequencies),
	}, nil
}

// watchRows is how many rows a watcher takes between two looks at the context.
const watchRows = 20 * simd.Block

// Add takes the next rows, and returns the change once one has been found. After that it takes no more.
func (w *Watcher) Add(ctx context.Context, x mat.Matrix) (*Change, error) {
	rows, err := check.Width(x, w.width)
	if err != nil {
		return nil, err
	}
	if err := check.Finite(parallel.New(ctx, w.budget), "x", rows); err != nil {
		return nil, err
	}
	for from := 0; from < rows.Rows && w.change == nil && ctx.Err() == nil; from += watchRows {
		w.bank.each(rows.RowRange(from, min(from+watchRows, rows.Rows)), func(_ int, features []float64) {
			if w.change != nil {
				return
			}
			dense.Axpy(w.recent, 1, features)
			w.rows++
			if w.rows%stride == 0 {
				w.test()
			}
		})
	}
	return w.change, ctx.Err()
}

// test compares the means on the two sides of each boundary, and then adds one.
func (w *Watcher) test() {
	k, n := simd.For[float64](), float64(w.rows)
	k.Axpy(w.total, 1, w.recent)
	clear(w.recent)
	mean := w.vector()
	k.Axpy(mean, 1/n, w.total)

	w.tests += float64(len(w.boundaries))
	limit := w.limit()
	strongest := limit
	for _, b := range w.boundaries {
		before, after := float64(b.rows), float64(w.rows-b.rows)
		k.Shift(w.scratch, 0, b.mean, 0, 1, mean)
		mmd := dense.Norm(w.scratch) * n / after
		size := math.Sqrt(before * after / n)
		if mmd*size > strongest {
			strongest = mmd * size
			w.change = &Change{Row: w.rows, Since: b.rows + 1, MMD: mmd, Threshold: limit / size}
		}
	}
	w.thin()
	w.boundaries = append(w.boundaries, boundary{rows: w.rows, mean: mean})
}

// limit returns the threshold of the latest tests. Features have length 1, so without a change, by McDiarmid's
// inequality, √(ab/(a+b)) times the distance between the means of a and b rows exceeds 1 + √(2·log(1/δ)) with
// probability at most δ. Test number i may spend δ = α·(1/log₂(i+1) − 1/log₂(i+2)), and those sum to α.
func (w *Watcher) limit() float64 {
	logarithm := math.Log2(w.tests + 2)
	delta := w.alpha * math.Log2E / ((w.tests + 2) * logarithm * logarithm) // under the share of each test so far
	return 1 + math.Sqrt(-2*math.Log(delta))
}

// lifetime is how long a boundary lasts, in units of the power of two that divides it. That leaves two for each power.
const lifetime = 4

// thin drops the boundaries that have grown old. Those at a power of two stay.
func (w *Watcher) thin() {
	w.boundaries = slices.DeleteFunc(w.boundaries, func(b boundary) bool {
		power := b.rows & -b.rows
		old := b.rows != power && w.rows-b.rows >= lifetime*power
		if old {
			w.spare = append(w.spare, b.mean)
		}
		return old
	})
}

// vector returns zeros.
func (w *Watcher) vector() []float64 {
	if len(w.spare) == 0 {
		return make([]float64, len(w.total))
	}
	v := w.spare[len(w.spare)-1]
	w.spare = w.spare[:len(w.spare)-1]
	clear(v)
	return v
}
