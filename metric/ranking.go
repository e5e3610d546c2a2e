package metric

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/internal/compute/check"
)

const (
	// mostScores is how many scores a running ranking may hold, which is 6 MB of them.
	mostScores = 1 << 18
	// coarseShare is the most of either class that near scores may hold and be joined. Any two neighbours that are
	// left hold more, so that at most half of mostScores remain.
	coarseShare = 8.0 / mostScores
)

// A ranking counts the rows of each of two classes at each score.
type ranking struct {
	scores []scored
	totals [2]float64
}

type scored struct {
	score  float64
	counts [2]float64
}

func (r *ranking) add(score float64, class int) {
	if class != 0 && class != 1 {
		return
	}
	s := scored{score: score}
	s.counts[class]++
	r.scores = append(r.scores, s)
	r.totals[class]++
}

func (r *ranking) merge(next *ranking) {
	r.scores = append(r.scores, next.scores...)
	r.totals[0] += next.totals[0]
	r.totals[1] += next.totals[1]
}

// limit joins near scores once there are too many.
func (r *ranking) limit() {
	if len(r.scores) >= mostScores {
		r.join(coarseShare)
	}
}

// join sorts the scores, and makes one of those that are equal or that together hold at most that share of each class.
func (r *ranking) join(share float64) {
	slices.SortFunc(r.scores, func(a, b scored) int { return cmp.Compare(a.score, b.score) })
	kept := r.scores[:min(len(r.scores), 1)]
	for _, s := range r.scores[len(kept):] {
		last := &kept[len(kept)-1]
		sum := [2]float64{last.counts[0] + s.counts[0], last.counts[1] + s.counts[1]}
		if s.score != last.score && (sum[0] > share*r.totals[0] || sum[1] > share*r.totals[1]) {
			kept = append(kept, s)
			continue
		}
		last.score += (s.score - last.score) * (s.counts[0] + s.counts[1]) / (sum[0] + sum[1])
		last.counts = sum
	}
	r.scores = kept
}

// placements returns, for each sorted score, the share of the other class that lies below it, with ties as half, and
// how many rows of this class have it.
func (r *ranking) placements(class int) (shares, counts []float64) {
	other := 1 - class
	shares = make([]float64, len(r.scores))
	counts = make([]float64, len(r.scores))
	below := 0.0
	for i, s := range r.scores {
		shares[i] = (below + s.counts[other]/2) / r.totals[other]
		counts[i] = s.counts[class]
		below += s.counts[other]
	}
	return shares, counts
}

func (r *ranking) auc(confidence float64) (Estimate, error) {
	pairs := min(r.totals[0], r.totals[1])
	if pairs < 2 || slices.ContainsFunc(r.scores, func(s scored) bool { return math.IsNaN(s.score) }) {
		return Estimate{}, check.Data("the AUC needs two rows of each class, and scores that are numbers")
	}
	r.join(0)
	variance := stat.Variance(r.placements(0)) / r.totals[0]
	shares, counts := r.placements(1)
	variance += stat.Variance(shares, counts) / r.totals[1]
	auc := min(stat.Mean(shares, counts), 1)
	// The AUC varies no more than a share of the disjoint pairs does, so it counts as a mean of that many values.
	return losses{n: pairs, mean: auc, squares: pairs * (pairs - 1) * variance}.share(confidence), nil
}

// units describes the AUC of the sorted ranking as a mean over groups. A group's rows of both classes move it.
func (r *ranking) units(auc float64, g *grouping) losses {
	moves := make([]float64, len(g.rows()))
	pairs := math.Inf(1)
	// The AUC rises with the placements of class 1, and falls with those of class 0.
	for class, sign := range []float64{-1, 1} {
		shares, _ := r.placements(class)
		rows := g.each(func(c *cell) float64 { return c.scores[class].totals[class] })
		sums := g.each(func(c *cell) (sum float64) {
			for _, s := range c.scores[class].scores {
				sum += s.counts[class] * shares[r.place(s.score)]
			}
			return sum
		})
		floats.AddScaled(moves, sign, influences(sums, rows))
		pairs = min(pairs, g.effective(rows))
	}
	return g.equivalent(auc, pairs, moves)
}

// place returns the index of a score in the sorted ranking, or of its neighbour if it was joined with others.
func (r *ranking) place(score float64) int {
	i, _ := slices.BinarySearchFunc(r.scores, score, func(s scored, v float64) int { return cmp.Compare(s.score, v) })
	return min(i, len(r.scores)-1)
}
