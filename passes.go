package mercer

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/pass"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/fit/auto"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

func init() {
	pass.RegisterType[*trianglePass]()
	pass.RegisterType[*triangle]()
	pass.RegisterType[*censusPass]()
	pass.RegisterType[*filteredCensus]()
	pass.RegisterType[*leaveOutPass]()
	pass.RegisterType[*logisticPass]()
	pass.RegisterType[*nystromPass]()
}

// examples says how a pass turns a table into rows to learn from.
type examples struct {
	Schema   shard.Schema
	Filter   filter
	Skip     []int // sorted rows that are held out
	Encoding *feature.Encoding
	Classes  []string
	// The rows' weights are multiplied by Unit, and by that of their class if there are any.
	Unit         float64
	ClassWeights []float64
}

// each visits the encoded rows of a shard, a few megabytes at a time.
func (e *examples) each(in *shard.Input, visit func(auto.Data) error) (err error) {
	team := parallel.New(in.Context, in.Budget)
	for b, err := range in.Batches(e.Schema) {
		if err != nil {
			return err
		}
		rows, _ := b.Dims()
		t, err := e.Filter.Apply(b.Table, pass.Within(e.Skip, b.First, rows)...)
		if err != nil {
			return err
		}
		if t == nil {
			continue
		}
		for piece := range t.Pieces(e.Encoding.Width()) {
			d, err := e.of(team, piece)
			if err == nil && d.X.Rows > 0 {
				err = visit(d)
			}
			if err != nil {
				return err
			}
		}
	}
	return err
}

// of encodes rows that have passed the filter, without those of a class that is not known.
func (e *examples) of(team parallel.Team, t *table.Table) (d auto.Data, err error) {
	x, _, err := e.Encoding.Apply(team.Context(), t, team.Budget)
	if err != nil {
		return d, err
	}
	if d.X = dense.From(x); e.Filter.Target == "" {
		return d, nil
	}
	target, _ := t.Find(e.Filter.Target) // the filter found both
	if e.Classes == nil {
		d.Y, err = numbersOf(team, t, target)
	} else {
		_, d.Y, err = classesOf(team, t, target, e.Classes)
	}
	if weighting, _ := t.Find(e.Filter.Weights); err == nil && e.Filter.Weights != "" {
		d.Weights, err = weightsOf(team, t, weighting)
		dense.Scale(d.Weights, cmp.Or(e.Unit, 1))
	}
	if err != nil || e.Classes == nil {
		return d, err
	}
	if d = d.Known(); e.ClassWeights != nil {
		if d.Weights == nil {
			d.Weights = slices.Repeat([]float64{1}, len(d.Y))
		}
		for i, class := range d.Y {
			d.Weights[i] *= e.ClassWeights[int(class)]
		}
	}
	return d, nil
}

// A trianglePass factors √w·[1, features, target], about an origin near their means.
type trianglePass struct {
	Examples examples
	Origin   []float64 // of the features, and then of any target
}

// A triangle is Rᵀ from that QR. It holds what the centred moments do, with twice the digits.
type triangle struct{ L dense.Mat }

func (p *trianglePass) Summarize(in *shard.Input) (shard.Summary, error) {
	team, size, width := parallel.New(in.Context, in.Budget), len(p.Origin)+1, p.Examples.Encoding.Width()
	total := &triangle{dense.New[float64](size, size)}
	return total, p.Examples.each(in, func(d auto.Data) error {
		dense.Absorb(team, total.L, moments.Triangle(team, d.X.Rows, size, func(dst dense.Mat, first int) {
			simd.For[float64]().Shift(dst.Data[1:], dst.Stride, d.X.Data[first*d.X.Stride:], d.X.Stride, dst.Rows, p.Origin[:width])
			for i := range dst.Rows {
				if dst.Set(i, 0, 1); size > width+1 {
					dst.Set(i, size-1, d.Y[first+i]-p.Origin[width])
				}
				if d.Weights != nil {
					dense.Scale(dst.Row(i), math.Sqrt(d.Weights[first+i]))
				}
			}
		}))
		return team.Err()
	})
}

func (t *triangle) Merge(summary shard.Summary) error {
	next := summary.(*triangle).L
	if err := archive.Expect(next.Rows == t.L.Rows && next.Cols == t.L.Rows); err != nil {
		return err
	}
	dense.Absorb(parallel.New(context.Background(), run.Budget{}), t.L, next)
	return nil
}

// A standIn is rows, two for each column, with the same mean and covariance as all the data. A learner that depends on
// nothing else gives the same answer on them.
type standIn struct {
	rows   dense.Mat
	mean   []float64
	weight float64 // of the data
}

// standIn returns the mean plus and minus each column of the covariance's root, times stretch.
func (t *triangle) standIn(origin []float64, stretch float64) standIn {
	size := len(origin)
	s := standIn{dense.New[float64](2*size, size), slices.Clone(origin), t.L.At(0, 0) * t.L.At(0, 0)}
	for j := range s.mean {
		s.mean[j] += t.L.At(j+1, 0) / t.L.At(0, 0)
		for i := range size {
			step := stretch * math.Sqrt(float64(size)/s.weight) * t.L.At(j+1, i+1)
			s.rows.Set(2*i, j, s.mean[j]+step)
			s.rows.Set(2*i+1, j, s.mean[j]-step)
		}
	}
	return s
}

// A leaveOutPass sums ridge's squared leave-one-out errors at several penalties. With u the centred features along
// Axes, a row's fit is uᵀ·Fits and its leverage w·(Base + (u∘u)ᵀ·Leverages), with a column of each for each penalty.
type leaveOutPass struct {
	Examples              examples
	Mean                  []float64 // of the features and the target
	Base                  float64
	Axes, Fits, Leverages dense.Mat
}

func (p *leaveOutPass) Summarize(in *shard.Input) (shard.Summary, error) {
	const height = 1024
	team, width, sums := parallel.New(in.Context, in.Budget), p.Axes.Cols, dense.New[float64](1, p.Fits.Cols)
	us, allFits, allLeverages := dense.New[float64](height, p.Axes.Rows), dense.New[float64](height, sums.Cols), dense.New[float64](height, sums.Cols)
	return &pass.Sum{Matrices: []dense.Mat{sums}}, p.Examples.each(in, func(d auto.Data) error {
		simd.For[float64]().Shift(d.X.Data, d.X.Stride, d.X.Data, d.X.Stride, d.X.Rows, p.Mean[:width])
		for from := 0; from < d.X.Rows; from += height {
			rows := min(height, d.X.Rows-from)
			u, fits, leverages := us.RowRange(0, rows), allFits.RowRange(0, rows), allLeverages.RowRange(0, rows)
			dense.Mul(team, simd.Set, u, d.X.RowRange(from, from+rows), p.Axes, dense.TransB)
			dense.Mul(team, simd.Set, fits, u, p.Fits, dense.Plain)
			dense.Multiply(us.Data, us.Data)
			dense.Mul(team, simd.Set, leverages, u, p.Leverages, dense.Plain)
			for i := range rows {
				w, y := 1.0, d.Y[from+i]-p.Mean[width]
				if d.Weights != nil {
					w = d.Weights[from+i]
				}
				for k, fit := range fits.Row(i) {
					miss := (y - fit) / (1 - w*(p.Base+leverages.At(i, k)))
					sums.Data[k] += w * miss * miss
				}
			}
		}
		return team.Err()
	})
}

// A logisticPass sums the derivatives of the loss at a saved model.
type logisticPass struct {
	Examples examples
	Model    []byte
}

func (p *logisticPass) Summarize(in *shard.Input) (shard.Summary, error) {
	m, err := linear.LoadLogistic(bytes.NewReader(p.Model))
	if err != nil {
		return nil, err
	}
	sum := mat.NewDense(m.Size(), m.Size(), nil)
	return &pass.Sum{Matrices: []dense.Mat{dense.From(sum)}}, p.Examples.each(in, func(d auto.Data) error {
		classes := make([]int32, len(d.Y))
		for i, class := range d.Y {
			classes[i] = int32(class)
		}
		return m.AddDerivatives(in.Context, sum, dense.Gonum(d.X), classes, d.Weights, in.Budget)
	})
}

// A nystromPass sums the cross products of a basis, on the features or on a view of them.
type nystromPass struct {
	Examples examples
	View     *auto.View
	Basis    *krr.Basis
}

func (p *nystromPass) Summarize(in *shard.Input) (shard.Summary, error) {
	sum := mat.NewDense(p.Basis.Size(), p.Basis.Size(), nil)
	return &pass.Sum{Matrices: []dense.Mat{dense.From(sum)}}, p.Examples.each(in, func(d auto.Data) error {
		x, y := dense.Gonum(d.X), dense.Gonum(auto.Targets(d.Y, len(p.Examples.Classes), 1))
		if p.View != nil {
			x, y = p.View.Of(d)
		}
		return p.Basis.Add(in.Context, sum, x, y, d.Weights, in.Budget)
	})
}
