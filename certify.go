package mercer

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/linear"
	"github.com/mercer-go/mercer/run"
)

// refuseCertificate names what a certificate cannot be had with, or without.
func (s Settings) refuseCertificate() error {
	var name, problem string
	switch {
	case !s.Certify && s.Sigma != nil:
		name, problem = "sigma", "applies only with certify"
	case !s.Certify:
		return nil
	case s.Weights != "":
		name, problem = "weights", "cannot go with certify, which assumes noise of one size"
	case s.Method == KRR && s.Radius == nil:
		name, problem = "radius", "must bound the true function's norm, for a certificate of kernel ridge"
	case valueOf(s.Centers) != 0:
		name, problem = "centers", "must be 0 with certify, which needs the exact fit"
	default:
		return ifSet(check.Positive, "sigma", s.Sigma)
	}
	return &run.SettingError{Name: name, Problem: problem}
}

// certify adds a certificate if one was asked for. The class came from that many choices, and estimate bounds σ.
func (j *job) certify(class complexity.Class, choices float64, estimate func() (complexity.Noise, error)) (err error) {
	if !j.Certify {
		return nil
	}
	s := complexity.Settings{Noise: complexity.Noise{Sigma: valueOf(j.Sigma)}, Confidence: j.Confidence, Choices: choices, Seed: j.Seed, Budget: j.Budget}
	if j.Sigma == nil {
		if s.Noise, err = estimate(); err != nil {
			return err
		}
	}
	j.summary.Certificate, err = s.Certify(j.ctx, class)
	return err
}

func (j *job) residualNoise(m *linear.Model) complexity.Noise {
	return complexity.Noise{Squares: m.RSS(), Freedom: j.summary.Rows - int(math.Round(m.Freedom()))}
}

func (j *job) certifySubset(m *linear.Model) error {
	class := complexity.Sparse{Rows: j.summary.Rows, Features: len(m.Terms()), Size: len(m.Selection().Terms), NoIntercept: j.NoIntercept, Gap: m.Selection().Gap * m.RSS()}
	choices := float64(class.Features + 1)
	if j.Size != nil {
		class.Size, choices = min(*j.Size, class.Features), 1
	}
	return j.certify(class, choices, func() (complexity.Noise, error) {
		full, err := linear.OLS{NoIntercept: j.NoIntercept, Basis: j.basis(), Budget: j.Budget}.Fit(j.ctx, j.x, j.y)
		if err != nil {
			return complexity.Noise{}, err
		}
		return j.residualNoise(full), nil
	})
}

// certifiedKRR moves what was tuned to a fixed grid, fits there exactly, and certifies that fit.
func (j *job) certifiedKRR(tuner krr.Tuner) (m *krr.Model, err error) {
	if j.Task == Classify {
		return nil, &run.SettingError{Name: "certify", Problem: "applies only to regression"}
	}
	// With a penalty, the radius is only what is assumed of the truth.
	ridge, penalized, choices := &tuner.Ridge, j.Lambda != nil || j.TuneLambda, 1.0
	if tuner.KeepCenters = true; penalized {
		ridge.Radius = nil
	}
	var y mat.Matrix
	if j.Sigma == nil {
		y = j.y
	}
	if err := j.Budget.Reserve(40*float64(j.summary.Rows)*float64(j.summary.Rows), "the certificate", "use fewer rows"); err != nil {
		return nil, err
	}
	snap := func(v float64) float64 {
		choices *= 256
		return math.Exp2(min(max(math.Round(math.Log2(v)), -128), 127))
	}
	if !tuner.KeepKernel || j.TuneLambda {
		if m, err = tuner.Fit(j.ctx, j.x, j.y); err != nil {
			return nil, err
		}
		if !tuner.KeepKernel {
			ridge.Kernel = kernel.WithGamma(ridge.Kernel, snap(bestTrial(m.Trials()).Gamma))
		}
		if j.TuneLambda {
			ridge.Lambda = snap(m.Lambda())
		}
	}
	if m, err = ridge.Fit(j.ctx, j.x, j.y); err != nil {
		return nil, err
	}
	eigenvalues, noise, err := complexity.Spectrum{Kernel: ridge.Kernel, NoIntercept: j.NoIntercept, Budget: j.Budget}.Of(j.ctx, j.x, y)
	if err != nil {
		return nil, err
	}
	var class complexity.Class = complexity.Ball{Eigenvalues: eigenvalues, Radius: *j.Radius}
	if penalized {
		class = complexity.Penalized{Eigenvalues: eigenvalues, Lambda: m.Lambda(), Radius: *j.Radius}
	}
	return m, j.certify(class, choices, func() (complexity.Noise, error) { return noise, nil })
}

// bestTrial returns the one of least error among those on the most rows at the highest rank.
func bestTrial(trials []krr.Trial) krr.Trial {
	return slices.MinFunc(trials, func(a, b krr.Trial) int { return cmp.Or(b.Rows-a.Rows, b.Rank-a.Rank, cmp.Compare(a.Error, b.Error)) })
}
