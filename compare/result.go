package compare

import "github.com/mercer-go/mercer/run"

// A Method says how the kernel was summed.
type Method string

// The methods. The last two take time in proportion to the rows, or less.
const (
	AllPairs  Method = "all pairs"
	Fourier   Method = "random Fourier features"
	Subsample Method = "all pairs of a random subsample" // for a kernel without such features
)

// Result is the outcome of a [Test].
type Result struct {
	MMD2   float64 `json:"mmd2"` // of Kernel
	PValue float64 `json:"p_value"`
	Reject bool    `json:"reject"`
	// Effect estimates a lower bound on the total variation: the share of rows that would have to change to make the
	// distributions equal.
	Effect float64 `json:"effect"`

	Rows         [2]int       `json:"rows"`
	Kernel       string       `json:"kernel"` // the one given, or that of the median distance
	Estimator    Estimator    `json:"estimator"`
	Alpha        float64      `json:"alpha"` // 1 − Confidence
	Method       Method       `json:"method"`
	Permutations int          `json:"permutations"`
	Enumerated   bool         `json:"enumerated"` // they are all the other splits, and not a random draw
	Kernels      []KernelTest `json:"kernels"`

	// DistributionFree is set where its assumptions hold: all pairs, no groups, and a kernel with values in [0, 1]
	// that did not depend on the data.
	DistributionFree *DistributionFree `json:"distribution_free,omitempty"`
	// Witness holds, for A and for B, the rows where that sample most outweighs the other.
	Witness  [2][]Witnessed `json:"witness,omitzero"`
	Columns  []Column       `json:"columns"`
	Warnings run.Warnings   `json:"warnings"`
}

// A KernelTest is the test of one kernel alone.
type KernelTest struct {
	Kernel string  `json:"kernel"`
	MMD2   float64 `json:"mmd2"`
	PValue float64 `json:"p_value"`
}

// DistributionFree is the test by [Threshold]. The true MMD is within Threshold of MMD at the test's confidence.
type DistributionFree struct {
	MMD       float64 `json:"mmd"` // biased, and not squared
	Threshold float64 `json:"threshold"`
	Reject    bool    `json:"reject"`
}

// Witnessed is a row, counted from 1 in its own sample, with the value of the witness function there.
type Witnessed struct {
	Row   int      `json:"row"`
	Value float64  `json:"value"`
	Cells []string `json:"cells,omitempty"` // for tables, in the order of Columns
}
