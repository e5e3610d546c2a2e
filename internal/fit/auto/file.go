package auto

import (
	"io"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/solver/conformal"
	"github.com/mercer-go/mercer/krr"
)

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

// Save writes the model's record, and then the matrix and the model of each part of each ensemble.
func (m *Model) Save(w io.Writer) error {
	if err := archive.Write(w, recordKind, m); err != nil {
		return err
	}
	for _, e := range m.Ensembles {
		for _, part := range e.parts() {
			if err := part.save(w); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *member) save(w io.Writer) error {
	if err := archive.Write(w, arrayKind, struct{}{}, p.Metric.mixing); err != nil {
		return err
	}
	return p.model.Save(w)
}

// Load reads what Save wrote.
func Load(r io.Reader) (*Model, error) {
	m := &Model{}
	if err := archive.Read(r, recordKind, m); err != nil {
		return nil, err
	}
	if err := archive.Expect(m.Features > 0 && len(m.Ensembles) > 0 && m.Classes >= 0 && m.Classes != 1); err != nil {
		return nil, err
	}
	var bare []conformal.Score
	for fold, e := range m.Ensembles {
		if err := archive.Expect(e.valid(m)); err != nil {
			return nil, err
		}
		if m.Calibration == nil {
			scores, err := readBareScores(r, fold)
			if err != nil {
				return nil, err
			}
			bare = append(bare, scores...)
		}
		for _, part := range e.parts() {
			if err := part.load(r, m.Features+len(e.Scaler.Ranked)+2, max(m.Classes, 1)); err != nil {
				return nil, err
			}
		}
	}
	if m.Calibration == nil {
		m.Calibration = conformal.New(bare, len(m.Ensembles), m.Classes, false)
		m.Calibration.Marginal = true
	}
	if err := archive.Expect(m.Calibration.Valid(len(m.Ensembles), m.Classes)); err != nil {
		return nil, err
	}
	return m, nil
}

// readBareScores reads those of format 1, which come before each ensemble's parts and have neither sign nor class.
func readBareScores(r io.Reader, fold int) (scores []conformal.Score, err error) {
	var values dense.Mat
	err = archive.Read(r, arrayKind, &struct{}{}, &values)
	for _, value := range values.Data {
		scores = append(scores, conformal.Score{Value: value, Fold: fold})
	}
	return scores, err
}

func (e *ensemble) valid(m *Model) bool {
	if e == nil || !e.Scaler.valid(m.Features) || len(e.Members) == 0 {
		return false
	}
	if slices.ContainsFunc(e.Axes, func(a Axis) bool { return a.Feature < 0 || a.Feature >= m.Features }) {
		return false
	}
	if m.Classes > 0 {
		return e.Sharpness > 0 && e.Spread == nil
	}
	return e.Sharpness == 0 && (e.Spread == nil || e.Ranks.valid(1))
}

func (s *scaler) valid(features int) bool {
	if s == nil || len(s.Ranked) > features || len(s.Knots) != len(s.Ranked) || len(s.Levels) != len(s.Ranked) {
		return false
	}
	for r, j := range s.Ranked {
		if j < 0 || j >= features || len(s.Knots[r]) < 2 || len(s.Knots[r]) != len(s.Levels[r]) {
			return false
		}
	}
	return true
}

// valid reports whether the metric maps some of so many columns.
func (m *metric) valid(columns int) bool {
	inRange := slices.Min(m.Columns) >= 0 && slices.Max(m.Columns) < columns && max(len(m.Columns), m.width()) <= columns
	return inRange && len(m.Weights) == len(m.Columns) && (m.mixing.Rows == 0 || m.mixing.Cols == len(m.Columns))
}

func (p *member) load(r io.Reader, columns, outputs int) (err error) {
	if err := archive.Expect(p != nil && p.Metric != nil && len(p.Metric.Columns) > 0); err != nil {
		return err
	}
	if err := archive.Read(r, arrayKind, &struct{}{}, &p.Metric.mixing); err != nil {
		return err
	}
	if p.model, err = krr.Load(r); err != nil {
		return err
	}
	features, targets := p.model.Dims()
	return archive.Expect(features == p.Metric.width() && targets == outputs && p.Metric.valid(columns))
}
