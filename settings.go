// Package mercer takes a table in and gives a model out.
//
//	data, err := table.Reader{}.Open(ctx, "diamonds.csv")
//	model, err := mercer.Settings{Target: "price"}.Fit(ctx, data)
//
// A [Model] carries its columns, encodings and scaling, so it predicts from raw tables and saves to one file.
// For matrices, use the learners' own packages, such as krr. Nothing here prints or panics on data, and every
// call that takes a context stops soon after it ends.
package mercer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mercer-go/mercer/feature"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/neighbor"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// Method is a way to fit.
type Method string

// The methods.
const (
	Auto      Method = "auto"
	OLS       Method = "ols"
	Ridge     Method = "ridge"
	Subset    Method = "subset"
	Logistic  Method = "logistic"
	KNN       Method = "knn"
	SVM       Method = "svm"
	KRR       Method = "krr"
	Lipschitz Method = "lipschitz"
	Convex    Method = "convex"
	Isotonic  Method = "isotonic"
)

// Task is what a model predicts.
type Task string

// The tasks.
const (
	Regress  Task = "regress"
	Classify Task = "classify"
)

// Scale is how numeric columns are scaled.
type Scale = feature.Scale

// The scalings.
const (
	Standard Scale = "standard" // to mean 0 and standard deviation 1 on the training rows
	Unscaled Scale = "none"
)

// Settings says what to fit. Only Target is needed. A parameter that is nil is tuned; set one with new(0.1).
// One that the method does not use is an error.
type Settings struct {
	Target  string
	Columns []string // to learn from; all the others by default
	Drop    []string
	Weights string // a column of row weights

	Method Method // Auto by default
	Task   Task   // by default, the method's own or the one that the target suggests
	Scale  Scale  // Standard by default
	// Holdout is the share of rows kept from the fit to measure its error. By default Auto keeps a tenth, at most
	// 5,000, or cross-validates a small table, and a named method keeps none.
	Holdout *float64
	// Held-out rows and folds keep the classes' shares. Group names a column whose rows must stay together instead,
	// and that is not learned from. Time names one whose latest rows are held out.
	Group, Time string

	Kernel      kernel.Kernel // Gaussian by default; a bandwidth of zero in it is tuned
	Gamma       *float64
	Lambda      *float64
	Radius      *float64 // bounds the fit's norm, in place of Lambda
	Centers     *int     // 0 for an exact fit
	NoIntercept bool
	// TuneLambda gives logistic regression a tuned penalty. Without a kernel it has none by default.
	TuneLambda bool

	Degree       int  // adds the powers of each numeric column, up to that one
	Interactions bool // adds the product of each pair of features
	Robust       bool // standard errors for noise of uneven variance

	Size      *int     // of a subset, with the forced columns
	Force     []string // columns that every subset holds
	TimeLimit time.Duration

	Cost          *float64 // an SVM's C; infinity for the hard margin
	Probabilities bool     // calibrates an SVM
	Neighbors     *int
	Metric        neighbor.Named // Euclidean by default

	// Lipschitz bounds the slope, in the data's units. A convex fit has no bound unless TuneLipschitz or Certify is set.
	Lipschitz     *float64
	TuneLipschitz bool
	Concave       bool
	Decreasing    bool

	// Certify bounds the error on the training rows. For kernel ridge it needs Radius, which beside Lambda or TuneLambda
	// bounds only the true function.
	Certify bool
	Sigma   *float64 // the noise's standard deviation; by default the data bound it

	ClassWeights map[string]float64 // by label
	Balanced     bool               // weights the classes to the same total

	Confidence float64 // of every interval; 0.95 by default
	Seed       uint64
	Budget     run.Budget
}

// given lists the parameters that are set, among those that only some methods use.
func (s Settings) given() map[string]bool {
	return map[string]bool{
		"kernel": s.Kernel != nil, "gamma": s.Gamma != nil, "lambda": s.Lambda != nil || s.TuneLambda, "radius": s.Radius != nil,
		"centers": s.Centers != nil, "no-intercept": s.NoIntercept, "weights": s.Weights != "",
		"degree": s.Degree != 0 && s.Degree != 1, "interactions": s.Interactions, "robust": s.Robust,
		"size": s.Size != nil, "force": s.Force != nil, "time-limit": s.TimeLimit != 0,
		"cost": s.Cost != nil, "probabilities": s.Probabilities, "neighbors": s.Neighbors != nil, "metric": s.Metric != "",
		"lipschitz": s.Lipschitz != nil || s.TuneLipschitz, "concave": s.Concave, "decreasing": s.Decreasing, "certify": s.Certify,
		"class-weights": s.ClassWeights != nil || s.Balanced,
	}
}

func (s Settings) withDefaults() Settings {
	s.Method, s.Scale, s.Confidence = cmp.Or(s.Method, Auto), cmp.Or(s.Scale, Standard), cmp.Or(s.Confidence, 0.95)
	return s
}

// Validate returns the error that Fit would for the settings alone, so that it need not wait for the data.
func (s Settings) Validate() error {
	s = s.withDefaults()
	m, known := s.method()
	switch {
	case s.Target == "":
		return &run.SettingError{Name: "target", Problem: "must name the column to predict"}
	case !known:
		return check.Refuse("method", fmt.Sprint("one of ", slices.Sorted(maps.Keys(methods))), s.Method)
	case s.Task != "" && s.Task != Regress && s.Task != Classify:
		return check.Refuse("task", "regress or classify", s.Task)
	case s.Task != "" && m.task != "" && s.Task != m.task:
		return check.Refuse("task", fmt.Sprint(m.task, " for method ", s.Method), s.Task)
	case s.Holdout != nil && !(*s.Holdout >= 0 && *s.Holdout < 1):
		return check.Refuse("holdout", "at least 0 and below 1", *s.Holdout)
	case s.Group != "" && s.Time != "":
		return &run.SettingError{Name: "group", Problem: "and time are different ways to split: give one of them"}
	case s.Lambda != nil && s.Radius != nil && !s.Certify:
		return &run.SettingError{Name: "radius", Problem: "takes the place of lambda: give one of them"}
	}
	_, _, err := s.kernel()
	return cmp.Or(refuseUnused(s.Method, m.parameters, s.given()), err, s.Scale.Validate(), check.Fraction("confidence", s.Confidence),
		ifSet(check.NonNegative, "lambda", s.Lambda), ifSet(check.Positive, "radius", s.Radius), ifSet(check.NonNegative, "centers", s.Centers),
		ifSet(check.NonNegative, "size", s.Size), ifSet(check.NonNegative, "lipschitz", s.Lipschitz), s.refuseCertificate())
}

// refuseUnused refuses the first parameter that is given and is not in the method's list.
func refuseUnused(method Method, used string, given map[string]bool) error {
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if given[name] && !slices.Contains(strings.Fields(used), name) {
			hint := map[string]string{"certify": ": it needs ols, subset, krr, lipschitz or convex"}[name]
			return &run.SettingError{Name: name, Problem: fmt.Sprintf("does not apply to method %s%s", method, hint)}
		}
	}
	return nil
}

func ifSet[T any](valid func(string, T) error, name string, value *T) error {
	if value == nil {
		return nil
	}
	return valid(name, *value)
}

// kernel joins Kernel and Gamma, and reports whether that leaves nothing to tune.
func (s Settings) kernel() (k kernel.Kernel, complete bool, err error) {
	return kernel.Choose(s.Kernel, s.Gamma)
}

// penalised reports whether a linear method has a penalty.
func (s Settings) penalised() bool {
	return s.Method == Ridge || s.Method == Logistic && (valueOf(s.Lambda) > 0 || s.Lambda == nil && s.TuneLambda)
}

// shaped reports whether the method constrains the shape. Its slopes are in the data's units, so it scales nothing.
func (s Settings) shaped() bool {
	return s.Method == Lipschitz || s.Method == Convex || s.Method == Isotonic
}

// task returns the task, if the settings decide it.
func (s Settings) task() Task { return cmp.Or(s.Task, methods[s.Method].task) }

// Reader returns r set to read the target as these settings need it, so that labels keep their spelling.
func (s Settings) Reader(r table.Reader) table.Reader { return readingTarget(r, s.Target, s.task()) }

func readingTarget(r table.Reader, target string, task Task) table.Reader {
	switch task {
	case Classify:
		r.Categories, r.Labels = append(slices.Clone(r.Categories), target), target
	case Regress:
		r.Numbers = append(slices.Clone(r.Numbers), target)
	}
	return r
}
