package method

import (
	"math"

	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/linear"
)

var (
	certify = &parameter[bool]{name: "certify", help: "bound the fit's distance from the true function"}
	sigma   = &parameter[float64]{
		name: "sigma", check: check.Positive,
		help: "standard deviation of the noise, for --certify (default: bounded from the data)",
	}
)

// checkCertificate refuses what no certificate can be had with, or without.
func (v Values) checkCertificate() error {
	if !certify.of(v) {
		return v.refuse("applies only with certify", sigma)
	}
	return v.refuse("cannot go with certify, which assumes noise of one size", weights)
}

// addCertificate adds one, if it was asked for. The class came from that many choices, and estimate bounds σ.
func (j *Job) addCertificate(class complexity.Class, choices float64, estimate func() (complexity.Noise, error)) error {
	if !certify.of(j.Values) {
		return nil
	}
	settings := complexity.Settings{Confidence: j.Summary.Confidence, Choices: choices, Seed: j.Seed, Budget: j.budget()}
	settings.Noise.Sigma = sigma.of(j.Values)
	var err error
	if !j.given(sigma) {
		if settings.Noise, err = estimate(); err != nil {
			return err
		}
	}
	j.Summary.Certificate, err = settings.Certify(j.ctx(), class)
	return err
}

func (j *Job) certifyLeastSquares(m *linear.Model) error {
	class := complexity.Subspace{Rows: j.Summary.Rows, Rank: int(math.Round(m.Freedom()))}
	return j.addCertificate(class, 1, func() (complexity.Noise, error) { return j.residualNoise(m), nil })
}

// residualNoise bounds σ by the residual of a least-squares fit.
func (j *Job) residualNoise(m *linear.Model) complexity.Noise {
	return complexity.Noise{Squares: m.RSS(), Freedom: j.Summary.Rows - int(math.Round(m.Freedom()))}
}
