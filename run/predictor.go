package run

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// A Predictor maps rows to outputs. Every fitted model is one, and so is each further output that it offers, such
// as probabilities. It is safe for concurrent use.
type Predictor interface {
	// Dims returns the number of columns that it takes, and the number that it gives.
	Dims() (features, outputs int)
	// Predict returns a row of outputs for each row of x.
	Predict(ctx context.Context, x mat.Matrix) (*mat.Dense, error)
	// PredictRow writes the outputs for one row to dst, and allocates nothing.
	PredictRow(dst, x []float64) error
}
