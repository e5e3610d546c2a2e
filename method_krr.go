package mercer

import (
	"context"
	"io"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

func valueOf[T any](setting *T) (value T) {
	if setting != nil {
		value = *setting
	}
	return value
}

// indicators returns a column of 0 and 1 for each class.
func (j *job) indicators() (*mat.Dense, error) {
	rows, classes := j.summary.Rows, len(j.summary.Classes)
	if err := j.Budget.Reserve(8*float64(rows)*float64(classes), "a target for each class", "use fewer rows"); err != nil {
		return nil, err
	}
	y := mat.NewDense(rows, classes, nil)
	for i := range rows {
		y.Set(i, int(j.y.At(i, 0)), 1)
	}
	return y, nil
}

func fitKRR(j *job) (learner, error) {
	k, complete, err := j.kernel()
	y := j.y
	if err == nil && j.Task == Classify {
		y, err = j.indicators()
	}
	if err != nil {
		return nil, err
	}
	tuner := krr.Tuner{
		Ridge: krr.Ridge{
			Kernel: k, Lambda: valueOf(j.Lambda), Centers: valueOf(j.Centers), Radius: j.Radius,
			Weights: j.weights, NoIntercept: j.NoIntercept, Seed: j.Seed, Budget: j.Budget,
		},
		KeepKernel: complete, KeepLambda: j.Lambda != nil, KeepCenters: j.Centers != nil,
	}
	m, err := tuner.Fit(j.ctx, j.x, y)
	if err != nil {
		return nil, err
	}
	j.describeKernel(m.Kernel())
	s := j.summary
	s.Lambda, s.Norm, s.Centers, s.Solver = new(m.Lambda()), new(m.Norm()), m.Size(), new(m.Report())
	return krrLearner{m, j.Task == Classify}, nil
}

func (j *job) describeKernel(k kernel.Kernel) {
	j.summary.Kernel = k.String()
	j.summary.Gamma, _ = kernel.Gamma(k)
}

// krrLearner classifies by the largest of the classes' fitted indicators.
type krrLearner struct {
	*krr.Model
	classifies bool
}

func loadKRR(r io.Reader, s *Summary) (learner, error) {
	m, err := krr.Load(r)
	if err != nil {
		return nil, err
	}
	_, outputs := m.Dims()
	return krrLearner{m, s.Task == Classify}, expect(outputs == max(1, len(s.Classes)))
}

func (krrLearner) kind() string { return "krr" }

func (l krrLearner) dims() (features, outputs int) { return l.Dims() }

func (l krrLearner) predict(ctx context.Context, x mat.Matrix, budget run.Budget) (*mat.Dense, error) {
	out, err := l.WithBudget(budget).Predict(ctx, x)
	for i := 0; err == nil && l.classifies && i < out.RawMatrix().Rows; i++ {
		out.Set(i, 0, float64(floats.MaxIdx(out.RawRowView(i))))
	}
	return out, err
}

func (l krrLearner) predictRow(dst, x []float64) error {
	err := l.PredictRow(dst, x)
	if l.classifies {
		dst[0] = float64(floats.MaxIdx(dst))
	}
	return err
}
