package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/app/report"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

func (a *app) fitCommand() *cobra.Command {
	var s mercer.Settings
	var files fitFiles
	c := &cobra.Command{
		Use:   "fit DATA... --target COLUMN [-o MODEL]",
		Short: "Fit a model that predicts one column from the others",
		Long:  "Fit a model that predicts one column from the others. A parameter that is not given is tuned.",
		Example: `  mercer fit diamonds.csv --target price -o price.mercer
  mercer fit diamonds.csv --target price --method krr --kernel 'matern(nu=2.5)' --holdout 0.2
  mercer fit diamonds.csv --target price --method ols --columns carat,cut --degree 2`,
		Args: takes("DATA"),
		RunE: func(_ *cobra.Command, args []string) error { return a.fit(s, args, files) },
	}
	f := c.Flags()
	f.SortFlags = false
	f.StringVar(&s.Target, "target", "", "column to predict")
	f.StringVarP(&files.output, "output", "o", "", "file to save the model in")
	f.Var(word(&s.Method), "method", "auto, ols, ridge, subset, logistic, knn, svm, krr, lipschitz, convex or isotonic (default auto)")
	f.Var(word(&s.Task), "task", "regress or classify (default: from the method and the target)")
	f.Var(word(&s.Scale), "scale", "standard or none (default standard)")
	f.Var(optional(&s.Holdout, "fraction", parseFloat), "holdout", "share of rows kept from the fit to measure its error")
	f.StringVar(&s.Group, "group", "", "column whose rows stay together when some are held out")
	f.StringVar(&s.Time, "time", "", "column by which the latest rows are held out")
	f.StringVar(&files.test, "test", "", "file to score the model on")
	f.StringVar(&files.report, "report", "", "HTML file to draw the fit in")
	f.StringVar(&s.Weights, "weights", "", "column of row weights")
	f.Var(parsed(&s.Kernel, "text", kernel.Parse), "kernel", "gaussian, laplacian, laplacian_l1, exponential(alpha=1.5), matern(nu=2.5), linear, polynomial(degree=3), sobolev(order=2) or ntk(depth=2), and sums and products of them")
	f.Var(tunable(&s.Gamma, "number", parseFloat), "gamma", "bandwidth of the kernel; larger is narrower")
	f.Var(flagValue{"number", func(text string) error {
		s.TuneLambda = strings.EqualFold(text, "auto")
		return tunable(&s.Lambda, "", parseFloat).Set(text)
	}}, "lambda", `penalty on the squared norm; logistic has none unless this is given, or is "auto"`)
	f.Var(optional(&s.Radius, "number", parseFloat), "radius", "bound on the norm, in place of --lambda")
	f.Var(tunable(&s.Centers, "count", parseInt), "centers", "centres of a Nyström fit, or 0 for an exact one")
	f.BoolVar(&s.NoIntercept, "no-intercept", false, "fit no intercept")
	f.Var(tunable(&s.Cost, "number", parseFloat), "cost", `an SVM's C; "inf" for the hard margin`)
	f.BoolVar(&s.Probabilities, "probabilities", false, "calibrate an SVM's probabilities")
	f.Var(tunable(&s.Neighbors, "count", parseInt), "neighbors", "nearest rows that decide")
	f.Var(word(&s.Metric), "metric", "euclidean, manhattan or cosine (default euclidean)")
	f.IntVar(&s.Degree, "degree", 1, "add the powers of each numeric column, up to this one")
	f.BoolVar(&s.Interactions, "interactions", false, "add the product of each pair of columns")
	f.BoolVar(&s.Robust, "robust", false, "standard errors for noise of uneven variance (HC3)")
	f.Var(tunable(&s.Size, "count", parseInt), "size", "columns in the best subset")
	f.StringSliceVar(&s.Force, "force", nil, "columns that every subset holds")
	f.Var(parsed(&s.TimeLimit, "time", parseDuration), "time-limit", "end a subset search after this long, such as 30s or 5m")
	f.Var(flagValue{"number", func(text string) error {
		s.TuneLipschitz = strings.EqualFold(text, "auto")
		return tunable(&s.Lipschitz, "", parseFloat).Set(text)
	}}, "lipschitz", `bound on the slope, in the data's units; convex has none unless this is given, or is "auto"`)
	f.BoolVar(&s.Concave, "concave", false, "turn a convex fit upside down")
	f.BoolVar(&s.Decreasing, "decreasing", false, "make an isotonic fit fall")
	f.BoolVar(&s.Certify, "certify", false, "bound the fit's distance from the true function")
	f.Var(optional(&s.Sigma, "number", parseFloat), "sigma", "standard deviation of the noise, for --certify (default: bounded from the data)")
	f.Var(flagValue{"list", func(text string) (err error) {
		if s.Balanced = strings.EqualFold(text, "balanced"); !s.Balanced {
			s.ClassWeights, err = parseWeights(text)
		}
		return err
	}}, "class-weights", `"balanced", or a list such as yes=5,no=1`)
	return c
}

// fitFiles are the files of a fit, beside its data.
type fitFiles struct{ output, test, report string }

func (a *app) fit(s mercer.Settings, data []string, files fitFiles) error {
	s.Columns, s.Drop, s.Confidence, s.Seed, s.Budget = a.columns, a.drop, a.level(), a.seed, a.budget
	inputs := append([]string{files.test}, data...)
	if err := cmp.Or(s.Validate(), checkOutput(files.output, inputs), checkOutput(files.report, inputs), separate("report", files.report, files.output)); err != nil {
		return err
	}
	if _, err := os.Stat(files.test); err != nil && files.test != "" && files.test != standardStream {
		return err
	}
	var t *table.Table
	var m *mercer.Model
	source, err := a.load(data, s.Streams(), func(reader table.Reader) (err error) {
		t, err = a.readTable(s.Reader(reader), data...)
		return err
	})
	switch {
	case err != nil:
	case source != nil:
		m, err = s.FitFrom(a.ctx, source)
	default:
		s.Budget = a.beside(t)
		m, err = s.Fit(a.ctx, t)
	}
	// The features can outgrow the budget where the table did not.
	if _, large := errors.AsType[*run.MemoryError](err); large && t != nil && s.Streams() == nil && (s.Method != mercer.KRR || s.Centers != nil) && !slices.ContainsFunc(data, isPipe) {
		t = nil
		streamed, failure := s.FitFrom(a.ctx, &shard.Files{Paths: data, Reader: a.reader})
		if _, large := errors.AsType[*run.MemoryError](failure); !large {
			m, err = streamed, failure
		}
	}
	if err == nil && files.output != "" {
		err = a.write(files.output, m.Save)
	}
	if err != nil {
		return err
	}
	result := fitResult{Summary: m.Summary()}
	if files.test != "" {
		if result.Test, err = m.EvaluateBatches(a.ctx, a.tables(m.Reader(a.reader), []string{files.test})); err != nil {
			return err
		}
		result.Warnings = slices.Concat(result.Warnings, result.Test.Warnings)
	}
	if files.report != "" {
		if err := a.reportFit(files.report, m, result, t); err != nil {
			return err
		}
	}
	if files.output == standardStream || files.report == standardStream { // stdout then carries that alone
		a.warn(result.Warnings)
		return nil
	}
	return a.show(result, result.Warnings, result.describe)
}

// reportFit plots the test rows, or the held-out ones, or failing both some of the rows that were fitted.
func (a *app) reportFit(path string, m *mercer.Model, result fitResult, t *table.Table) error {
	page := report.Fit{Summary: result.Summary, Sample: result.Sample, Rows: "held-out rows"}
	switch {
	case result.Test != nil:
		page.Sample, page.Rows = result.Test.Sample, "test rows"
	case page.Sample == nil && t == nil:
		page.Rows = "rows: a fit that streams keeps none, so give --test"
	case page.Sample == nil:
		var some []int
		for row, rows := 0, t.Values().RawMatrix().Rows; row < rows; row += 1 + rows/1000 {
			some = append(some, row)
		}
		e, err := m.Evaluate(a.ctx, t.Select(some))
		if err != nil {
			return err
		}
		page.Sample, page.Rows = e.Sample, "training rows, which flatter the model"
	}
	page.Tables = tablesOf(result.describe)
	return a.write(path, page.Write)
}
