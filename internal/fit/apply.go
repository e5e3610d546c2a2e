package fit

import (
	"context"
	"errors"
	"slices"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// Apply maps every row of t through an encoding and a predictor. The warnings count the cells that the encoding had to
// guess. Features that would crowd the budget are made a piece at a time.
func Apply(
	ctx context.Context, p run.Predictor, e *feature.Encoding, t *table.Table, budget run.Budget,
) (out dense.Mat, warnings run.Warnings, err error) {
	const featureShare = 1.0 / 4 // of the budget
	rows, _ := t.Dims()
	if budget.Fits(8 * float64(rows) * float64(e.Width()) / featureShare) {
		return applyWhole(ctx, p, e, t, budget)
	}
	_, outputs := p.Dims()
	out = dense.New[float64](rows, outputs)
	done := 0
	affordable := int(featureShare * float64(budget.Bytes()) / (8 * float64(e.Width())))
	height := max(min(pass.Height(e.Width()), affordable), 1)
	for piece := range slices.Chunk(dense.Indexes(rows), height) {
		part, guessed, err := applyWhole(ctx, p, e, t.Select(piece), budget)
		if err != nil {
			return dense.Mat{}, nil, err
		}
		warnings = warnings.With(guessed...)
		dense.Copy(out.RowRange(done, done+part.Rows), part)
		done += part.Rows
	}
	return out, warnings, nil
}

// applyWhole spares the copy of features that are the table's own storage. It then leaves finding a bad value to the
// predictor, which must look anyway, and asks the encoding to name its place.
func applyWhole(
	ctx context.Context, p run.Predictor, e *feature.Encoding, t *table.Table, budget run.Budget,
) (dense.Mat, run.Warnings, error) {
	if x, viewed := e.View(t); viewed {
		out, err := p.Predict(ctx, x)
		if err == nil {
			return dense.From(out), nil, nil
		}
		if _, faulty := errors.AsType[*run.DataError](err); !faulty {
			return dense.Mat{}, nil, err
		}
	}
	x, warnings, err := e.Apply(ctx, t, budget)
	if err != nil {
		return dense.Mat{}, nil, err
	}
	out, err := p.Predict(ctx, x)
	if err != nil {
		return dense.Mat{}, nil, err
	}
	return dense.From(out), warnings, nil
}
