package compare

import (
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// The random streams of a seed.
const (
	bandwidthStream = iota
	unitStream
	splitStream
	subsampleStream
	frequencyStream
)

// A family is the kernels of a test, from the widest, each with rung times the γ of the one before.
type family struct {
	kernels []kernel.Kernel
	weights []float64 // of their evidence
	usual   int       // the one of the median distance
	notes   run.Warnings
}

const rung = 4

// The weights of the evidence, from γ/4 up, of the gap in spread, and of a table's single columns.
// The wide kernel sees a shift of the mean soonest.
// A narrow one needs little weight, because fine structure that it sees at all it sees strongly.
var rungWeights = []float64{12, 4, 1, 1, 1}

const spreadWeight, columnWeight = 1.5, 2.0

// family draws on the pooled rows without their labels, which keeps the level exact.
func (t Test) family(p pool) (family, error) {
	k, complete, _ := kernel.Choose(t.Kernel, nil) // it has no bandwidth to refuse
	if complete {
		return family{kernels: []kernel.Kernel{k}, weights: []float64{1}}, nil
	}
	sizes := p.wholeSizes()
	rows := t.bandwidthRows(sizes[0] + sizes[1])
	for i := 0; i < len(rows) && p.whole != nil; i++ {
		rows[i], _ = slices.BinarySearch(p.whole.rows, rows[i])
	}
	sample, err := p.gather(rows)
	if err != nil {
		return family{}, err
	}
	if err := kernel.Validate(kernel.WithGamma(k, 1), p.width); err != nil {
		return family{}, err
	}
	f := family{weights: rungWeights, usual: 1}
	gamma := kernel.MedianGamma(k, dense.Gonum(sample)) / rung
	for range f.weights {
		f.kernels, gamma = append(f.kernels, kernel.WithGamma(k, gamma)), gamma*rung
	}
	if mostlyEqual(sample) {
		f.notes = run.Warnings{{Kind: run.TiedRows}}
	}
	return f, nil
}

func (t Test) bandwidthRows(n int) []int {
	return slices.Sorted(slices.Values(tune.Sample(500, n, rand.New(rand.NewPCG(t.Seed, bandwidthStream)))))
}

func mostlyEqual(x dense.Mat) bool {
	equal := 0
	for i := range x.Rows {
		for j := range i {
			if slices.Equal(x.Row(i), x.Row(j)) {
				equal++
			}
		}
	}
	return 4*equal > x.Rows*(x.Rows-1)
}

// isExponential reports whether k is exp(−γ·something), so that a power of it is another bandwidth.
func isExponential(k kernel.Kernel) bool {
	switch k.(type) {
	case kernel.Gaussian, kernel.Laplacian, kernel.LaplacianL1, kernel.Exponential:
		return true
	}
	return false
}

// isRadial reports whether k falls from 1 to 0 with a distance.
func isRadial(k kernel.Kernel) bool {
	_, matern := k.(kernel.Matern)
	return matern || isExponential(k)
}
