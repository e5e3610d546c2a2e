package compare

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/internal/survey"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
)

func init() { pass.RegisterType[*featurePass]() }

// sampleRows is the most that a test by passes holds.
const sampleRows = 100_000

// Streams returns an error that names the setting which needs all the rows in memory, if there is one.
func (s Tables) Streams() error {
	name := "group"
	if s.Exact {
		name = "exact"
	} else if s.Group == "" && s.Groups == nil {
		return nil
	}
	return &run.SettingError{Name: name, Problem: "needs all the rows in memory; without it the test can stream"}
}

// RunFrom is Run by passes over rows that need not fit in memory. The first inA shards are A, and the others B. The
// kernels' sums are those of Run. The columns and the witnesses come from a sample of up to 100,000 rows.
func (s Tables) RunFrom(ctx context.Context, source shard.Source, inA int) (*Result, error) {
	if err := cmp.Or(s.Validate(), s.Streams()); err != nil {
		return nil, err
	}
	if inA < 1 || inA >= len(source.Rows()) {
		return nil, check.Data("each sample needs a shard")
	}
	team := parallel.New(ctx, s.Budget)
	census, err := survey.Take(team, source, s.Columns, s.Drop)
	if err != nil {
		return nil, err
	}
	encoding, _, err := s.encoder().FitTallies(census.Tallies)
	if err != nil {
		return nil, err
	}
	var sizes [2]int
	for i, rows := range source.Rows() {
		sizes[min(i/inA, 1)] += rows
	}
	n, most := census.Rows, min(sampleRows, max(2000, int(s.Budget.Bytes())/(150*len(census.Tallies))))
	rows := slices.Concat(s.bandwidthRows(n), tune.Sample(most, n, rand.New(rand.NewPCG(s.Seed, subsampleStream))))
	slices.Sort(rows)
	rows = slices.Compact(rows)
	sample, err := census.Gather(team, source, rows)
	if err != nil {
		return nil, err
	}
	inSample, _ := slices.BinarySearch(rows, sizes[0])
	p := s.poolOf(ctx, sample, encoding, inSample)
	if len(rows) < n {
		p.whole = &whole{sizes, rows, func(features featurePass) ([]dense.Mat, error) {
			features.Schema, features.Encoding = census.Schema(), encoding
			sum, err := survey.Run[*pass.Sum](team, source, &features)
			if err != nil {
				return nil, err
			}
			return sum.Matrices, archive.Expect(len(sum.Matrices) == len(features.Kernels))
		}}
		census.Warnings = append(census.Warnings, run.Warning{Kind: run.SampledColumns, Count: len(rows)})
	}
	return s.test(ctx, p, sample, census.Warnings)
}

// A whole is the data of which a pool holds a sample.
type whole struct {
	sizes [2]int
	rows  []int // that the pool holds, in order
	sum   func(featurePass) ([]dense.Mat, error)
}

// A featurePass sums each bank's features by unit.
type featurePass struct {
	Schema   shard.Schema
	Encoding *feature.Encoding
	Deal     deal
	Kernels  []string // by bank
	Seeds    []uint64
}

func (p *featurePass) Summarize(in *shard.Input) (summary shard.Summary, err error) {
	team, sum, banks := parallel.New(in.Context, in.Budget), &pass.Sum{}, make([]bank, len(p.Kernels))
	for i, text := range p.Kernels {
		k, err := kernel.Parse(text)
		if err == nil {
			banks[i], err = summingBank(k, p.Seeds[i], p.Encoding.Width(), p.Deal.units())
		}
		if err != nil {
			return nil, err
		}
		sum.Matrices = append(sum.Matrices, banks[i].sums)
	}
	for batch, err := range in.Batches(p.Schema) {
		if err != nil {
			return nil, err
		}
		first := batch.First
		for t := range batch.Pieces(p.Encoding.Width()) {
			x, _, err := p.Encoding.Apply(in.Context, t, in.Budget)
			if err != nil {
				return nil, err
			}
			units := make([]uint16, x.RawMatrix().Rows)
			for i := range units {
				units[i], first = p.Deal.unit(first), first+1
			}
			addFeatures(team, banks, dense.From(x), units)
		}
	}
	return sum, cmp.Or(err, team.Err())
}
