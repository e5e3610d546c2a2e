package compare

import (
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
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
	placeStream
	screenStream
	halfStream
	weightStream
)

// A family is the kernels of a test, from the widest, each with gammaRatio times the γ of the one before.
type family struct {
	kernels  []kernel.Kernel
	weights  []float64 // of their evidence
	usual    int       // the one of the median distance
	warnings run.Warnings
}

// combined reports whether the test combines several statistics, and does not rest on one given kernel.
func (f family) combined() bool { return len(f.kernels) > 1 }

// gammaRatio halves the length scale of a Gaussian from one kernel to the next.
const gammaRatio = 4

// bandwidthWeights are those of the kernels' evidence, from γ/4 up. The wide kernel sees a shift of the mean soonest.
// A narrow one needs little weight, because fine structure that it sees at all it sees strongly.
var bandwidthWeights = []float64{12, 4, 1, 1, 1}

// The weights of the gap in spread, and of a table's most extreme column and pair of columns. Each is there for what
// the wide kernels miss. Most changes in real tables are those of a column.
const (
	spreadWeight = 1.5
	columnWeight = 10.0
	pairWeight   = 3.0
)

// family draws on the pooled rows without their labels, which keeps the level exact. Tested lists those rows, or is
// nil for all.
func (t Test) family(team parallel.Team, p pool, tested []int) (family, error) {
	k, complete, _ := kernel.Choose(t.Kernel, nil) // it has no bandwidth to refuse
	if complete {
		return family{kernels: []kernel.Kernel{k}, weights: []float64{1}}, nil
	}
	rows := sortedSample(bandwidthSample, p.rows(), t.Seed, bandwidthStream)
	if tested != nil {
		rows = sampleOf(tested, bandwidthSample, t.Seed, bandwidthStream)
	}
	need := 8*float64(len(rows))*float64(p.width) + p.chunkBytes(team.Budget)
	if err := team.Reserve(need, "choosing the bandwidth", "set gamma"); err != nil {
		return family{}, err
	}
	sample, err := p.gather(team.Budget, rows)
	if err != nil {
		return family{}, err
	}
	gamma, err := medianGamma(k, sample)
	if err != nil {
		return family{}, err
	}
	f := family{weights: bandwidthWeights, usual: 1}
	gamma /= gammaRatio
	for range f.weights {
		f.kernels = append(f.kernels, kernel.WithGamma(k, gamma))
		gamma *= gammaRatio
	}
	if mostlyEqual(sample) {
		f.warnings = run.Warnings{{Kind: run.TiedRows}}
	}
	return f, nil
}

// medianGamma returns the γ of the median distance between rows of x, if the rest of k suits them.
func medianGamma(k kernel.Kernel, x dense.Mat) (float64, error) {
	if err := kernel.Validate(kernel.WithGamma(k, 1), x.Cols); err != nil {
		return 0, err
	}
	return kernel.MedianGamma(k, dense.Gonum(x)), nil
}

// bandwidthSample is how many rows set the bandwidth. They have far more pairs than the median looks at.
const bandwidthSample = 500

// sampleOf returns count of some sorted rows, or all of them, in order.
func sampleOf(rows []int, count int, seed, stream uint64) []int {
	sample := sortedSample(count, len(rows), seed, stream)
	for i, place := range sample {
		sample[i] = rows[place]
	}
	return sample
}

// sortedSample returns count different numbers below n, or all of them, in order.
func sortedSample(count, n int, seed, stream uint64) []int {
	rows := tune.Sample(count, n, rand.New(rand.NewPCG(seed, stream)))
	slices.Sort(rows)
	return rows
}

// mostlyEqual reports whether most pairs of rows are equal.
func mostlyEqual(x dense.Mat) bool {
	equal := 0
	for i := range x.Rows {
		for j := range i {
			if slices.Equal(x.Row(i), x.Row(j)) {
				equal++
			}
		}
	}
	pairs := x.Rows * (x.Rows - 1) / 2
	return 2*equal > pairs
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
