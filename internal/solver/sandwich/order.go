package sandwich

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

// An order describes how the residuals and the targets of some rows follow each other.
type order struct {
	Rows              int
	Squares, Products float64 // of each residual with itself, and with the next
	// Gaps sums the distances between residuals that are one row apart, and two.
	Gaps       [2]float64
	Ups, Downs int      // of the target
	Head, Tail [2]entry // from the first row on, and from the last row back
}

type entry struct{ Residual, Target float64 }

// push adds the next row.
func (o *order) push(e entry) {
	o.follow(e)
	if o.Rows < len(o.Head) {
		o.Head[o.Rows] = e
	}
	o.Rows++
	o.Squares += e.Residual * e.Residual
	o.Tail = [2]entry{e, o.Tail[0]}
}

// follow compares the next row with the last ones.
func (o *order) follow(e entry) {
	for back := range min(o.Rows, len(o.Tail)) {
		o.Gaps[back] += math.Abs(e.Residual - o.Tail[back].Residual)
	}
	if o.Rows == 0 {
		return
	}
	o.Products += e.Residual * o.Tail[0].Residual
	o.Ups += count(e.Target > o.Tail[0].Target)
	o.Downs += count(e.Target < o.Tail[0].Target)
}

func count(happened bool) int {
	if happened {
		return 1
	}
	return 0
}

// add takes in the rows that come next.
func (o *order) add(next order) {
	if next.Rows < len(next.Head) {
		for _, e := range next.Head[:max(next.Rows, 0)] {
			o.push(e)
		}
		return
	}
	o.follow(next.Head[0])
	if o.Rows > 0 {
		o.Gaps[1] += math.Abs(next.Head[1].Residual - o.Tail[0].Residual)
	}
	if o.Rows < len(o.Head) {
		copy(o.Head[o.Rows:], next.Head[:])
	}
	o.Rows += next.Rows
	o.Squares += next.Squares
	o.Products += next.Products
	o.Gaps[0] += next.Gaps[0]
	o.Gaps[1] += next.Gaps[1]
	o.Ups += next.Ups
	o.Downs += next.Downs
	o.Tail = next.Tail
}

// isSeries reports whether the residuals of a source are strongly autocorrelated, in a way that sorting does not
// explain. Sorting leaves a smooth misfit under independent noise, so that rows two apart differ no more than
// neighbours do, or twice as much where there is no noise. In a random walk they differ √2 times as much.
func (o *order) isSeries(team parallel.Team, source batch.Source) (bool, error) {
	const (
		// Many tables are in some loose order, and under this autocorrelation it is worth more to match other tools.
		strong = 0.6
		// The gaps of a series grow by a share between these.
		leastGrowth, mostGrowth = 0.12, 0.6
		// The autocorrelation must also be so many standard errors, and the growth half as many.
		clearly = 3.0
		// The target is sorted, wholly or in runs, if it goes one way so many times as often as the other.
		lopsided = 8
		// firstRows show whether a column is sorted.
		firstRows = 256
	)
	chance := 1 / math.Sqrt(float64(o.Rows)) // the standard error of the autocorrelation, and about that of the growth
	growth := o.Gaps[1]/o.Gaps[0] - 1
	persists := o.Products/o.Squares > max(strong, clearly*chance) && growth > max(leastGrowth, clearly/2*chance)
	if !persists || max(o.Ups, o.Downs) >= lopsided*min(o.Ups, o.Downs) {
		return false, nil
	}
	head, err := pass.Gather(team, source, dense.Indexes(min(o.Rows, firstRows)))
	if err != nil {
		return false, err
	}
	for col := range head.X.Cols {
		// A column that rises evenly may well count the time.
		if sorted, evenly := sorting(head.X.ColRange(col, col+1).Clone().Data); sorted && (!evenly || growth > mostGrowth) {
			return false, nil
		}
	}
	return true, nil
}

// sorting reports whether some values only rise or only fall, and whether by about equal steps.
func sorting(values []float64) (sorted, evenly bool) {
	const (
		fewestSteps = 8 // which seldom all go one way by chance
		// unevenness is how many times the least step the largest may be, as that over a weekend is.
		unevenness = 4
	)
	steps := floats.SubTo(make([]float64, len(values)-1), values[1:], values[:len(values)-1])
	steps = slices.DeleteFunc(steps, func(step float64) bool { return step == 0 })
	if len(steps) < fewestSteps {
		return false, false
	}
	ratio := floats.Max(steps) / floats.Min(steps)
	return ratio > 0, max(ratio, 1/ratio) <= unevenness
}
