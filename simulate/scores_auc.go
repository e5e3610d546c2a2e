package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/table"
)

// A ranker draws the score of a positive row, and has a known AUC against standard normal scores.
type ranker struct {
	name     string
	auc      float64
	positive func(rng *rand.Rand) float64
	tied     bool // only whether a score is above 1 is kept
}

func rankers() []ranker {
	normal := distuv.UnitNormal
	shifted := func(auc float64) ranker {
		shift := math.Sqrt2 * normal.Quantile(auc)
		positive := func(rng *rand.Rand) float64 { return shift + rng.NormFloat64() }
		return ranker{name: fmt.Sprint("normal scores of AUC ", auc), auc: auc, positive: positive}
	}
	const far, lostShare = 6.0, 0.15
	split := func(rng *rand.Rand) float64 { return math.Copysign(far, rng.Float64()-lostShare) }
	tied := shifted(0.95)
	tied.name, tied.tied = "two tied scores", true
	sensitivity := normal.Survival(1 - math.Sqrt2*normal.Quantile(tied.auc))
	tied.auc = (sensitivity + normal.CDF(1)) / 2
	parted := ranker{name: "positives first or last", auc: 1 - lostShare, positive: split}
	return []ranker{shifted(0.95), shifted(0.7), parted, tied}
}

func (r ranker) table(rng *rand.Rand, positives, negatives int) *table.Table {
	scores := make([]float64, positives+negatives)
	classes := make([]float64, len(scores))
	for i := range scores {
		scores[i] = rng.NormFloat64()
		if i < positives {
			scores[i], classes[i] = r.positive(rng), 1
		}
		if r.tied {
			scores[i] = event(scores[i] > 1)
		}
	}
	var f frame
	f.number("score", scores)
	f.category("y", classes, []string{"no", "yes"})
	return f.table()
}

func aucIntervals(l *lab) {
	const negatives, many = 200, 500
	all := rankers()
	// Any rising function of the score has its AUC.
	m := must(world{classifies: true}.scoredSettings().Fit(l.ctx, all[0].table(l.rng, negatives, negatives)))
	evaluate := func(r ranker, positives, negatives int, mostWidth float64) {
		truth := &mercer.Evaluation{Metrics: []mercer.Estimate{{Metric: "auc", Value: mercer.Number(r.auc)}}}
		l.brackets(fmt.Sprintf("%s, %d positives", r.name, positives), l.Trials, mostWidth, func(rng *rand.Rand) []bracket {
			return bracketsOf(must(m.Evaluate(l.ctx, r.table(rng, positives, negatives))), truth)
		})
	}
	for _, r := range all {
		evaluate(r, 5, negatives, loosely)
		evaluate(r, 10, negatives, loosely)
	}
	evaluate(all[1], many, many, tightly)
}
