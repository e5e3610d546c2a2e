package mercer

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/mercer-go/mercer/feature"

	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/run"
)

const recordKind = "table model"

// saved is the first record of a model file. The learner's own follows it.
type saved struct {
	Summary  Summary           `json:"summary"`
	Encoding *feature.Encoding `json:"encoding"`
	Learner  string            `json:"learner"`
}

// Save writes the model in a form that [Load] reads back to the same predictions, bit for bit.
func (m *Model) Save(w io.Writer) error {
	if err := archive.Write(w, recordKind, saved{m.summary, m.encoding, m.learner.kind}); err != nil {
		return err
	}
	return m.learner.save(w)
}

// SaveFile saves the model at path. Whatever happens, a file that was there is either replaced whole or untouched.
func (m *Model) SaveFile(path string) error { return archive.WriteFile(path, m.Save) }

// Load reads a model that [Model.Save] wrote.
func Load(r io.Reader) (*Model, error) {
	var s saved
	if err := archive.Read(r, recordKind, &s); err != nil {
		return nil, err
	}
	load, known := loaders[s.Learner]
	if !known {
		return nil, &run.FormatError{Problem: fmt.Sprintf("the model is of a kind, %q, that this Mercer does not know: upgrade Mercer", s.Learner)}
	}
	fitted, err := load(r)
	if err := cmp.Or(err, archive.Expect(s.Encoding != nil && s.Summary.Confidence > 0 && s.Summary.Confidence < 1)); err != nil {
		return nil, err
	}
	m := newModel(s.Summary, s.Encoding, fitted, run.Budget{})
	features, outputs := m.predictor.Dims()
	if err := archive.Expect(features == s.Encoding.Width() && s.Summary.describes(outputs)); err != nil {
		return nil, err
	}
	return m, nil
}

// describes reports whether the summary is that of a learner with so many outputs.
func (s *Summary) describes(outputs int) bool {
	classes := len(s.Classes)
	if s.Task == Regress {
		return s.Classes == nil && !s.HasProbabilities && !s.HasSets && (outputs == 3 || outputs == 1 && !s.HasIntervals)
	}
	return s.Task == Classify && classes > 1 && !s.HasIntervals && (outputs >= classes || outputs == 1 && !s.HasProbabilities)
}

// LoadFile loads the model at path.
func LoadFile(path string) (*Model, error) { return loadFile(path, Load) }

func loadFile[M any](path string, load func(io.Reader) (*M, error)) (*M, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	r := bufio.NewReader(file)
	m, err := load(r)
	if _, past := r.ReadByte(); err == nil && past == nil {
		err = archive.Damaged("something was added after the model")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}
