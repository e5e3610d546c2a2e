package mercer

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/pass"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/linear"
)

// tuningRows is the most that a fit by passes tunes on.
const tuningRows = 50_000

func (j *streamJob) fitLeastSquares(mean float64) (learner, error) {
	s, err := standInFor(j.ctx, j.source, j.examples, j.Budget, 1, mean)
	if err != nil {
		return learner{}, err
	}
	width := j.encoding.Width()
	j.x, j.y = dense.Gonum(s.rows.ColRange(0, width)), dense.Gonum(s.rows.ColRange(width, width+1))
	if j.weights = slices.Repeat([]float64{s.weight / float64(s.rows.Rows)}, s.rows.Rows); j.Method == OLS {
		j.standsFor = j.census.Rows
		return fitOLS(j.job)
	}
	if j.Lambda != nil || j.Radius != nil {
		return fitRidge(j.job)
	}
	trials, err := j.leaveOneOut(s)
	if err != nil {
		return learner{}, err
	}
	j.Lambda = new(slices.MinFunc(trials, func(a, b linear.Trial) int { return cmp.Compare(a.Error, b.Error) }).Lambda)
	fitted, err := fitRidge(j.job)
	j.describePenalty(*j.Lambda, trials)
	return fitted, err
}

// leaveOneOut returns ridge's exact leave-one-out error at each of the penalties that its tuner would try.
func (j *streamJob) leaveOneOut(s standIn) (trials []linear.Trial, err error) {
	width := j.encoding.Width()
	p, centred := &leaveOutPass{Examples: j.examples, Mean: make([]float64, width+1)}, s.rows.Clone()
	if !j.NoIntercept {
		p.Mean, p.Base = s.mean, 1/s.weight
	}
	units := append(slices.Clone(j.units), slices.Repeat([]float64{1}, width+1-len(j.units))...)
	for i := range centred.Rows {
		floats.Sub(centred.Row(i), p.Mean)
		floats.Div(centred.Row(i), units)
	}
	dense.Scale(centred.Data, math.Sqrt(j.weights[0]))
	scatter := dense.New[float64](width+1, width+1)
	dense.Mul(j.team, simd.Set, scatter, centred, centred, dense.TransA)
	spectrum := dense.Eigen(j.team, scatter.Slice(0, width, 0, width).Clone())
	rank := max(1, floats.Count(func(v float64) bool { return v > 1e-13*spectrum.Values[0] }, spectrum.Values))
	values := spectrum.Values[:rank]
	lambdas := spectral.Penalties(values, j.census.Rows)
	p.Axes, p.Fits, p.Leverages = spectrum.Vectors(j.team, rank), dense.New[float64](rank, len(lambdas)), dense.New[float64](rank, len(lambdas))
	for i, value := range values {
		pull := dense.Dot(p.Axes.Row(i), scatter.Row(width))
		floats.Div(p.Axes.Row(i), units[:width])
		for k, lambda := range lambdas {
			p.Fits.Set(i, k, pull/(value+lambda))
			p.Leverages.Set(i, k, 1/(value+lambda))
		}
	}
	_, sum, err := runPass[*pass.Sum](j.team, j.source, func() (*leaveOutPass, error) { return p, j.team.Err() })
	if err != nil {
		return nil, err
	}
	for k, total := range sum.Matrices[0].Data[:min(len(lambdas), sum.Matrices[0].Cols)] {
		if check.IsFinite(total) {
			trials = append(trials, linear.Trial{Lambda: lambdas[k], Error: total / s.weight})
		}
	}
	if trials == nil {
		return nil, check.Data("no penalty has a finite leave-one-out error: give lambda")
	}
	return trials, nil
}

func (j *streamJob) fitLogistic() (learner, error) {
	settings := linear.Logistic{Lambda: valueOf(j.Lambda), Units: j.units, NoIntercept: j.NoIntercept, Budget: j.Budget}
	var trials []linear.Trial
	if j.Lambda == nil && j.TuneLambda {
		if err := j.useSample(drawSample(j.source, tuningRows, j.encoding.Width(), j.Seed, j.Budget)); err != nil {
			return learner{}, err
		}
		settings.Weights = j.weights
		tuned, err := linear.LogisticTuner{Logistic: settings, Seed: j.Seed}.Fit(j.ctx, j.x, j.y)
		if err != nil {
			return learner{}, err
		}
		settings.Lambda, trials = tuned.Lambda(), tuned.Trials()
	}
	s, err := standInFor(j.ctx, j.source, j.examples, j.Budget, 1)
	if err != nil {
		return learner{}, err
	}
	m, err := settings.FitByPasses(j.ctx, dense.Gonum(s.rows), len(j.summary.Classes), func(at *linear.LogisticModel) (*mat.Dense, error) {
		_, sum, err := runPass[*pass.Sum](j.team, j.source, func() (*logisticPass, error) {
			var saved bytes.Buffer
			err := at.Save(&saved)
			return &logisticPass{j.examples, saved.Bytes()}, err
		})
		if err != nil {
			return nil, err
		}
		return dense.Gonum(sum.Matrices[0]), nil
	})
	fitted, err := j.describeLogistic(m, err)
	j.describePenalty(settings.Lambda, trials)
	return fitted, err
}
