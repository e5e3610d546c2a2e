package linear

import (
	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/sandwich"
)

// Timing tells robust errors how the rows may lie in time, beside what their source says. The zero value adds nothing.
type Timing struct {
	// Cells holds sources of the same rows, in which the group of a row is its [Cell]. If the fit's own source is in time,
	// the first makes it a panel, whose errors are clustered by group too. Otherwise each is a date, and the errors allow
	// for the first on which the residuals clearly depend.
	Cells []batch.Source
	// InOrder has the errors of independent rows allow for their order, if the residuals clearly are a series in it.
	InOrder bool
}

// Cell returns one number for the group of a row, which is 0 if there are none, and its period, from 0 to 127.
func Cell(group float64, period int) float64 { return sandwich.Cell(group, period) }

// check refuses cells that cannot be the rows of a source.
func (t Timing) check(source batch.Source) error {
	rows, features, _ := source.Dims()
	for _, cells := range t.Cells {
		if err := pass.CheckShape(cells, 1); err != nil {
			return err
		}
		if n, cols, _ := cells.Dims(); n != rows || cols != features || cells.Dependence() == batch.Independent {
			return check.Data("the cells must be the rows of the fit, with groups")
		}
	}
	return nil
}

// Serial reports whether robust errors found that the residuals depend on time, and allow for it. Along is the index
// among [Timing.Cells], or −1 for the order of the rows.
func (c *core) Serial() (along int, found bool) { return c.facts.Along, c.facts.Serial }
