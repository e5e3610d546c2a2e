package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/kernel"
)

func (a *app) fitCommand() *cobra.Command {
	var s mercer.Settings
	var output string
	c := &cobra.Command{
		Use:   "fit DATA --target COLUMN [-o MODEL]",
		Short: "Fit a model that predicts one column from the others",
		Long:  "Fit a model that predicts one column from the others. A parameter that is not given is tuned.",
		Example: `  mercer fit diamonds.csv --target price -o price.mercer
  mercer fit diamonds.csv --target price --method krr --kernel 'matern(nu=2.5)' --holdout 0.2`,
		Args: takes("DATA"),
		RunE: func(_ *cobra.Command, args []string) error { return a.fit(s, args, output) },
	}
	f := c.Flags()
	f.SortFlags = false
	f.StringVar(&s.Target, "target", "", "column to predict")
	f.StringVarP(&output, "output", "o", "", "file to save the model in")
	f.Var(word(&s.Method), "method", "auto or krr (default auto)")
	f.Var(word(&s.Task), "task", "regress or classify (default: from the method and the target)")
	f.Var(word(&s.Scale), "scale", "standard or none (default standard)")
	f.Var(optional(&s.Holdout, "fraction", parseFloat), "holdout", "share of rows kept from the fit to measure its error")
	f.StringVar(&s.Weights, "weights", "", "column of row weights")
	f.Var(parsed(&s.Kernel, "text", kernel.Parse), "kernel", "gaussian, laplacian, laplacian_l1, exponential(alpha=1.5), matern(nu=2.5), linear or polynomial(degree=3)")
	f.Var(tunable(&s.Gamma, "number", parseFloat), "gamma", "bandwidth of the kernel; larger is narrower")
	f.Var(tunable(&s.Lambda, "number", parseFloat), "lambda", "penalty on the squared norm")
	f.Var(optional(&s.Radius, "number", parseFloat), "radius", "bound on the norm, in place of --lambda")
	f.Var(tunable(&s.Centers, "count", parseInt), "centers", "centres of a Nyström fit, or 0 for an exact one")
	f.BoolVar(&s.NoIntercept, "no-intercept", false, "fit no intercept")
	return c
}

func (a *app) fit(s mercer.Settings, args []string, output string) error {
	s.Columns, s.Drop, s.Confidence, s.Seed, s.Budget = a.columns, a.drop, a.confidence, a.seed, a.budget
	if err := cmp.Or(s.Validate(), checkOutput(output, args)); err != nil {
		return err
	}
	t, err := a.readTable(s.Reader(a.reader), args[0])
	if err != nil {
		return err
	}
	m, err := s.Fit(a.ctx, t)
	if err != nil {
		return err
	}
	if output == standardStream { // stdout then carries the model alone
		a.warn(m.Summary().Warnings)
		return a.write(output, m.Save)
	}
	if output != "" {
		if err := a.write(output, m.Save); err != nil {
			return err
		}
	}
	return a.showModel(m)
}
