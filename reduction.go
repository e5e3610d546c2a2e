package mercer

import (
	"cmp"
	"context"
	"io"

	"github.com/mercer-go/mercer/feature"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/reduce"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// The methods of a [Reduction].
const (
	PCA Method = "pca"
	JL  Method = "jl"
)

// Reduction says how to reduce the columns of a table to fewer.
type Reduction struct {
	Columns []string // all by default
	Drop    []string
	Method  Method // PCA by default
	Scale   Scale  // Standard by default

	// Components is how many to keep. By default PCA keeps all, and JL takes as many as Epsilon and Delta need.
	Components int
	Share      float64 // of the variance for PCA to keep, in place of Components
	Whiten     bool

	Epsilon, Delta float64 // of JL: 0.1 and 0.05 by default
	Entries        reduce.Entries

	Seed   uint64
	Budget run.Budget
}

// ReductionSummary describes a fitted reduction.
type ReductionSummary struct {
	Method     Method   `json:"method"`
	Rows       int      `json:"rows"`
	Columns    []string `json:"columns"`
	Components int      `json:"components"`

	Variances []float64 `json:"explained_variance,omitempty"` // over n − 1
	Shares    []float64 `json:"explained_variance_ratio,omitempty"`
	// Leaders holds, for each of the first 20 principal components, the features that weigh most in it.
	Leaders [][]Loading `json:"loadings,omitempty"`

	Epsilon    float64            `json:"epsilon,omitempty"`
	Delta      float64            `json:"delta,omitempty"`
	Distortion *reduce.Distortion `json:"distortion,omitempty"`

	Solver   run.Report   `json:"solver"`
	Warnings run.Warnings `json:"warnings"`
}

// A Loading is a feature's weight in a component.
type Loading struct {
	Name   string  `json:"name"`
	Weight float64 `json:"weight"`
}

// A Reducer is a fitted reduction. It is immutable and safe for concurrent use.
type Reducer struct {
	saved  savedReducer
	model  *reduce.Model
	budget run.Budget
}

type savedReducer struct {
	Summary  ReductionSummary  `json:"summary"`
	Encoding *feature.Encoding `json:"encoding"`
}

// Validate returns the error that Fit would for the settings alone, so that it need not wait for the data.
func (r Reduction) Validate() error {
	switch method := cmp.Or(r.Method, PCA); {
	case method != PCA && method != JL:
		return check.Refuse("method", "pca or jl", method)
	case method == PCA:
		return cmp.Or(r.Scale.Validate(), refuseUnused(method, "", map[string]bool{"epsilon": r.Epsilon != 0, "delta": r.Delta != 0, "entries": r.Entries != ""}))
	case r.Share != 0:
		return check.Refuse("components", "a whole number for method jl", r.Share)
	}
	return cmp.Or(r.Scale.Validate(), refuseUnused(JL, "", map[string]bool{"whiten": r.Whiten}))
}

// Fit fits the reduction to the rows of t.
func (r Reduction) Fit(ctx context.Context, t *table.Table) (*Reducer, error) {
	fitted, _, err := r.fit(ctx, t, false)
	return fitted, err
}

// FitApply is Fit, and returns the reduced rows of t too.
func (r Reduction) FitApply(ctx context.Context, t *table.Table) (*Reducer, *mat.Dense, error) {
	return r.fit(ctx, t, true)
}

func (r Reduction) fit(ctx context.Context, t *table.Table, apply bool) (fitted *Reducer, rows *mat.Dense, err error) {
	columns, err := t.Choose(r.Columns, r.Drop)
	if err := cmp.Or(r.Validate(), err); err != nil {
		return nil, nil, err
	}
	encoding, err := feature.Encoder{Scale: r.Scale, Budget: r.Budget}.Fit(ctx, t, columns)
	if err != nil {
		return nil, nil, err
	}
	var m *reduce.Model
	n, _ := t.Dims()
	r = r.withDefaults()
	warnings, err := withFeatures(ctx, encoding, t, r.Budget, func(x *mat.Dense) (err error) {
		m, rows, err = r.reduce(ctx, x, n, apply)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return r.reducer(m, encoding, n, t.Warnings(columns...).With(warnings...)), rows, nil
}

func (r Reduction) withDefaults() Reduction {
	if r.Method = cmp.Or(r.Method, PCA); r.Method == JL && r.Components == 0 {
		r.Epsilon, r.Delta = cmp.Or(r.Epsilon, 0.1), cmp.Or(r.Delta, 0.05)
	}
	return r
}

// reduce fits x, which stands for n rows.
func (r Reduction) reduce(ctx context.Context, x *mat.Dense, n int, apply bool) (m *reduce.Model, rows *mat.Dense, err error) {
	pca := reduce.PCA{Components: r.Components, Share: r.Share, Whiten: r.Whiten, Seed: r.Seed, Budget: r.Budget}
	switch {
	case r.Method == PCA && apply:
		return pca.FitPredict(ctx, x)
	case r.Method == PCA:
		m, err = pca.Fit(ctx, x)
		return m, nil, err
	}
	p := reduce.Projection{Components: r.Components, Epsilon: r.Epsilon, Entries: r.Entries, Seed: r.Seed, Budget: r.Budget}
	if r.Delta != 0 {
		p.Confidence = 1 - r.Delta
	}
	if p.Components == 0 {
		p.Components, err = p.Entries.Dimension(n, p.Epsilon, p.Confidence)
		p.Epsilon, p.Confidence = 0, 0
	}
	if err == nil {
		m, err = p.Fit(ctx, x)
	}
	if err == nil && apply {
		rows, err = m.Predict(ctx, x)
	}
	return m, rows, err
}

func (r Reduction) reducer(m *reduce.Model, encoding *feature.Encoding, rows int, warnings run.Warnings) *Reducer {
	s := ReductionSummary{
		Method: r.Method, Rows: rows, Columns: encoding.Columns(), Variances: m.Variances(), Shares: m.Shares(),
		Leaders: leaders(m, encoding.Names()), Epsilon: r.Epsilon, Delta: r.Delta, Distortion: m.Distortion(), Solver: m.Report(),
		Warnings: warnings,
	}
	_, s.Components = m.Dims()
	return &Reducer{savedReducer{s, encoding}, m, r.Budget}
}

func leaders(m *reduce.Model, names []string) (all [][]Loading) {
	if m.Variances() == nil {
		return nil
	}
	components := m.Components()
	for i := range min(20, len(m.Variances())) {
		var top []Loading
		for row := components.RawRowView(i); len(top) < min(4, len(row)); {
			j := blas64.Iamax(blas64.Vector{N: len(row), Inc: 1, Data: row})
			if row[j] == 0 {
				break
			}
			top, row[j] = append(top, Loading{names[j], row[j]}), 0
		}
		all = append(all, top)
	}
	return all
}

// Summary describes the reduction. What it refers to must not be changed.
func (r *Reducer) Summary() ReductionSummary { return r.saved.Summary }

// Reader returns reader set to read each column as the kind that it had in training.
func (r *Reducer) Reader(reader table.Reader) table.Reader { return r.saved.Encoding.Reader(reader) }

// WithBudget returns the same reduction, working within another budget.
func (r *Reducer) WithBudget(budget run.Budget) *Reducer {
	return &Reducer{r.saved, r.model.WithBudget(budget), budget}
}

// Apply reduces every row of t, whose columns it finds by name. The warnings are as for a model's predictions.
func (r *Reducer) Apply(ctx context.Context, t *table.Table) (rows *mat.Dense, warnings run.Warnings, err error) {
	return predictTable(ctx, r.model, r.saved.Encoding, t, r.budget)
}

const reducerKind = "table reduction"

// Save writes the reduction in a form that [LoadReducer] reads back to the same results, bit for bit.
func (r *Reducer) Save(w io.Writer) error {
	if err := archive.Write(w, reducerKind, r.saved); err != nil {
		return err
	}
	return r.model.Save(w)
}

// SaveFile saves the reduction at path, as [Model.SaveFile] does.
func (r *Reducer) SaveFile(path string) error { return archive.WriteFile(path, r.Save) }

// LoadReducer reads a reduction that [Reducer.Save] wrote.
func LoadReducer(in io.Reader) (r *Reducer, err error) {
	r = &Reducer{}
	if err := archive.Read(in, reducerKind, &r.saved); err != nil {
		return nil, err
	}
	r.model, err = reduce.Load(in)
	if err := cmp.Or(err, archive.Expect(r.saved.Encoding != nil)); err != nil {
		return nil, err
	}
	return r, nil
}

// LoadReducerFile loads the reduction at path.
func LoadReducerFile(path string) (*Reducer, error) { return loadFile(path, LoadReducer) }
