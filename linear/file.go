package linear

import (
	"io"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/file/archive"
)

const (
	regressionKind = "linear model"
	logisticKind   = "logistic model"
)

func (c *core) arrays(more ...*dense.Mat) []*dense.Mat {
	return append([]*dense.Mat{&c.coefficients, &c.estimates, &c.errors}, more...)
}

func (c *core) save(w io.Writer, kind string, more ...*dense.Mat) error {
	var arrays []dense.Mat
	for _, a := range c.arrays(more...) {
		arrays = append(arrays, *a)
	}
	return archive.Write(w, kind, c.facts, arrays...)
}

func (c *core) load(r io.Reader, kind string, more ...*dense.Mat) error {
	if err := archive.Read(r, kind, &c.facts, c.arrays(more...)...); err != nil {
		return err
	}
	d := c.facts.Fitted
	stray := func(t Term) bool { return len(t) == 0 || slices.Min(t) < 0 || slices.Max(t) >= len(d.Center) }
	return archive.Expect(d != nil && len(d.Center) > 0 && len(d.Center) == len(d.Scale) &&
		!slices.ContainsFunc(d.Terms, stray) && !slices.ContainsFunc(c.facts.Terms, stray) &&
		c.coefficients.Rows > 0 && c.coefficients.Cols == len(d.Terms)+1 &&
		c.estimates.Rows == c.coefficients.Rows && c.estimates.Cols == len(c.facts.Terms)+1 &&
		(c.errors.Rows == 0 || c.errors.Rows == c.estimates.Rows && c.errors.Cols == c.estimates.Cols))
}

// Save writes the model in a form that [Load] reads back to the same predictions, bit for bit.
func (m *Model) Save(w io.Writer) error { return m.save(w, regressionKind, &m.spread, &m.sizes) }

// Load reads a model that [Model.Save] wrote.
func Load(r io.Reader) (*Model, error) {
	m := &Model{}
	if err := m.load(r, regressionKind, &m.spread, &m.sizes); err != nil {
		return nil, err
	}
	size := m.spread.Rows
	if err := archive.Expect(len(m.sizes.Data) == 3 && m.spread.Cols == size && (size == 0 || size == m.coefficients.Cols)); err != nil {
		return nil, err
	}
	m.prepare()
	return m, nil
}

// Save writes the model in a form that [LoadLogistic] reads back to the same predictions, bit for bit.
func (m *LogisticModel) Save(w io.Writer) error { return m.save(w, logisticKind, &m.classes, &m.loss) }

// LoadLogistic reads a model that [LogisticModel.Save] wrote.
func LoadLogistic(r io.Reader) (*LogisticModel, error) {
	m := &LogisticModel{}
	if err := m.load(r, logisticKind, &m.classes, &m.loss); err != nil {
		return nil, err
	}
	spare := len(m.classes.Data) - m.coefficients.Rows
	if err := archive.Expect(len(m.loss.Data) == 1 && len(m.classes.Data) > 1 && (spare == 0 || spare == 1)); err != nil {
		return nil, err
	}
	m.prepare()
	return m, nil
}
