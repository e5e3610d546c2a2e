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

// A Watcher follows one stream, in memory that grows with the logarithm of its length. It is for one goroutine at a time.
type Watcher struct {
	settings   Watch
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

// Start returns a watcher for rows of that many columns.
func (w Watch) Start(columns int) (*Watcher, error) {
	w.Frequencies = cmp.Or(w.Frequencies, 5*simd.Block)
	b, err := newBank(kernel.Fourier{Kernel: w.Kernel, Frequencies: w.Frequencies, Seed: rand.NewPCG(w.Seed, frequencyStream).Uint64(), Budget: w.Budget}, columns)
	if err := cmp.Or(check.Confidence(w.Confidence), err); err != nil {
		return nil, err
	}
	vectors := dense.New[float64](3, 2*w.Frequencies)
	return &Watcher{settings: w, alpha: check.Alpha(w.Confidence), bank: b, width: columns, recent: vectors.Row(0), total: vectors.Row(1), scratch: vectors.Row(2)}, nil
}

// Add takes the next rows, and returns the change once one has been found. After that it takes no more.
func (w *Watcher) Add(ctx context.Context, x mat.Matrix) (*Change, error) {
	rows, err := check.Width(x, w.width)
	if err != nil {
		return nil, err
	}
	if err := check.Finite(parallel.New(ctx, w.settings.Budget), "x", rows); err != nil {
		return nil, err
	}
	const chunk = 20 * simd.Block
	for from := 0; from < rows.Rows && w.change == nil && ctx.Err() == nil; from += chunk {
		w.bank.each(rows.RowRange(from, min(from+chunk, rows.Rows)), func(_ int, features []float64) {
			if dense.Axpy(w.recent, 1, features); w.change == nil {
				if w.rows++; w.rows%stride == 0 {
					w.test()
				}
			}
		})
	}
	return w.change, ctx.Err()
}

// test compares the means on the two sides of each boundary. Features have length 1, so without a change, by McDiarmid's
// inequality, √(ab/(a+b)) times their distance exceeds 1 + √(2·log(1/δ)) with probability at most δ. Test number i
// spends δ = α·(1/log₂(i+1) − 1/log₂(i+2)), and those sum to α.
func (w *Watcher) test() {
	k, n := simd.For[float64](), float64(w.rows)
	k.Axpy(w.total, 1, w.recent)
	clear(w.recent)
	mean := w.vector()
	k.Axpy(mean, 1/n, w.total)

	w.tests += float64(len(w.boundaries))
	logarithm := math.Log2(w.tests + 2)
	delta := w.alpha * math.Log2E / ((w.tests + 2) * logarithm * logarithm) // under the share of each test so far
	limit := 1 + math.Sqrt(-2*math.Log(delta))
	for strongest, i := limit, 0; i < len(w.boundaries); i++ {
		b := w.boundaries[i]
		before, after := float64(b.rows), float64(w.rows-b.rows)
		k.Shift(w.scratch, 0, b.mean, 0, 1, mean)
		mmd, size := dense.Norm(w.scratch)*n/after, math.Sqrt(before*after/n)
		if mmd*size > strongest {
			strongest, w.change = mmd*size, &Change{Row: w.rows, Since: b.rows + 1, MMD: mmd, Threshold: limit / size}
		}
	}
	// A boundary lasts in proportion to the power of two that divides it, which leaves two of each.
	w.boundaries = append(slices.DeleteFunc(w.boundaries, func(b boundary) bool {
		old := w.rows-b.rows >= 4*(b.rows&-b.rows) && b.rows&(b.rows-1) != 0
		if old {
			w.spare = append(w.spare, b.mean)
		}
		return old
	}), boundary{w.rows, mean})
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
