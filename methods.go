package mercer

import (
	"context"
	"io"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/run"
)

// A method fits a learner to a job.
type method struct {
	task       Task   // the only one it can do, if any
	parameters string // those of Settings.given that it uses
	fit        func(j *job) (learner, error)
}

var methods = map[Method]method{
	Auto: {parameters: "weights kernel gamma lambda radius centers no-intercept", fit: fitKRR},
	KRR:  {parameters: "weights kernel gamma lambda radius centers no-intercept", fit: fitKRR},
}

// A learner is a model of another package, as a [Model] uses it. Its outputs for a row are the value, or the index
// of the class, and then the interval or the probabilities if the summary says that there are any. Any more
// are its scratch space.
type learner interface {
	kind() string // its key in loaders
	dims() (features, outputs int)
	predict(ctx context.Context, x mat.Matrix, budget run.Budget) (*mat.Dense, error)
	predictRow(dst, x []float64) error
	Save(w io.Writer) error
}

var loaders = map[string]func(r io.Reader, s *Summary) (learner, error){
	"krr": loadKRR,
}
