package prepare

import (
	"cmp"
	"math"
	"slices"

	"github.com/zeebo/xxh3"
	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/internal/survey"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/summary"
	"github.com/mercer-go/mercer/table"
)

func init() {
	pass.RegisterType[*keysPass]()
	pass.RegisterType[*keys]()
}

// A key orders the rows for a split. Rows with the same key stay together, and the lowest are held out first. That of
// a group is random, and that of a time falls as the time rises.
type key struct {
	Column string
	IsTime bool
	Seed   uint64
}

func (p *preparation) key() *key {
	if p.Group == "" && p.Time == "" {
		return nil
	}
	return &key{Column: cmp.Or(p.Group, p.Time), IsTime: p.Time != "", Seed: p.Seed}
}

// of returns a function that gives the key of one of a part's rows.
func (k *key) of(p *part) (func(row int) float64, error) {
	col, err := find(p.Table, k.Column)
	if err != nil {
		return nil, err
	}
	c := p.Column(col)
	values := dense.From(p.Values())
	if k.IsTime {
		for _, row := range p.numbers(0, p.count()) {
			if c.Kind == table.Category || !check.IsFinite(values.At(row, col)) {
				return nil, notANumber(p.Table, row, col)
			}
		}
		return func(row int) float64 { return -values.At(row, col) }, nil
	}
	// A group is known by its folded text, since each batch numbers its levels and joins their spellings by itself.
	levels := make([]uint64, len(c.Levels))
	for i, level := range c.Levels {
		levels[i] = xxh3.HashString(table.Fold(level))
	}
	return func(row int) float64 {
		const spareBits = 64 - 53 // that a float64 cannot hold
		v := values.At(row, col)
		identity := math.Float64bits(v)
		if c.Kind == table.Category && !table.IsMissing(v) {
			identity = levels[int(v)]
		}
		return float64(hash(k.Seed, identity, 0) >> spareBits)
	}, nil
}

// ofAll returns the key of every row of t, or nil without a key.
func (k *key) ofAll(t *table.Table) ([]float64, error) {
	if k == nil {
		return nil, nil
	}
	p := &part{Batch: shard.Batch{Table: t}}
	keyOf, err := k.of(p)
	if err != nil {
		return nil, err
	}
	keys := make([]float64, p.count())
	for row := range keys {
		keys[row] = keyOf(row)
	}
	return keys, nil
}

// A keysPass lists every Step-th row of the source that is selected, with its key or else its class.
type keysPass struct {
	Rows    selection
	Key     *key
	Classes []string
	Step    int
}

type keys struct {
	Rows    []int // in the source
	Keys    dense.Floats
	Classes []int32
	Column  string     // of the keys
	Kind    table.Kind // of that column
}

func (k *keysPass) Summarize(in *shard.Input) (shard.Summary, error) {
	found := &keys{}
	target := NewTarget(k.Rows.Target, k.Classes)
	err := k.Rows.each(in, func(p *part) (err error) {
		var keyOf func(int) float64
		if k.Key != nil {
			if keyOf, err = k.Key.of(p); err != nil {
				return err
			}
			col, _ := find(p.Table, k.Key.Column)
			found.Column, found.Kind = k.Key.Column, p.Column(col).Kind
		}
		classOf := target.classOf(p.Table, p.target)
		for _, row := range p.numbers(0, p.count()) {
			if (p.First+row)%k.Step != 0 {
				continue
			}
			found.Rows = append(found.Rows, p.First+row)
			if keyOf != nil {
				found.Keys = append(found.Keys, keyOf(row))
			} else if k.Classes != nil {
				found.Classes = append(found.Classes, int32(classOf(row)))
			}
		}
		return nil
	})
	return found, err
}

func (k *keys) Merge(later shard.Summary) error {
	next := later.(*keys)
	if k.Column == "" {
		k.Column, k.Kind = next.Column, next.Kind
	}
	// One group would have two keys, and could fall on both sides of a split.
	if next.Column != "" && next.Kind != k.Kind {
		return mixedKinds(k.Column)
	}
	k.Rows = append(k.Rows, next.Rows...)
	k.Keys = append(k.Keys, next.Keys...)
	k.Classes = append(k.Classes, next.Classes...)
	return nil
}

// keys lists every step-th row, and refuses keys that are all the same.
func (p *preparation) keys(step int) (*keys, error) {
	listing := &keysPass{Rows: p.rows, Key: p.key(), Step: step}
	listing.Rows.Split = nil
	if p.data.Task == summary.Classify {
		listing.Classes = p.all.target().distinct(p.joinsSpellings())
	}
	found, err := survey.Run[*keys](p.team, p.source, listing)
	if err != nil {
		return nil, err
	}
	if listing.Key != nil && (len(found.Keys) == 0 || floats.Min(found.Keys) == floats.Max(found.Keys)) {
		const problem = "every row has the same value, so the rows cannot be split by it"
		return nil, &run.DataError{Column: listing.Key.Column, Problem: problem}
	}
	return found, nil
}

// splitByKey holds out the rows with the lowest keys: about count of them, but never all.
func (p *preparation) splitByKey(count int) (*split, error) {
	const mostKeys = 250_000 // that place a threshold to a small part of the held-out rows
	found, err := p.keys(parallel.Pieces(p.all.Rows, mostKeys))
	if err != nil {
		return nil, err
	}
	sorted := found.Keys
	slices.Sort(sorted)
	wanted := parallel.Pieces(count*len(sorted), p.all.Rows)
	belowLast, _ := slices.BinarySearch(sorted, sorted[len(sorted)-1])
	return &split{Key: p.key(), Threshold: sorted[min(wanted, belowLast)-1]}, nil
}

// deal returns the fold of each row that has a target, and its number in the source.
func (p *preparation) deal(count int) (tune.Folds, []int, error) {
	found, err := p.keys(1)
	if err != nil {
		return nil, nil, err
	}
	deal := tune.Deal{Rows: len(found.Rows), Folds: count, Seed: p.Seed}
	deal.Classes, deal.Groups, deal.InOrder = found.Classes, found.Keys, p.Time != ""
	return deal.Deal(), found.Rows, nil
}
