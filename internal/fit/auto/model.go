package auto

import (
	"cmp"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/krr"
)

// Data is encoded rows, with their targets or the indexes of their classes.
type Data struct {
	X       dense.Mat
	Y       []float64
	Weights []float64 // nil for all ones
}

// Select returns a copy of the given rows.
func (d Data) Select(rows []int) Data {
	out := Data{X: d.X.Gather(rows)}
	for _, row := range rows {
		if out.Y = append(out.Y, d.Y[row]); d.Weights != nil {
			out.Weights = append(out.Weights, d.Weights[row])
		}
	}
	return out
}

// Known returns the rows whose class is known, which is those with an index of 0 or more.
func (d Data) Known() Data {
	var rows []int
	for i, class := range d.Y {
		if class >= 0 {
			rows = append(rows, i)
		}
	}
	if len(rows) == len(d.Y) {
		return d
	}
	return d.Select(rows)
}

// Targets returns a column of y over unit or, if there are classes, a column of 0 and 1 for each.
func Targets(y []float64, classes int, unit float64) dense.Mat {
	out := dense.New[float64](len(y), max(classes, 1))
	for i, v := range y {
		if classes > 0 {
			out.Set(i, int(v), 1)
		} else {
			out.Set(i, 0, v/unit)
		}
	}
	return out
}

// Model is the average of one ensemble or several, each with the conformity scores of rows that it never saw.
// One gives split conformal prediction, and several give CV+.
type Model struct {
	Features  int         `json:"features"`
	Classes   int         `json:"classes"` // zero for a regression
	Ensembles []*ensemble `json:"ensembles"`
	// NonNegative says that every training target was, and so is every prediction and lower end.
	NonNegative bool `json:"non_negative"`
	// Unit is a power of two that the targets were divided by, so that their squares stay in range.
	Unit float64 `json:"unit"`

	scores []dense.Mat // sorted, by ensemble

	// These describe the search, and are not saved.
	Importance []float64 `json:"-"` // each feature's share of the fit's squared gradient
	Trials     []Trial   `json:"-"`
}

// A Trial is a recipe's mean squared error on validation rows, over the variance of their targets.
type Trial struct {
	Family string
	Loss   float64
}

// New returns a model without ensembles, for those rows.
func New(d Data, classes int) *Model {
	_, exponent := math.Frexp(floats.Norm(d.Y, math.Inf(1)))
	return &Model{
		Features: d.X.Cols, Classes: classes, NonNegative: classes == 0 && floats.Min(d.Y) >= 0,
		Unit: math.Ldexp(1, min(max(exponent, -1000), 1000)), Importance: make([]float64, d.X.Cols),
	}
}

func (m *Model) outputs() int { return cmp.Or(m.Classes, 2) }

// Add tunes and fits an ensemble on train, and scores it on held, which may be empty. It returns the ensemble's
// outputs there: the probabilities, or the prediction and its spread. Advance is called once for each model fitted.
func (m *Model) Add(team parallel.Team, train, held Data, seed uint64, advance func()) (dense.Mat, error) {
	p := spectral.Problem{X: train.X, Y: Targets(train.Y, m.Classes, m.Unit), Weights: train.Weights}
	if p.Weights != nil { // the penalties are for weights of about 1
		p.Weights = floats.ScaleTo(make([]float64, len(p.Weights)), 1/max(stat.Mean(p.Weights, nil), 1e-300), p.Weights)
	}
	e, s, err := fitEnsemble(team, p, m.Classes > 0, seed, advance)
	if err != nil {
		return dense.Mat{}, err
	}
	m.describe(e, s)
	return m.score(team, e, held)
}

// score takes the ensemble in, with its conformity scores on held.
func (m *Model) score(team parallel.Team, e *ensemble, held Data) (dense.Mat, error) {
	out, scores := dense.Mat{}, make([]float64, len(held.Y))
	if len(held.Y) > 0 {
		own := rowwise.New(m.Features, m.outputs(), tile.BlockRows, 1e6, func(rows int) rowwise.Block { return e.evaluator(rows, m.Features, m.outputs()) })
		predicted, err := own.Apply(team.Context(), team.Budget, dense.Gonum(held.X))
		if err != nil {
			return out, err
		}
		out = dense.From(predicted)
	}
	for i, y := range held.Y {
		if row := out.Row(i); m.Classes > 0 {
			scores[i] = -row[int(y)]
		} else {
			scores[i], row[0] = math.Abs(y/m.Unit-row[0])/row[1], m.restored(row[0])
		}
	}
	slices.Sort(scores)
	m.Ensembles, m.scores = append(m.Ensembles, e), append(m.scores, archive.Vector(scores))
	return out, nil
}

// restored returns a value in the target's own units.
func (m *Model) restored(v float64) float64 {
	if m.NonNegative {
		v = max(v, 0)
	}
	return v * m.Unit
}

func (m *Model) describe(e *ensemble, s *search) {
	strengths := make([]float64, m.Features)
	for at := 0; s.importance != nil && at < len(s.importance.Columns); at++ {
		j, weight := s.importance.Columns[at], s.importance.Weights[at]
		strength := weight * weight * stat.PopVariance(s.train.X.ColRange(j, j+1).Clone().Data, nil)
		if j >= m.Features {
			j = e.Scaler.Ranked[j-m.Features]
		}
		strengths[j] += strength
	}
	if total := floats.Sum(strengths); total > 0 && check.IsFinite(total) {
		floats.AddScaled(m.Importance, 1/total, strengths)
	}
	if m.Trials != nil {
		return
	}
	centred, trivial := s.check, dense.New[float64](s.check.Y.Rows, s.check.Y.Cols)
	centred.Intercept = true
	means, _ := centred.Means(centred.Y)
	for i := range trivial.Rows {
		copy(trivial.Row(i), means)
	}
	for _, t := range s.trials {
		m.Trials = append(m.Trials, Trial{(&member{Family: t.family, model: t.model}).String(), t.loss / squaredError(s.check, trivial)})
	}
}

// Shares returns the share of each kind of model in the average.
func (m *Model) Shares() map[string]float64 {
	shares := map[string]float64{}
	for _, e := range m.Ensembles {
		for _, member := range e.Members {
			shares[member.String()] += member.Share / float64(len(m.Ensembles))
		}
	}
	return shares
}

// parts returns every model of an ensemble, in the order of the file.
func (e *ensemble) parts() []*member {
	if e.Spread == nil {
		return e.Members
	}
	return append(slices.Clone(e.Members), e.Spread)
}

const (
	recordKind = "automatic model"
	arrayKind  = "array"
)

// Save writes the model's record, and then for each ensemble its scores, and each part's matrix and model.
func (m *Model) Save(w io.Writer) error {
	err := archive.Write(w, recordKind, m)
	for i, e := range m.Ensembles {
		err = cmp.Or(err, archive.Write(w, arrayKind, struct{}{}, m.scores[i]))
		for _, part := range e.parts() {
			err = cmp.Or(err, archive.Write(w, arrayKind, struct{}{}, part.Metric.mixing), part.model.Save(w))
		}
	}
	return err
}

// Load reads what Save wrote.
func Load(r io.Reader) (*Model, error) {
	m := &Model{}
	err := archive.Read(r, recordKind, m)
	if err := cmp.Or(err, archive.Expect(m.Features > 0 && len(m.Ensembles) > 0 && m.Classes >= 0 && m.Classes != 1)); err != nil {
		return nil, err
	}
	m.scores = make([]dense.Mat, len(m.Ensembles))
	for i, e := range m.Ensembles {
		whole := e != nil && e.Scaler.valid(m.Features) && len(e.Members) > 0 && (e.Sharpness > 0) == (m.Classes > 0) && (e.Spread == nil || m.Classes == 0 && e.Ranks.valid(1))
		if err := cmp.Or(archive.Expect(whole), archive.Read(r, arrayKind, &struct{}{}, &m.scores[i])); err != nil {
			return nil, err
		}
		for _, part := range e.parts() {
			if err := part.load(r, m.Features+len(e.Scaler.Ranked)+2, max(m.Classes, 1)); err != nil {
				return nil, err
			}
		}
	}
	return m, nil
}

func (s *scaler) valid(features int) bool {
	valid := s != nil && len(s.Ranked) <= features && len(s.Knots) == len(s.Ranked) && len(s.Levels) == len(s.Ranked)
	for r := 0; valid && r < len(s.Ranked); r++ {
		valid = s.Ranked[r] >= 0 && s.Ranked[r] < features && len(s.Knots[r]) > 1 && len(s.Knots[r]) == len(s.Levels[r])
	}
	return valid
}

func (p *member) load(r io.Reader, columns, outputs int) (err error) {
	if err := archive.Expect(p != nil && p.Metric != nil && len(p.Metric.Columns) > 0); err != nil {
		return err
	}
	m := p.Metric
	if err := archive.Read(r, arrayKind, &struct{}{}, &m.mixing); err != nil {
		return err
	}
	if p.model, err = krr.Load(r); err != nil {
		return err
	}
	features, targets := p.model.Dims()
	return archive.Expect(features == m.width() && targets == outputs && len(m.Weights) == len(m.Columns) && max(len(m.Columns), features) <= columns &&
		slices.Min(m.Columns) >= 0 && slices.Max(m.Columns) < columns && (m.mixing.Rows == 0 || m.mixing.Cols == len(m.Columns)))
}
