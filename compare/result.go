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
	// Effect is a lower confidence bound on the total variation: the share of rows that would have to change to make the
	// distributions equal. It holds together with those of the columns and the pairs, and is 0 unless the test rejects.
	Effect float64 `json:"effect"`
	// Units counts the independent rows that A and B are worth to Effect, if that was measured.
	Units [2]float64 `json:"units,omitzero"`
	// Changed says where the columns of two tables were found to differ.
	Changed Extent `json:"changed,omitempty"`

	Rows         [2]int       `json:"rows"`
	Kernel       string       `json:"kernel"` // the one given, or that of the median distance
	Estimator    Estimator    `json:"estimator"`
	Alpha        float64      `json:"alpha"` // 1 − Confidence
	Method       Method       `json:"method"`
	Permutations int          `json:"permutations"`
	Enumerated   bool         `json:"enumerated"` // they are all the other splits, and not a random draw
	Kernels      []KernelTest `json:"kernels"`
	Paired       int          `json:"paired_groups,omitempty"` // that are in both samples

	// DistributionFree is set where its assumptions hold: all pairs, no groups or copies, and a kernel with values
	// in [0, 1] that did not depend on the data.
	DistributionFree *DistributionFree `json:"distribution_free,omitempty"`
	// Witness holds, for A and for B, the rows where that sample most outweighs the other.
	Witness  [2][]Witnessed `json:"witness,omitzero"`
	Columns  []Column       `json:"columns"`
	Pairs    []Pair         `json:"pairs"` // whose dependence changed, from the clearest
	Warnings run.Warnings   `json:"warnings"`

	bounded bool // α has been spent on the effects
}

// An Extent says how few columns it takes to show a change.
type Extent string

// The extents.
const (
	InColumns Extent = "columns" // some column moved, and perhaps some pair as well
	InPairs   Extent = "pairs"   // no column moved, but the dependence within some pair changed
	Jointly   Extent = "joint"   // the rows differ, but no column or pair stands out
	InCopies  Extent = "copies"  // the values are alike, but only one table has copied rows
)

// A Pair is two columns whose dependence differs between A and B.
type Pair struct {
	Names  [2]string `json:"names"`
	PValue float64   `json:"p_value"` // corrected for the number of pairs
	Effect float64   `json:"effect"`  // as for the whole test, of the two columns together
	// Terms names the features of the two columns whose correlation changed most, such as "price" or "cut=Ideal".
	Terms        [2]string  `json:"terms"`
	Correlations [2]float64 `json:"correlations"` // in A and in B, with numbers as the normal scores of their ranks

	columns [2]int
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
