package prepare

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/copies"
	"github.com/mercer-go/mercer/table"
)

// units says which rows belong together: those of a group, of a period, or the copies of a row. It is nil for
// independent rows, and travels with a pass.
type units struct {
	Column string // of the groups or the times

	IsTime  bool
	Undated bool         // a row without a time counts as the earliest, and is no error
	Starts  dense.Floats // of each period but the first

	Copies *copies.Finding
	Inputs []string
	Target string
}

// findUnits settles the units, once the columns are known.
func (p *preparation) findUnits() error {
	switch {
	case p.Time != "": // the groups of a panel go on into the future, so they do not shape its splits
		p.units = &units{Column: p.Time, IsTime: true, Undated: p.Undated}
		return p.cutPeriods(p.units)
	case p.Group != "":
		p.units = &units{Column: p.Group}
	case p.all.Copies != nil:
		return p.findCopies()
	}
	return nil
}

// cutPeriods cuts the times into periods of about equal numbers of rows.
func (p *preparation) cutPeriods(u *units) error {
	const periods = 100 // so that a tenth of the rows has enough for a standard error
	found, err := p.sampleKeys(u)
	if err != nil {
		return err
	}
	times := found.Keys
	dense.Scale(times, -1)
	slices.Sort(times)
	last := times[0]
	for i := 1; i < periods; i++ {
		if start := times[i*len(times)/periods]; start > last {
			u.Starts = append(u.Starts, start)
			last = start
		}
	}
	return nil
}

func (u *units) dependence() batch.Dependence {
	switch {
	case u == nil:
		return batch.Independent
	case u.IsTime:
		return batch.InTime
	}
	return batch.Grouped
}

// of returns the unit of each row of t, whose first row has that number, or nil if the rows are independent.
func (u *units) of(team parallel.Team, t *table.Table, first int) ([]float64, error) {
	switch {
	case u == nil:
		return nil, nil
	case u.Copies != nil:
		return u.ofCopies(team, t, first)
	}
	col, err := find(t, u.Column)
	if err != nil {
		return nil, err
	}
	if !u.IsTime {
		return copies.Groups(t, col), nil
	}
	periods := columnOf(team, t, col)
	for row, time := range periods {
		period, starts := slices.BinarySearch(u.Starts, time)
		if starts {
			period++
		}
		periods[row] = float64(period)
	}
	return periods, nil
}

func (u *units) ofCopies(team parallel.Team, t *table.Table, first int) ([]float64, error) {
	columns := make([]int, len(u.Inputs))
	for i, name := range u.Inputs {
		var err error
		if columns[i], err = find(t, name); err != nil {
			return nil, err
		}
	}
	target, err := find(t, u.Target)
	if err != nil {
		return nil, err
	}
	return u.Copies.Units(team, t, columns, target, first), nil
}

// keys returns a key for each row of a part's batch, by which a split orders the selected ones. Rows with the same key
// stay together, and the lowest are held out first. That of a time falls as the time rises, and any other is random.
func (u *units) keys(team parallel.Team, p *part, seed uint64) ([]float64, error) {
	if u.IsTime {
		return u.timeKeys(team, p)
	}
	keys, err := u.of(team, p.Table, p.First)
	for row, unit := range keys {
		keys[row] = copies.Key(copies.Mix(seed, uint64(unit)))
	}
	return keys, err
}

func (u *units) timeKeys(team parallel.Team, p *part) ([]float64, error) {
	col, err := find(p.Table, u.Column)
	if err != nil {
		return nil, err
	}
	keys := columnOf(team, p.Table, col)
	for _, row := range p.numbers(0, p.count()) {
		switch time := keys[row]; {
		case u.Undated && math.IsNaN(time):
			keys[row] = math.MaxFloat64
		case p.Column(col).Kind == table.Category || !check.IsFinite(time):
			return nil, notANumber(p.Table, row, col)
		default:
			keys[row] = -time
		}
	}
	return keys, nil
}
