package complexity

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// An order is what the rows show in the order of the source.
type order struct {
	Rows            int
	First, Last     point
	Product, Square float64  // the sums of the products of successive residuals, and of their squares
	Changes         int      // of y from one row to the next
	Steps           float64  // the sum of the squared differences of successive residuals
	Trends          [2]trend // of y, and of −y
}

type point struct{ Y, Fitted float64 }

func (p point) residual() float64 { return p.Y - p.Fitted }

// A trend is how steadily y rises from row to row.
type trend struct {
	// Among the steps in which y changes, these count those where it falls, and where the fitted value does not rise.
	Falls, Stalls int
	Least, Most   float64
	Drawdown      float64 // the largest fall from any row to a later one
}

func (o *order) add(y, fitted float64) {
	p := point{y, fitted}
	o.join(order{Rows: 1, First: p, Last: p, Trends: [2]trend{{Least: y, Most: y}, {Least: -y, Most: -y}}})
}

func (o *order) join(next order) {
	if next.Rows == 0 {
		return
	}
	if o.Rows == 0 {
		*o = next
		return
	}
	rise, fittedRise := next.First.Y-o.Last.Y, next.First.Fitted-o.Last.Fitted
	o.Trends[0].join(next.Trends[0], rise, fittedRise)
	o.Trends[1].join(next.Trends[1], -rise, -fittedRise)
	product := o.Last.residual() * next.First.residual()
	o.Product += product + next.Product
	o.Square += product*product + next.Square
	o.Steps += (rise-fittedRise)*(rise-fittedRise) + next.Steps
	if rise != 0 {
		o.Changes++
	}
	o.Changes += next.Changes
	o.Rows += next.Rows
	o.Last = next.Last
}

// join takes in later rows, given the step to the first of them.
func (t *trend) join(next trend, rise, fittedRise float64) {
	if rise < 0 {
		t.Falls++
	}
	if rise != 0 && fittedRise <= 0 {
		t.Stalls++
	}
	t.Falls += next.Falls
	t.Stalls += next.Stalls
	t.Drawdown = max(t.Drawdown, next.Drawdown, t.Most-next.Least)
	t.Least = min(t.Least, next.Least)
	t.Most = max(t.Most, next.Most)
}

// sorted reports whether y itself put the rows in order: within runs, as after a sort by other columns and then y, or
// throughout but for its rounding. In a series that only has a trend, the fitted value rises as steadily as y.
func (o *order) sorted() bool {
	const (
		stallsPerFall = 3    // any order that ignores the noise gives from 1 to 2
		leastStalls   = 0.25 // of the changes; under a sort it is about half
		mostSteps     = 1.5  // of the residual, that a rounding spans; a series falls by several at some time
	)
	step := math.Sqrt(o.Steps / float64(o.Rows))
	for _, t := range o.Trends {
		inRuns := t.Stalls >= stallsPerFall*(t.Falls+1)
		throughout := t.Drawdown <= mostSteps*step && float64(t.Stalls) >= leastStalls*float64(o.Changes)
		if inRuns || throughout {
			return true
		}
	}
	return false
}

// serial returns the evidence that each residual is like the last. In rows that are sorted by y it always is.
func (e *examination) serial() string {
	const (
		level    = 0.001 // the chance of a false alarm
		harmless = 0.05  // a correlation that adds a tenth to the variance of a mean
	)
	o := e.Order
	correlation := o.Product / e.total.squares
	significant := distuv.UnitNormal.Survival(o.Product/math.Sqrt(o.Square)) < level
	if !significant || correlation < harmless || e.bias*e.bias > o.Product || o.sorted() {
		return ""
	}
	const alike = "each residual has a correlation of %.2f with the one before; " +
		"if that is only because the rows were sorted by the target or something like it, shuffle them"
	return fmt.Sprintf(alike, correlation)
}
