package compare

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/survey"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

func init() {
	pass.RegisterType[*groupPass]()
	pass.RegisterType[*groupCensus]()
}

// A grouping numbers the groups of each sample from zero, in the order in which they first appear.
type grouping struct {
	counts [2]int
	held   []int32 // the group of each row of the pool
	index  groupIndex
}

// A groupIndex lets a pass find the group of any row: by its key in a column, or else by the row's number.
type groupIndex struct {
	Column  string
	Keys    [2][]uint64 // of each sample's groups
	Numbers []int32     // by pooled row
}

// groupBytes is the memory that a group takes: its key, and an entry in a map that may be half empty.
const groupBytes = 48

func (g groupIndex) bytes() float64 {
	return groupBytes*float64(len(g.Keys[0])+len(g.Keys[1])) + 4*float64(len(g.Numbers))
}

// A numbering gives keys numbers in the order in which they come.
type numbering struct {
	Keys    []uint64
	numbers map[uint64]int32 // made at first use
}

func (n *numbering) number(key uint64) int32 {
	if n.numbers == nil {
		n.numbers = make(map[uint64]int32, len(n.Keys))
		for number, known := range n.Keys {
			n.numbers[known] = int32(number)
		}
	}
	number, known := n.numbers[key]
	if !known {
		number = int32(len(n.Keys))
		n.numbers[key] = number
		n.Keys = append(n.Keys, key)
	}
	return number
}

// numberGroups returns the grouping that has a label for each pooled row. Held lists the rows of the pool, or is nil
// for all.
func numberGroups(labels []int, sizes [2]int, held []int) *grouping {
	var sides [2]numbering
	numbers := make([]int32, len(labels))
	for row, label := range labels {
		side, _ := locate(sizes, row)
		numbers[row] = sides[side].number(uint64(label))
	}
	g := &grouping{counts: [2]int{len(sides[0].Keys), len(sides[1].Keys)}, held: numbers}
	if held != nil {
		g.index.Numbers = numbers
		g.held = make([]int32, len(held))
		for i, row := range held {
			g.held[i] = numbers[row]
		}
	}
	return g
}

// groupKeys gives each row of a table a key for its cell in one column. Keys that collide only join two groups, which
// keeps the level.
type groupKeys struct {
	table  *table.Table
	index  int
	values dense.Mat
	levels []uint64 // their keys, for a category
}

// longestCode is the most letters in a label whose case can matter, as in [table.Spellings].
const longestCode = 2

func groupKeysOf(t *table.Table, name string) (groupKeys, error) {
	index, err := t.Find(name)
	if err != nil {
		return groupKeys{}, err
	}
	c := t.Column(index)
	keys := groupKeys{table: t, index: index, values: dense.From(t.Values())}
	for _, level := range c.Levels {
		if utf8.RuneCountInString(level) > longestCode { // batches may settle on different spellings
			level = table.Fold(level)
		}
		keys.levels = append(keys.levels, xxh3.HashString(level))
	}
	return keys, c.Fault
}

func (k *groupKeys) at(row int) (uint64, error) {
	switch v := k.values.At(row, k.index); {
	case math.IsNaN(v):
		return 0, k.table.Fault(row, k.index, "the group is missing")
	case k.levels != nil:
		return k.levels[int(v)], nil
	case v == 0: // of either sign
		return 0, nil
	default:
		return math.Float64bits(v), nil
	}
}

// A groupPass numbers the groups of a column.
type groupPass struct {
	Schema shard.Schema
	Column string
	InA    int   // shards
	Held   []int // the rows of the pool, or nil for all
}

// A groupCensus holds the groups of each sample, and those of its rows that the pool holds.
type groupCensus struct {
	Groups [2]numbering
	Held   [2][]int32
}

// run returns the grouping of a pool with those sizes.
func (p groupPass) run(team parallel.Team, source shard.Source, sizes [2]int) (*grouping, error) {
	c, err := survey.Run[*groupCensus](team, source, &p)
	if err != nil {
		return nil, err
	}
	g := &grouping{held: slices.Concat(c.Held[0], c.Held[1])}
	for side, groups := range c.Groups {
		if err := pass.Alike(len(c.Held[side]) == sizes[side] && c.whole(side)); err != nil {
			return nil, err
		}
		g.counts[side] = len(groups.Keys)
	}
	if p.Held != nil {
		g.index = groupIndex{Column: p.Column, Keys: [2][]uint64{c.Groups[0].Keys, c.Groups[1].Keys}}
	}
	return g, nil
}

func (p *groupPass) Summarize(in *shard.Input) (shard.Summary, error) {
	side := 0
	if in.Index >= p.InA {
		side = 1
	}
	c := &groupCensus{}
	groups := &c.Groups[side]
	most := int(in.Budget.Bytes() / (2 * groupBytes)) // the other sample may have as many
	for batch, err := range in.Batches(p.Schema) {
		if err != nil {
			return nil, err
		}
		keys, err := groupKeysOf(batch.Table, p.Column)
		if err != nil {
			return nil, err
		}
		rows, _ := batch.Dims()
		held := pass.Within(p.Held, batch.First, rows)
		for row := range rows {
			key, err := keys.at(row)
			if err != nil {
				return nil, err
			}
			number := groups.number(key)
			if count := len(groups.Keys); count > most {
				return nil, in.Budget.Reserve(2*groupBytes*float64(count), "numbering the groups so far", "")
			}
			if p.Held == nil {
				c.Held[side] = append(c.Held[side], number)
			} else if len(held) > 0 && held[0] == row {
				c.Held[side] = append(c.Held[side], number)
				held = held[1:]
			}
		}
	}
	groups.numbers = nil
	return c, nil
}

// whole reports whether every held row of a sample is in a group that it has.
func (c *groupCensus) whole(side int) bool {
	unknown := func(number int32) bool { return number < 0 || int(number) >= len(c.Groups[side].Keys) }
	return !slices.ContainsFunc(c.Held[side], unknown)
}

// Merge takes in the groups of later rows.
func (c *groupCensus) Merge(summary shard.Summary) error {
	next := summary.(*groupCensus)
	for side, groups := range next.Groups {
		if err := pass.Alike(next.whole(side)); err != nil {
			return err
		}
		if len(c.Groups[side].Keys) == 0 {
			c.Groups[side], c.Held[side] = groups, next.Held[side]
			continue
		}
		renumbered := make([]int32, len(groups.Keys))
		for number, key := range groups.Keys {
			renumbered[number] = c.Groups[side].number(key)
		}
		for _, number := range next.Held[side] {
			c.Held[side] = append(c.Held[side], renumbered[number])
		}
	}
	return nil
}

// A memberFinder says which member of a deal each row of one shard is, or belongs to.
type memberFinder struct {
	groups *groupIndex // nil if rows move alone
	sizes  [2]int

	side          int
	pooled, first int // the number of the batch's first row, among all rows and in its own sample
	keys          groupKeys
	numbering     numbering
}

func changed() error { return check.Data("it has changed: an earlier pass read other rows") }

// load moves on to a batch.
func (f *memberFinder) load(batch shard.Batch) (err error) {
	f.pooled = batch.First
	f.side, f.first = locate(f.sizes, batch.First)
	if rows, _ := batch.Dims(); f.first+rows > f.sizes[f.side] {
		return changed()
	}
	if f.groups != nil && f.groups.Numbers == nil {
		f.numbering.Keys = slices.Clip(f.groups.Keys[f.side])
		f.keys, err = groupKeysOf(batch.Table, f.groups.Column)
	}
	return err
}

// find returns the member for a row of the batch.
func (f *memberFinder) find(row int) (int, error) {
	if f.groups == nil {
		return f.first + row, nil
	}
	if f.groups.Numbers != nil {
		return int(f.groups.Numbers[f.pooled+row]), nil
	}
	key, err := f.keys.at(row)
	if err != nil {
		return 0, err
	}
	number := int(f.numbering.number(key))
	if number >= len(f.groups.Keys[f.side]) {
		return 0, changed()
	}
	return number, nil
}
