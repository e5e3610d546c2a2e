package auto

import (
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/tile"
	"github.com/mercer-go/mercer/internal/solver/conformal"
)

func (f *fitting) calibrate() {
	m := f.model
	if f.scores == nil {
		f.scores = m.scaled(f.Problem.Scores, 1/m.Unit)
	}
	m.Calibration = conformal.New(f.scores, len(m.Ensembles), m.Classes, f.Train.Dependence() != batch.Independent)
	f.Report.Scores = m.scaled(f.scores, m.Unit)
}

// scaled returns the scores of a regression in other units.
func (m *Model) scaled(scores []conformal.Score, factor float64) []conformal.Score {
	scores = slices.Clone(scores)
	for i := 0; m.Classes == 0 && i < len(scores); i++ {
		scores[i].At *= factor
		scores[i].Value *= factor
	}
	return scores
}

// score adds the conformity scores of a fold's ensemble, on rows that it did not see. Scored may be nil.
func (f *fitting) score(e *ensemble, fold int, held pass.Rows, scored Scorer) error {
	m := f.model
	predictor := rowwise.New(m.Features, m.outputs(), tile.BlockRows, rowCost, func(rows int) rowwise.Block {
		scratch := newScratch(m, rows)
		return func(out, x dense.Mat) { e.evaluate(out, x, scratch) }
	})
	for from, height := 0, pass.Height(m.outputs()); from < held.X.Rows; from += height {
		rows := held.Range(from, min(from+height, held.X.Rows))
		predicted, err := predictor.Apply(f.team.Context(), f.team.Budget, dense.Gonum(rows.X))
		if err != nil {
			return err
		}
		out := dense.From(predicted)
		actual := rows.Y.Clone().Data
		f.addScores(out, actual, rows.Groups, fold)
		for i := 0; m.Classes == 0 && i < out.Rows; i++ {
			out.Set(i, 0, m.restored(out.At(i, 0)))
		}
		if scored != nil {
			if err := scored(out, actual, rows.Groups); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fitting) addScores(outputs dense.Mat, actual, groups []float64, fold int) {
	for i, y := range actual {
		score := conformal.Score{Fold: fold}
		switch row := outputs.Row(i); {
		case f.Classes == 0:
			score.At, score.Value = row[0], (y/f.model.Unit-row[0])/row[1]
		case y >= 0:
			score.At, score.Value = y, -row[int(y)]
		default: // a class that training lacks can be in no set
			continue
		}
		if groups != nil {
			score.Unit = groups[i]
		}
		f.scores = append(f.scores, score)
	}
}
