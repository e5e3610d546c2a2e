package linear

import (
	"iter"
	"math"
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/solver/conformal"
)

func init() { pass.Register[*missPass]() }

// A missPass scores some sorted Rows by their leave-one-out residuals. Given the Starts of some folds, it takes the
// cross products of each instead. Given too the Changes that leaving out each makes, it scores the rows by those fits.
type missPass struct {
	Design            *design
	Coefficients      dense.Floats
	Root              dense.Mat
	Sigma, MeanWeight float64
	Rows              []int

	Starts  []float64
	Changes dense.Mat // to the whitened coefficients, over σ
}

type missed struct {
	Scores   []conformal.Score
	Products pass.Sum // of the weighted rows that whiten returns
}

func (m *missed) Merge(summary batch.Summary) error {
	next := summary.(*missed)
	m.Scores = append(m.Scores, next.Scores...)
	return m.Products.Merge(&next.Products)
}

func (p *missPass) Summarize(team parallel.Team, batches iter.Seq[pass.Rows]) (*missed, error) {
	found := &missed{}
	sums := p.Starts != nil && p.Changes.Rows == 0
	for fold := 0; sums && fold < len(p.Starts); fold++ {
		found.Products.Matrices = append(found.Products.Matrices, dense.New[float64](p.Root.Cols+1, p.Root.Cols+1))
	}
	for rows := range batches {
		own := pass.Within(p.Rows, rows.First, rows.X.Rows)
		own = slices.DeleteFunc(own, func(i int) bool { return rows.Weight(i) == 0 })
		for some := range slices.Chunk(own, dense.Depth) {
			if sums {
				p.addProducts(team, found.Products.Matrices, rows.Subset(some))
			} else {
				found.Scores = p.appendScores(team, found.Scores, rows.Subset(some))
			}
		}
	}
	return found, nil
}

// whiten returns the predictions of some rows, and for each a u whose squared length is its leverage at the mean
// weight, followed by its residual over σ.
func (p *missPass) whiten(team parallel.Team, rows pass.Rows) (predictions []float64, whitened dense.Mat) {
	size := p.Root.Cols
	terms := dense.New[float64](rows.X.Rows, size)
	p.Design.Filler()(terms.ColRange(1, size), rows.X)
	for i := range terms.Rows {
		terms.Set(i, 0, 1)
		predictions = append(predictions, dense.Dot(terms.Row(i), p.Coefficients))
	}
	whitened = dense.New[float64](terms.Rows, size+1)
	dense.Mul(team, simd.Set, whitened.ColRange(0, size), terms, p.Root, dense.Plain)
	dense.Scale(whitened.Data, math.Sqrt(p.MeanWeight))
	for i, prediction := range predictions {
		whitened.Set(i, size, (rows.Y.At(i, 0)-prediction)/p.Sigma)
	}
	return predictions, whitened
}

func (p *missPass) fold(group float64) int {
	after, isStart := slices.BinarySearch(p.Starts, group)
	if isStart {
		return after
	}
	return max(after-1, 0)
}

func (p *missPass) addProducts(team parallel.Team, products []dense.Mat, rows pass.Rows) {
	_, whitened := p.whiten(team, rows)
	members := make([][]int, len(products))
	for i, group := range rows.Groups {
		dense.Scale(whitened.Row(i), math.Sqrt(rows.Weight(i)/p.MeanWeight))
		members[p.fold(group)] = append(members[p.fold(group)], i)
	}
	for fold, own := range members {
		if own != nil {
			block := whitened.Gather(own)
			dense.Mul(team, simd.Add, products[fold], block, block, dense.TransA|dense.Lower)
		}
	}
}

func (p *missPass) appendScores(team parallel.Team, scores []conformal.Score, rows pass.Rows) []conformal.Score {
	const noSlack = 1e-9 // the rounding of a leverage of 1, at which a row shows nothing of its noise
	size := p.Root.Cols
	predictions, whitened := p.whiten(team, rows)
	for i, prediction := range predictions {
		score := conformal.Score{At: prediction}
		if rows.Groups != nil {
			score.Unit = rows.Groups[i]
		}
		u := whitened.Row(i)[:size]
		residual := whitened.At(i, size)
		leverage := dense.Dot(u, u)
		slack := 1 - leverage*rows.Weight(i)/p.MeanWeight
		switch {
		case slack < noSlack:
			continue
		case p.Starts == nil:
			score.Value = residual / slack / math.Sqrt(1+leverage/slack)
		default:
			score.Fold = p.fold(score.Unit)
			score.Value = (residual - dense.Dot(u, p.Changes.Row(score.Fold))) / math.Sqrt(1+leverage)
		}
		scores = append(scores, score)
	}
	return scores
}
