package linear

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/solver/sandwich"
)

// robustFacts is what robust errors add to a model's facts. The lists have the layout of its estimates.
type robustFacts struct {
	Freedoms dense.Floats `json:"freedoms,omitempty"` // of each estimate's t
	Floors   dense.Floats `json:"pooled,omitempty"`   // see sandwich.Spread
	Clusters int          `json:"clusters,omitempty"`
	Serial   bool         `json:"serial,omitempty"`
	Along    int          `json:"along,omitempty"`
}

// useSandwich replaces the errors of a model of the kept terms by robust ones. Their floors are multiplied by a
// correction for the degrees of freedom that the fit used.
func (p *problem) useSandwich(c *core, kept []int, fit sandwich.Fit, correction float64) error {
	size := len(kept) + 1
	contrasts := dense.New[float64](fit.Root.Rows, fit.Root.Cols)
	for first := 0; first < fit.Root.Rows; first += size {
		dense.Copy(contrasts.RowRange(first, first+size), p.rawRoot(kept, fit.Root.RowRange(first, first+size)))
	}
	held := 3 * 8 * float64(len(contrasts.Data)) // the root, the contrasts and their directions
	answer, err := fit.Answer(p.team.Beside(held), p.source, p.timing, contrasts)
	if err != nil {
		return err
	}
	c.withholdErrors()
	f := &c.facts.robustFacts
	f.Freedoms = slices.Clone(c.errors.Data)
	f.Floors = slices.Clone(c.errors.Data)
	for j, spread := range answer.Spreads {
		at := j/size*c.errors.Cols + rawPlace(kept, j%size)
		c.errors.Data[at] = spread.Error
		f.Freedoms[at] = spread.Freedom
		f.Floors[at] = correction * spread.Floor
	}
	f.Clusters, f.Serial, f.Along = answer.Clusters, answer.Serial, answer.Along
	return nil
}

// withholdErrors makes every standard error NaN.
func (c *core) withholdErrors() {
	rows, cols := c.estimates.Rows, c.estimates.Cols
	c.errors = dense.Shape(slices.Repeat([]float64{math.NaN()}, rows*cols), rows, cols)
}

// Clusters returns how many groups of rows, or stretches of time, robust errors count. It is 0 if they count rows.
func (c *core) Clusters() int { return c.facts.Clusters }
