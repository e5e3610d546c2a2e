package sandwich

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

// These are the sums over the units that a tally keeps for each contrast. A unit's share is its part of the contrast's
// variance if weights are inverse variances, and a name that ends in a number is the sum of that power.
const (
	influence2 = iota
	influence4
	share
	share2
	weighted // the share times the unit's weight, which is its part if all rows are equally noisy
	weighted2
	crossed  // the share times that
	ordinary // the shares of the units with an ordinary leverage
	unseen   // and of the whitened rows with a leverage of 1, which are in no other sum
	overlap  // the squared covariances between the influences of different units
	sumCount
)

// ordinaryLeverage is just under that of a row in a level of three.
const ordinaryLeverage = 0.3

// A tally is what is kept of some units.
type tally struct {
	Sums    dense.Mat // a column for each contrast
	Classes dense.Mat // for each, the sum of the units' weights in it, and that of their squares
	Noise   dense.Floats
	Units   int

	Order    order    // of independent rows
	Weighing weighing // of those of a regression
}

func (f Fit) newTally() *tally {
	return &tally{
		Sums:    dense.New[float64](sumCount, f.Root.Rows),
		Classes: dense.New[float64](f.Classes, 2),
		Noise:   make([]float64, 2),
	}
}

func (t *tally) clear() {
	t.Sums.Clear()
	t.Classes.Clear()
	clear(t.Noise)
	t.Units = 0
	t.Order = order{}
	t.Weighing = weighing{}
}

func (t *tally) add(more *tally) {
	dense.Accumulate(t.Sums, more.Sums)
	dense.Accumulate(t.Classes, more.Classes)
	floats.Add(t.Noise, more.Noise)
	t.Units += more.Units
	t.Order.add(more.Order)
	t.Weighing.add(more.Weighing)
}

func (t *tally) Merge(next batch.Summary) error {
	more := next.(*tally)
	if err := pass.Alike(t.sizes() == more.sizes()); err != nil {
		return err
	}
	t.add(more)
	return nil
}

func (t *tally) sizes() [5]int {
	return [...]int{t.Sums.Rows, t.Sums.Cols, t.Classes.Rows, t.Classes.Cols, len(t.Noise)}
}

// addEvents counts a unit's weight in one class.
func (t *tally) addEvents(class int, weight float64) {
	sums := t.Classes.Row(class)
	sums[0] += weight
	sums[1] += weight * weight
}

// events returns how many equal units would say as much about a class.
func (t *tally) events(class int) float64 {
	sums := t.Classes.Row(class)
	return sums[0] * sums[0] / sums[1]
}

// freedom returns Satterthwaite's degrees of freedom for contrast j: Bell and McCaffrey's, which take weights for
// inverse variances, and about what they would be for the noise that the weights are seen to go with.
func (t *tally) freedom(j int) (ifInverse, asSeen float64) {
	sum := func(which int) float64 { return t.Sums.At(which, j) }
	apart := sum(share2) / (sum(share2) + sum(overlap))
	sampling := t.Weighing.sampling()
	inverse := 1 - sampling
	total := inverse*sum(share) + sampling*sum(weighted)
	squares := inverse*inverse*sum(share2) + 2*inverse*sampling*sum(crossed) + sampling*sampling*sum(weighted2)
	return apart * sum(share) * sum(share) / sum(share2), apart * total * total / squares
}

// oneOutlier reports whether ordinary units bear most of what the largest share leaves of contrast j. Many units then
// inform it, however few its degrees of freedom, and HC3 is about as large as that one unit's whole effect.
func (t *tally) oneOutlier(j int) bool {
	largest := math.Sqrt(t.Sums.At(share2, j)) // or somewhat more
	return t.Sums.At(ordinary, j) > (1-largest)/2
}
