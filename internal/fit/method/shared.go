package method

import (
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/labels"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
)

// These are the parameters that several methods take.
var (
	weights     = &parameter[string]{name: "weights", help: "column of row weights"}
	noIntercept = &parameter[bool]{name: "no-intercept", help: "fit no intercept"}

	lambda = &parameter[float64]{
		name: "lambda", tunable: true, check: check.NonNegative[float64],
		help: `penalty on the squared norm; logistic has none unless this is given, or is "auto"`,
	}
	radius = &parameter[float64]{name: "radius", check: check.Positive, help: "bound on the norm, in place of --lambda"}

	kernelFunction = &parameter[kernel.Kernel]{
		name: "kernel",
		help: "gaussian, laplacian, laplacian_l1, exponential(alpha=1.5), matern(nu=2.5), linear, polynomial(degree=3), " +
			"sobolev(order=2) or ntk(depth=2), and sums and products of them",
	}
	gamma   = &parameter[float64]{name: "gamma", tunable: true, help: "bandwidth of the kernel; larger is narrower"}
	centers = &parameter[int]{
		name: "centers", tunable: true, check: check.NonNegative[int],
		help: "centres of a Nyström fit, or 0 for an exact one",
	}

	classWeights = &parameter[ClassWeights]{name: "class-weights", help: `"balanced", or a list such as yes=5,no=1`}
)

// ClassWeights is the value of the parameter class-weights.
type ClassWeights struct {
	ByLabel  map[string]float64
	Balanced bool
}

// weightsByClass returns the weights by the index of the class.
func (j *Job) weightsByClass() (map[float64]float64, error) {
	byClass := map[float64]float64{}
	finder := labels.NewFinder(j.Classes)
	for label, weight := range classWeights.of(j.Values).ByLabel {
		index := finder.Index(label)
		if index < 0 {
			return nil, check.Data("there is a class weight for %q, but the classes are %q", label, j.Classes)
		}
		byClass[float64(index)] = weight
	}
	return byClass, nil
}

// chosenKernel joins the kernel and its bandwidth, and reports whether that leaves nothing to tune.
func (v Values) chosenKernel() (k kernel.Kernel, complete bool, err error) {
	return kernel.Choose(kernelFunction.of(v), gamma.in(v))
}

func (v Values) refuseLambdaWithRadius() error {
	if !v.given(lambda) {
		return nil
	}
	return v.refuse("takes the place of lambda: give one of them", radius)
}

func (j *Job) describeKernel(k kernel.Kernel) {
	j.Summary.Kernel = k.String()
	j.Summary.Gamma, _ = kernel.Gamma(k)
}

// describeExpansion describes a function that is a sum of kernels.
func (j *Job) describeExpansion(m *krr.Model) {
	j.describeKernel(m.Kernel())
	s := j.Summary
	s.Lambda = new(m.Lambda())
	s.Norm = new(m.Norm())
	s.Centers = m.Size()
	s.Solver = new(m.Report())
	if trials := m.Trials(); trials != nil {
		s.Tuning, s.TunedOver = trials, gamma.name
	}
}
