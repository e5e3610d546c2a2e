package sandwich

import (
	"iter"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

func init() { pass.Register[*periodsPass]() }

// MostPeriods is how many periods are told apart.
const MostPeriods = 128

// Cell returns one number for a group and a period below MostPeriods. It keeps the last 46 bits of the group.
func Cell(group float64, period int) float64 {
	const groups = 1 << 53 / MostPeriods
	return float64(uint64(int64(group))%groups*MostPeriods + uint64(period))
}

// A calendar says what the group and the period of a row are.
type calendar struct {
	Cells bool // the source's groups are made by Cell
	// Otherwise, if Span is set, the times are so many whole numbers from First on. They are the source's groups, or the
	// rows' own numbers if it has none.
	First, Span float64
}

// read returns those of row i.
func (c calendar) read(rows pass.Rows, i int) (group uint64, period int) {
	value := float64(rows.First + i)
	if rows.Groups != nil {
		value = rows.Groups[i]
	}
	switch {
	case c.Cells:
		return uint64(value) / MostPeriods, int(uint64(value) % MostPeriods)
	case c.Span > 0:
		return 0, int((value - c.First) * min(c.Span, MostPeriods) / c.Span)
	}
	return uint64(int64(value)), 0
}

// eras is how many stretches of time are clusters. They are few so that they are long, and so nearly independent even
// if the noise is slow to forget. Student's t pays for that with intervals about a fifth wider.
const eras = 8

// A clustering says which cluster a row is in: that of its group, of its era, or of both.
type clustering struct {
	Calendar    calendar
	ByGroup     bool
	First, Span int    // of the periods that are cut into eras, if Span is set
	Buckets     uint64 // if set, clusters are dealt by their hashes into so many
}

// byBoth reports whether a cluster is a group within an era. Only the variance of those is of use.
func (c clustering) byBoth() bool { return c.ByGroup && c.Span > 0 }

func (c clustering) key(rows pass.Rows, i int) uint64 {
	group, period := c.Calendar.read(rows, i)
	if c.Span > 0 {
		era := uint64((period - c.First) * eras / c.Span)
		if !c.ByGroup {
			return era
		}
		group = group*eras + era
	}
	if c.Buckets > 0 {
		return hash(group) % c.Buckets
	}
	return hash(group)
}

// hash is the finaliser of SplitMix64, which gives different numbers different hashes.
func hash(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// calendarOf returns that of a source in time.
func calendarOf(team parallel.Team, source batch.Source) (calendar, error) {
	found, err := pass.Run(team, source, &periodsPass{})
	if err != nil {
		return calendar{}, err
	}
	return calendar{First: found.Ends[0], Span: found.Ends[1] - found.Ends[0] + 1}, nil
}

// A periodsPass finds the first period and the last.
type periodsPass struct{}

type periods struct{ Ends dense.Floats }

func (*periodsPass) Summarize(_ parallel.Team, batches iter.Seq[pass.Rows]) (*periods, error) {
	found := &periods{[]float64{math.Inf(1), math.Inf(-1)}}
	for rows := range batches {
		found.widen(floats.Min(rows.Groups), floats.Max(rows.Groups))
	}
	return found, nil
}

func (p *periods) widen(first, last float64) {
	p.Ends[0] = min(p.Ends[0], first)
	p.Ends[1] = max(p.Ends[1], last)
}

func (p *periods) Merge(summary batch.Summary) error {
	next := summary.(*periods)
	if err := pass.Alike(len(p.Ends) == 2 && len(next.Ends) == 2); err != nil {
		return err
	}
	p.widen(next.Ends[0], next.Ends[1])
	return nil
}
