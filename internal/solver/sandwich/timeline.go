package sandwich

import (
	"iter"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

func init() { pass.Register[*timelinePass]() }

// strands is how many independent parts the groups, or the rows, are dealt into. What different ones share in a period
// is due to time. Products within one are lost, which is one in so many.
const strands = 32

// A timeline sums the residuals and the terms in each period. It has a row for each period of each predictor.
type timeline struct {
	Slopes, Curvatures dense.Mat // a column for each strand
	Terms              dense.Mat // times the curvatures
}

func (f Fit) newTimeline() *timeline {
	height := f.Coefficients.Rows * MostPeriods
	return &timeline{
		Slopes:     dense.New[float64](height, strands),
		Curvatures: dense.New[float64](height, strands),
		Terms:      dense.New[float64](height, f.Coefficients.Cols),
	}
}

func (f Fit) timelineBytes() float64 {
	return 8 * float64(f.Coefficients.Rows*MostPeriods*(2*strands+f.Coefficients.Cols))
}

func (l *timeline) matrices() [3]dense.Mat { return [...]dense.Mat{l.Slopes, l.Curvatures, l.Terms} }

func (l *timeline) Merge(next batch.Summary) error {
	for i, m := range next.(*timeline).matrices() {
		own := l.matrices()[i]
		if err := pass.Alike(m.Rows == own.Rows && m.Cols == own.Cols); err != nil {
			return err
		}
		dense.Accumulate(own, m)
	}
	return nil
}

// periods lists those that have rows.
func (l *timeline) periods() (periods []int) {
	for period := range MostPeriods {
		if l.Terms.At(period, 0) > 0 {
			periods = append(periods, period)
		}
	}
	return periods
}

type timelinePass struct {
	Fit      Fit
	Calendar calendar
	Grouped  bool
}

func (p *timelinePass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*timeline, error) {
	f := p.Fit
	total := f.newTimeline()
	for rows := range batches {
		n := rows.X.Rows
		height := min(f.height(), n)
		block := func(i int) pass.Rows { return rows.Range(i*height, min(n, (i+1)*height)) }
		workers, _ := team.Worth(float64(n * f.width())).Sharing(2 * f.blockBytes())
		parallel.Fold(workers, parallel.Pieces(n, height),
			func() *whitener { return f.newWhitener(team.Alone(), height) },
			func(_, i int, w *whitener) { w.load(block(i)) },
			func(i int, w *whitener) { p.count(total, block(i), w) })
	}
	return total, nil
}

// count adds the rows that a whitener has loaded.
func (p *timelinePass) count(l *timeline, rows pass.Rows, w *whitener) {
	predictors := p.Fit.Coefficients.Rows
	for i := range rows.X.Rows {
		group, period := p.Calendar.read(rows, i)
		if !p.Grouped {
			group = uint64(rows.First + i)
		}
		strand := hash(group) % strands
		for r := range predictors {
			at := r*MostPeriods + period
			curvature := w.curvatures.At(r*predictors+r, i)
			l.Slopes.Row(at)[strand] += w.slopes.At(r, i)
			l.Curvatures.Row(at)[strand] += curvature
			dense.Axpy(l.Terms.Row(at), curvature, w.terms.Row(i))
		}
	}
}
