package mercer

import (
	"io"

	"github.com/mercer-go/mercer/internal/fit/auto"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/neighbor"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/shape"
	"github.com/mercer-go/mercer/svm"
)

// A method fits a learner to a job.
type method struct {
	task       Task   // the only one it can do, if any
	parameters string // those of Settings.given that it uses
	// linear says that the method reports coefficients in the data's units, and so scales the columns itself.
	linear bool
	fit    func(j *job) (learner, error)
}

const (
	kernelRidgeParameters = "weights no-intercept kernel gamma lambda radius centers"
	linearParameters      = "weights no-intercept degree interactions "
)

var methods = map[Method]method{
	Auto:     {"", kernelRidgeParameters, false, fitKRR},
	KRR:      {"", kernelRidgeParameters + " certify", false, fitKRR},
	OLS:      {Regress, linearParameters + "robust certify", true, fitOLS},
	Ridge:    {Regress, linearParameters + "lambda radius", true, fitRidge},
	Subset:   {Regress, linearParameters + "size force time-limit certify", true, fitSubset},
	Logistic: {Classify, linearParameters + "lambda class-weights", true, fitLogistic},
	KNN:      {"", "neighbors metric", false, fitKNN},
	SVM:      {Classify, "weights class-weights kernel gamma cost probabilities", false, fitSVM},

	Lipschitz: {Regress, "weights lipschitz certify", false, fitLipschitz},
	Convex:    {Regress, "weights lipschitz concave certify", false, fitConvex},
	Isotonic:  {Regress, "weights decreasing", false, fitIsotonic},
}

var kernelLogistic = method{Classify, "weights no-intercept class-weights kernel gamma lambda centers", false, fitKernelLogistic}

// searches reports whether the automatic fit is free to search. Given a parameter of kernel ridge, it fits that.
func (s Settings) searches() bool {
	return s.Method == Auto && s.Kernel == nil && s.Gamma == nil && s.Lambda == nil && s.Radius == nil && s.Centers == nil && !s.NoIntercept
}

// method returns the method that the settings name, if there is one.
func (s Settings) method() (m method, known bool) {
	if s.Method == Logistic && (s.Kernel != nil || s.Gamma != nil) {
		return kernelLogistic, true
	}
	if s.searches() {
		return method{"", "weights lambda", false, fitAuto}, true
	}
	m, known = methods[s.Method]
	return m, known
}

// A learner is a model of another package, as a [Model] uses it.
//
// A regression's outputs are the value, and then the interval if the summary has one. A classifier's are the index
// of the class, or a score for each class of which the largest wins, or the one and then the other. If the summary
// has probabilities, they are those scores. The automatic fit follows its scores with a 1 for each class in the set.
type learner struct {
	kind      string // its key in loaders
	save      func(w io.Writer) error
	predictor func(budget run.Budget, confidence float64) run.Predictor
}

var loaders = map[string]func(r io.Reader) (learner, error){
	"auto":            loader(auto.Load, autoLearner),
	"krr":             loader(krr.Load, krrLearner),
	"kernel logistic": loader(krr.LoadLogistic, kernelLogisticLearner),
	"knn":             loader(neighbor.Load, knnLearner),
	"svm":             loader(svm.Load, svmLearner),
	"shape":           loader(shape.Load, shapeLearner),
	"linear":          loader(linear.Load, linearLearner),
	"logistic":        loader(linear.LoadLogistic, logisticLearner),
}

func loader[M any](load func(io.Reader) (M, error), adapt func(M) learner) func(io.Reader) (learner, error) {
	return func(r io.Reader) (learner, error) {
		m, err := load(r)
		if err != nil {
			return learner{}, err
		}
		return adapt(m), nil
	}
}

func valueOf[T any](setting *T) (value T) {
	if setting != nil {
		value = *setting
	}
	return value
}
