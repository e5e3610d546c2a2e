package prepare

import (
	"errors"
	"math"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/copies"
	"github.com/mercer-go/mercer/run"
)

// seeksCopies reports whether the census is to look for copied rows.
func (p *preparation) seeksCopies() bool {
	return p.Target != "" && p.Group == "" && p.Time == "" && (!p.IgnoresCopies || p.holdsOut())
}

// findCopies makes each row and its copies a unit, if there are enough to matter.
func (p *preparation) findCopies() (err error) {
	// Under this design effect a standard error is off by less than 5%, and it is worth more to match other tools.
	const leastDesignEffect = 1.1
	// Where chance explains less than this, equal rows are copies whatever their other columns hold.
	const nextToNone = 0.05
	// A copy may have an identifier of its own, even one that the method learns from.
	columns := p.all.withoutIdentifiers(p.tallies(p.all))
	var found *copies.Finding
	if columns != nil && len(columns) < len(p.all.Tallies) {
		if found, err = p.copiesIn(columns); err != nil {
			return err
		}
	} else {
		found, columns = p.all.Copies.Finding(), p.inputs
	}
	if found != nil && found.ByChance > nextToNone && p.Columns != nil { // columns that were not chosen may part them
		if columns, err = p.describingColumns(); err != nil {
			return err
		}
		if found, err = p.copiesIn(columns); err != nil {
			return err
		}
	}
	if found == nil || p.Infers && !p.holdsOut() && found.DesignEffect < leastDesignEffect {
		return nil
	}
	p.units = &units{Copies: found, Inputs: columns, Target: p.Target}
	repeats := int(math.Round(found.Share * float64(p.all.Rows)))
	p.data.Warnings = p.data.Warnings.With(run.Warning{Kind: run.CopiedRows, Count: repeats})
	return nil
}

func (p *preparation) copiesIn(columns []string) (*copies.Finding, error) {
	counted, err := p.take(&censusPass{Rows: p.rows, Columns: columns, Task: p.data.Task, Copies: true})
	if err != nil {
		return nil, err
	}
	return counted.Copies.Finding(), nil
}

// describingColumns returns the columns that are neither dropped nor identifiers. A fault in a
// column that is not used refuses nothing, so then it returns the inputs alone.
func (p *preparation) describingColumns() ([]string, error) {
	whole, err := p.take(&censusPass{Rows: p.rows, Drop: p.dropped(), Task: p.data.Task, Screens: true})
	if _, faulty := errors.AsType[*run.DataError](err); faulty {
		return p.inputs, nil
	}
	if err != nil {
		return nil, err
	}
	return whole.withoutIdentifiers(whole.Tallies), nil
}

// withoutIdentifiers names those of the census's columns that are none.
func (c *census) withoutIdentifiers(tallies []feature.Tally) (names []string) {
	for _, tally := range tallies {
		if !c.isIdentifier(tally) {
			names = append(names, tally.Name)
		}
	}
	return names
}
