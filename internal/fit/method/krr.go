package method

import (
	"math"
	"slices"

	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/internal/compute/classes"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/fit/output"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/internal/solver/tune"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

type kernelRidge struct{}

var kernelRidgeFormat = format[*krr.Model]{
	name:       "krr",
	read:       krr.Load,
	storedRows: (*krr.Model).Size,
	outputs:    byTask[*krr.Model]([]output.Part{output.Value}, []output.Part{output.Scores}),
	predictor:  func(m *krr.Model, budget run.Budget, _ float64) run.Predictor { return m.WithBudget(budget) },
}

// kernelRidgeParameters are those that say what function is fitted.
var kernelRidgeParameters = []Parameter{noIntercept, kernelFunction, gamma, lambda, radius, centers}

func (kernelRidge) Declare() Declaration {
	return Declaration{
		Name:       "krr",
		Help:       "kernel ridge regression",
		Parameters: slices.Concat([]Parameter{weights}, kernelRidgeParameters, []Parameter{certify, sigma}),
		Formats:    []Format{kernelRidgeFormat},
	}
}

func (k kernelRidge) Needs(v Values) (prepare.Needs, error) {
	if _, _, err := v.chosenKernel(); err != nil {
		return prepare.Needs{}, err
	}
	if err := v.checkCertificate(); err != nil {
		return prepare.Needs{}, err
	}
	if !certify.of(v) {
		return prepare.Needs{}, v.refuseLambdaWithRadius()
	}
	if !v.given(radius) {
		const problem = "must bound the true function's norm, for a certificate of kernel ridge"
		return prepare.Needs{}, &run.SettingError{Name: radius.name, Problem: problem}
	}
	if centers.of(v) != 0 {
		return prepare.Needs{}, v.refuse("must be 0 with certify, which needs the exact fit", centers)
	}
	return prepare.Needs{AllRows: k.Declare().Name}, nil
}

func (k kernelRidge) Fit(j *Job) (*Learner, error) {
	v := j.Values
	chosen, _, err := v.chosenKernel()
	if err != nil {
		return nil, err
	}
	source, team := j.Train, j.Team
	if j.Classes != nil {
		if source, team, err = pass.MapTargets(team, source, &classes.Indicators{Classes: len(j.Classes)}); err != nil {
			return nil, err
		}
	}
	settings := krr.Ridge{
		Kernel: chosen, Radius: radius.in(v), NoIntercept: noIntercept.of(v), Seed: j.Seed, Budget: team.Budget,
	}
	tuner := krr.Tuner{Ridge: settings, Lambda: lambda.in(v), Centers: centers.in(v)}
	var m *krr.Model
	if certify.of(v) {
		m, err = k.fitCertified(j, tuner)
	} else {
		m, err = tuner.FitFrom(j.ctx(), source)
	}
	if err != nil {
		return nil, err
	}
	j.describeExpansion(m)
	return kernelRidgeFormat.learner(m, j.Task), nil
}

// fitCertified fits exactly, and certifies that fit.
func (k kernelRidge) fitCertified(j *Job, tuner krr.Tuner) (*krr.Model, error) {
	const squares = 5 // the kernel matrix, and what its eigendecomposition takes
	if j.Classes != nil {
		return nil, j.refuse("applies only to regression", certify)
	}
	n := float64(j.Summary.Rows)
	if err := j.Team.Reserve(8*squares*n*n, "the certificate", "use fewer rows"); err != nil {
		return nil, err
	}
	// With a penalty, the radius is only what is assumed of the truth.
	penalised := j.given(lambda) || lambda.tuned(j.Values)
	if penalised {
		tuner.Ridge.Radius = nil
	}
	tuner.Centers = new(0)
	settings, choices, err := k.onGrid(j, tuner)
	if err != nil {
		return nil, err
	}
	m, err := settings.FitFrom(j.ctx(), j.Train)
	if err != nil {
		return nil, err
	}

	rows := j.matrices()
	spectrum := complexity.Spectrum{Kernel: settings.Kernel, NoIntercept: settings.NoIntercept, Budget: j.budget()}
	eigenvalues, noise, err := spectrum.Of(j.ctx(), rows.X, rows.Y)
	if err != nil {
		return nil, err
	}
	var class complexity.Class = complexity.Ball{Eigenvalues: eigenvalues, Radius: radius.of(j.Values)}
	if penalised {
		class = complexity.Penalized{Eigenvalues: eigenvalues, Lambda: m.Lambda(), Radius: radius.of(j.Values)}
	}
	return m, j.addCertificate(kernelRidgeFormat.learner(m, j.Task), class, choices, complexity.Fit{Noise: noise})
}

// onGrid tunes what is left out, and moves it to a fixed grid of powers of two. It returns the settings, and the
// inverse of their share of the risk.
func (kernelRidge) onGrid(j *Job, tuner krr.Tuner) (settings krr.Ridge, choices float64, err error) {
	const (
		gridSize = 256
		// The shares follow Cauchy's law in the power, about that which suits standardised columns.
		spread = 3
	)
	settings, choices = tuner.Ridge, 1
	settings.Lambda = lambda.of(j.Values)
	_, complete, _ := j.chosenKernel()
	if complete && !lambda.tuned(j.Values) {
		return settings, choices, nil
	}
	m, err := tuner.FitFrom(j.ctx(), j.Train)
	if err != nil {
		return settings, 0, err
	}
	snap := func(v, usual float64) float64 {
		power := min(max(math.Round(math.Log2(v)), -gridSize/2), gridSize/2-1)
		distance := (power - math.Log2(usual)) / spread
		choices *= math.Ceil(math.Pi * spread * (1 + distance*distance))
		return math.Exp2(power)
	}
	if !complete {
		// The last stage has the most rows at the highest rank.
		trials := m.Trials()
		last := trials[len(trials)-1].Series
		trials = slices.DeleteFunc(trials, func(t run.Trial) bool { return t.Series != last })
		best := tune.Best(trials).Settings[gamma.name]
		settings.Kernel = kernel.WithGamma(settings.Kernel, snap(best, 1/float64(j.Encoding.Width())))
	}
	if lambda.tuned(j.Values) {
		settings.Lambda = snap(m.Lambda(), 1)
	}
	return settings, choices, nil
}
