package compare

import (
	"slices"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/survey"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

// A loader makes the pool of a source.
type loader struct {
	Tables
	team   parallel.Team
	source shard.Source
	inA    int // shards
	sizes  [2]int
	census *survey.Census
	held   []int // the rows of the pool, in order, or nil for all
}

func (l *loader) load() (p pool, warnings run.Warnings, err error) {
	if err := l.survey(); err != nil {
		return p, nil, err
	}
	if p.table, err = l.gather(); err != nil {
		return p, nil, err
	}
	p.sizes = l.sizes
	if l.held != nil {
		heldOfA, _ := slices.BinarySearch(l.held, l.sizes[0])
		p.sizes = [2]int{heldOfA, len(l.held) - heldOfA}
	}
	if p.groups, err = l.grouping(p.sizes); err != nil {
		return p, nil, err
	}
	encoding, err := l.encoding(p.table)
	if err != nil {
		return p, nil, err
	}
	p.width = encoding.Width()
	p.encode = encodeRows(l.team, encoding, p.table)

	warnings = l.census.Warnings
	for j := range l.census.Tallies {
		warnings = append(warnings, p.table.Column(j).Warnings...) // of spellings that differ between the shards
	}
	if l.held != nil {
		p.whole = l.whole(encoding, p.groups)
		warnings = append(warnings, run.Warning{Kind: run.SampledColumns, Count: len(l.held)})
	}
	return p, warnings, nil
}

// survey takes the census, and decides which rows to hold.
func (l *loader) survey() (err error) {
	_, inMemory := l.source.(shard.Tables)
	// If all the rows are held they are tallied then, so that the encoding does not depend on how they were cut.
	// Where another pass costs nothing, the tallies wait until they are known to be needed.
	p := censusPass{Columns: l.Columns, Drop: l.Drop, NamesOnly: inMemory}
	if l.Group != "" {
		p.Drop = append(slices.Clip(p.Drop), l.Group)
	}
	if l.census, err = p.run(l.team, l.source); err != nil {
		return err
	}
	for i, rows := range l.source.Rows() {
		if i < l.inA {
			l.sizes[0] += rows
		} else {
			l.sizes[1] += rows
		}
	}
	if err := l.admit(l.sizes); err != nil {
		return err
	}
	if l.held, err = l.rowsToHold(l.census.Rows, len(l.census.Tallies), inMemory); err != nil {
		return err
	}
	if l.held != nil && p.NamesOnly {
		p.NamesOnly = false
		l.census, err = p.run(l.team, l.source)
	}
	return err
}

// gather returns the rows of the pool.
func (l *loader) gather() (*table.Table, error) {
	if tables, inMemory := l.source.(shard.Tables); inMemory {
		return gatherInMemory(tables, namesOf(l.census), l.held)
	}
	if l.held == nil {
		return l.census.Gather(l.team, l.source, dense.Indexes(l.census.Rows))
	}
	return l.census.Gather(l.team, l.source, l.held)
}

func (l *loader) schema() shard.Schema {
	schema := l.census.Schema()
	if l.Group != "" { // long numbers would be rounded into one
		schema.Categories = append(schema.Categories, l.Group)
	}
	return schema
}

// grouping returns that of a pool with those sizes, or nil if rows move alone.
func (l *loader) grouping(sizes [2]int) (*grouping, error) {
	switch {
	case l.Group != "":
		return groupPass{Schema: l.schema(), Column: l.Group, InA: l.inA, Held: l.held}.run(l.team, l.source, sizes)
	case l.Groups != nil:
		return numberGroups(l.Groups, l.sizes, l.held), nil
	}
	return nil, nil
}

func (l *loader) encoding(pooled *table.Table) (*feature.Encoding, error) {
	encoder := feature.Encoder{Scale: l.Scale, MaxLevels: mostLevels, NaNIsMissing: true, Budget: l.Budget}
	if l.held == nil {
		return encoder.Fit(l.team.Context(), pooled, dense.Indexes(len(l.census.Tallies)))
	}
	encoding, _, err := encoder.FitTallies(l.census.Tallies)
	return encoding, err
}

func encodeRows(team parallel.Team, encoding *feature.Encoding, t *table.Table) func([]int) (dense.Mat, error) {
	return func(rows []int) (dense.Mat, error) {
		x, _, err := encoding.Apply(team.Context(), t.Select(rows), team.Budget)
		if err != nil {
			return dense.Mat{}, err
		}
		return dense.From(x), nil
	}
}

func (l *loader) whole(encoding *feature.Encoding, groups *grouping) *whole {
	p := featurePass{Schema: l.schema(), Encoding: encoding, Sizes: l.sizes}
	if groups != nil {
		p.Groups = &groups.index
	}
	team, source := l.team, l.source // and not the census, whose tallies can be large
	sumFeatures := func(d deal, banks []bankSpec) (featureSums, error) {
		p.Deal, p.Banks = d, banks
		return p.run(team, source)
	}
	return &whole{sizes: l.sizes, rows: l.held, sumFeatures: sumFeatures}
}
