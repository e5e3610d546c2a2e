package method

import (
	"errors"
	"math"

	"github.com/mercer-go/mercer/complexity"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/linear"
)

var (
	certify = &parameter[bool]{name: "certify", help: "bound the fit's distance from the true function"}
	sigma   = &parameter[float64]{
		name: "sigma", check: check.Positive,
		help: "largest standard deviation of the noise, for --certify (default: bounded from the data)",
	}
)

// checkCertificate refuses what no certificate can be had with, or without.
func (v Values) checkCertificate() error {
	if !certify.of(v) {
		return v.refuse("applies only with certify", sigma)
	}
	return v.refuse("cannot go with certify, which assumes noise of one size", weights)
}

// addCertificate adds one, or says which of its assumptions the data contradict. The class came from that many choices,
// and the fit holds what the data say of the noise.
func (j *Job) addCertificate(learner *Learner, class complexity.Class, choices float64, fit complexity.Fit) error {
	if j.Filled {
		j.Summary.Uncertified = "unknown inputs: some cells were missing, and hold a guess"
		return nil
	}
	rows, team, err := pass.MapTargets(j.Team, j.Train, &withFitted{learner})
	if err != nil {
		return err
	}
	settings := complexity.Settings{Confidence: j.Summary.Confidence, Choices: choices, Seed: j.Seed, Budget: team.Budget}
	settings.Noise.Sigma = sigma.of(j.Values)
	fit.Rows, fit.Names = rows, j.Encoding.Names()
	j.Summary.Certificate, err = settings.CertifyFit(j.ctx(), class, fit)
	if contradiction, found := errors.AsType[*complexity.Contradiction](err); found {
		j.Summary.Uncertified = contradiction.Error()
		return nil
	}
	return err
}

func init() { pass.RegisterType[*withFitted]() }

// withFitted sets a learner's value beside each target.
type withFitted struct{ Learner *Learner }

func (*withFitted) Dims(features, _ int) (int, int) { return features, 2 }

func (w *withFitted) Apply(team parallel.Team, rows pass.Rows) (pass.Rows, error) {
	fitted, err := w.Learner.Predictor(team.Budget, check.DefaultConfidence).Predict(team.Context(), dense.Gonum(rows.X))
	if err != nil {
		return rows, err
	}
	both := dense.New[float64](rows.X.Rows, 2)
	dense.Copy(both.ColRange(0, 1), rows.Y)
	dense.Copy(both.ColRange(1, 2), dense.From(fitted).ColRange(0, 1))
	rows.Y = both
	return rows, nil
}

// certifyLeastSquares adds a certificate, if one was asked for.
func (j *Job) certifyLeastSquares(m *linear.Model) error {
	if !certify.of(j.Values) {
		return nil
	}
	class := complexity.Subspace{Rows: j.Summary.Rows, Rank: int(math.Round(m.Freedom()))}
	fit, err := j.linearNoise(m)
	if err != nil {
		return err
	}
	return j.addCertificate(linearFormat.learner(m, j.Task), class, 1, fit)
}

// linearNoise returns what the residuals of least squares say of the noise.
func (j *Job) linearNoise(m *linear.Model) (fit complexity.Fit, err error) {
	fit.Noise = complexity.Noise{Squares: m.RSS(), Freedom: j.Summary.Rows - int(math.Round(m.Freedom()))}
	if m.Sigma() > 0 && !j.given(sigma) {
		fit.Whitened, err = m.Whiten(j.ctx(), j.Train)
	}
	return fit, err
}
