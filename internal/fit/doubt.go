package fit

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/fit/output"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// A Reach is what a model needs, beside its encoding, to widen the intervals and sets of rows beyond its data.
type Reach struct {
	Target [2]float64 `json:"target"`         // the least and the greatest in training
	Time   string     `json:"time,omitempty"` // the column along which the model forecasts
	// NonNegative says that the target never was, and that the learner keeps its lower ends from it.
	NonNegative bool  `json:"non_negative,omitempty"`
	Drift       Drift `json:"drift,omitzero"`
}

func (p *Plan) reach(data *prepare.Data) *Reach {
	r := &Reach{Target: data.Range, NonNegative: p.needs.CrossValidates && data.Range[0] >= 0}
	if p.Time != "" {
		r.Time = spelled(p.Time, data.Encoding.Columns())
	}
	return r
}

// spelled returns the column that a user's name stands for, or nothing.
func spelled(name string, columns []string) string {
	header, err := table.FromMatrix(mat.NewDense(1, len(columns), nil), columns...)
	if err != nil {
		return ""
	}
	col, err := header.Find(name)
	if err != nil {
		return ""
	}
	return columns[col]
}

// These are excesses: distances beyond the range of a column, over its width.
const (
	// Past lastInterval, the data say nothing of how the target goes on.
	lastInterval = 1
	// A set cannot grow by degrees, so past lastSet it has every class. Few rows from the training rows' own source are
	// as far out.
	lastSet = 0.2
)

// grown returns one margin of a row whose times are outside by one excess, and whose other cells by another.
func (r *Reach) grown(margin, excess, inTime float64) float64 {
	// A fit is at its worst where its data end, and its intervals are right only on average.
	const edge = 1.5
	// Every forecast is outside in time, so that grows only as the errors of earlier forecasts did.
	margin *= r.Drift.growth(inTime)
	if excess == 0 {
		return margin
	}
	// This is about how far a cubic that spans the target's range can stray from a level line, in widths of that range.
	stray := excess * (2 + excess*(3+excess))
	return edge*margin + stray*(r.Target[1]-r.Target[0])
}

// A doubt widens the interval or the set of a row with novel cells.
type doubt struct {
	Reach
	layout    output.Layout
	encoding  *feature.Encoding
	inputs    []feature.Input
	predictor run.Predictor
	// ahead is the excess in time of every row, for a model that drifts along a time that is none of its inputs.
	ahead float64

	tail, z float64                        // the chance that one end misses, and its normal quantile
	typical []func() []float64             // by input: see typicalValues
	student func() *[scenarioCount]float64 // that quantile of Student's law, by degrees of freedom
}

func newDoubt(m *Model, predictor run.Predictor, confidence float64) *doubt {
	d := &doubt{Reach: *m.Reach, layout: m.Layout(), encoding: m.Encoding, predictor: predictor}
	d.inputs = m.Encoding.Watched()
	if drifts := d.Drift.Added+d.Drift.Lasting > 0; drifts && m.Summary.Time != "" && d.Time == "" {
		d.ahead = d.Drift.Horizon
	}
	d.tail = (1 - confidence) / 2
	d.z = -distuv.UnitNormal.Quantile(d.tail)
	for i := range d.inputs {
		d.typical = append(d.typical, sync.OnceValue(func() []float64 { return typicalValues(&d.inputs[i], d.tail) }))
	}
	d.student = sync.OnceValue(func() *[scenarioCount]float64 {
		var quantiles [scenarioCount]float64
		for freedom := 1; freedom < scenarioCount; freedom++ {
			quantiles[freedom] = -distuv.StudentsT{Sigma: 1, Nu: float64(freedom)}.Quantile(d.tail)
		}
		return &quantiles
	})
	return d
}

// margins are the distances from a prediction down to its lower end, and up to its upper end.
type margins [2]float64

func (d *doubt) marginsOf(outputs []float64) margins {
	value := d.layout.Value(outputs)
	lower, upper := d.layout.Interval(outputs)
	return margins{value - lower, upper - value}
}

// concerns reports whether there is anything to widen among rows with those marks. A nil doubt has nothing.
func (d *doubt) concerns(marks feature.Marks) bool {
	return d != nil && (len(marks) > 0 || d.ahead > 0)
}

// widen changes the outputs of a row with those features and marks.
func (d *doubt) widen(outputs, x []float64, marks feature.Marks, s *scenarios) {
	excess, inTime := d.excesses(marks)
	isSet := d.layout.Has(output.Set)
	tooFar := excess > lastInterval
	if isSet {
		tooFar = excess > lastSet || inTime > lastInterval
	}
	switch {
	case tooFar || slices.ContainsFunc(marks, d.isOnlyLevel):
		d.layout.Withhold(outputs)
	case isSet:
		d.widenSet(outputs, x, marks, s)
	default:
		d.widenInterval(outputs, x, marks, s)
	}
}

// excesses returns the largest excess of a row's times, and that of its other cells.
func (d *doubt) excesses(marks feature.Marks) (other, inTime float64) {
	inTime = d.ahead
	for _, mark := range marks {
		if in := &d.inputs[mark.Input]; in.Kind == table.Date || in.Name == d.Time {
			inTime = max(inTime, float64(mark.Excess))
		} else {
			other = max(other, float64(mark.Excess))
		}
	}
	return other, inTime
}

// isOnlyLevel reports whether a level is new to a column that had just one, so that nothing shows what levels do.
func (d *doubt) isOnlyLevel(mark feature.Mark) bool {
	return mark.Kind == feature.Unseen && len(d.inputs[mark.Input].Levels) < 2
}

// isGuess reports whether a mark is of that kind, and of a guess that the learner does not allow for. A classifier that
// saw many such rows has learned their probabilities. Learned spreads fall short where the column matters much, so
// intervals never rely on them.
func (d *doubt) isGuess(mark feature.Mark, kind feature.Novelty) bool {
	const leastRows, leastShare = 100, 0.2
	in := &d.inputs[mark.Input]
	isCommon := in.Guessed >= leastRows && float64(in.Guessed) >= leastShare*float64(in.Rows)
	isLearned := isCommon && d.layout.Has(output.Set)
	return mark.Kind == kind && !isLearned
}

// widenSet adds each class that some value of the guessed cells would put in the set.
func (d *doubt) widenSet(outputs, x []float64, marks feature.Marks, s *scenarios) {
	set := d.layout.Of(output.Set, outputs)
	if !slices.Contains(set, 0) {
		return
	}
	for _, others := range d.imagine(x, marks, s) {
		for k := range others.Rows {
			for class, member := range d.layout.Of(output.Set, others.Row(k)) {
				if member > 0 {
					set[class] = 1
				}
			}
		}
	}
}

func (d *doubt) widenInterval(outputs, x []float64, marks feature.Marks, s *scenarios) {
	own := d.marginsOf(outputs)
	if !check.IsFinite(own[0] + own[1]) {
		return
	}
	value := d.layout.Value(outputs)
	excess, inTime := d.excesses(marks)
	filled := own
	var levels margins // what the effects of unseen levels add, in quadrature
	for kind, others := range d.imagine(x, marks, s) {
		for side := range own {
			if kind == feature.Filled {
				filled[side] = max(filled[side], d.mixtureMargin(others, value, side))
			} else {
				levels[side] = math.Hypot(levels[side], d.levelMargin(others, value, side, own[side]))
			}
		}
	}
	if excess == 0 && inTime == 0 { // the row is like those of training, and so is its target
		filled[0] = min(filled[0], own[0]+max(value-d.Target[0], 0))
		filled[1] = min(filled[1], own[1]+max(d.Target[1]-value, 0))
	}
	wide := own
	for side := range wide {
		wide[side] = d.grown(math.Hypot(filled[side], levels[side]), excess, inTime)
	}
	if wide != own {
		d.setEnds(outputs, value-wide[0], value+wide[1])
	}
}

func (d *doubt) setEnds(outputs []float64, lower, upper float64) {
	if !check.IsFinite(lower) || !check.IsFinite(upper) {
		d.layout.Withhold(outputs)
		return
	}
	if d.NonNegative {
		lower = max(lower, 0)
	}
	ends := d.layout.Of(output.Interval, outputs)
	ends[0] = min(ends[0], lower)
	ends[1] = max(ends[1], upper)
}
