package svm

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/solver/tune"
)

// A tally holds the weights of held-out rows. Each is nearly wrong by a sigmoid of its least margin.
type tally struct {
	all, wrong, nearlyWrong float64
	rows                    []outcome // only if they are in groups
}

// An outcome is by how much each class's least margin passes that of a row's own class.
type outcome struct {
	weight float64
	leads  []float64
}

func (m *machine) tally(cost float64, held []int) (*tally, error) {
	const steepness = 5 // of the sigmoid, which leaves a row on the margin under 1% wrong
	t := &tally{}
	count := len(m.labels)
	votes := dense.New[float64](1, count)
	err := m.decide(cost, held, func(row int, decisions []float64) {
		own := int(m.classes[row])
		least := leastMargin(decisions, count, own)
		weight := m.weight(row)
		t.all += weight
		t.nearlyWrong += weight / (1 + math.Exp(steepness*least))
		voteWithMargins(votes, dense.Shape(decisions, 1, len(decisions)))
		if floats.MaxIdx(votes.Data) != own {
			t.wrong += weight
		}
		if m.groups == nil {
			return
		}
		o := outcome{weight, make([]float64, count)}
		for class := range o.leads {
			o.leads[class] = leastMargin(decisions, count, class) - least
		}
		t.rows = append(t.rows, o)
	})
	return t, err
}

// leastMargin returns the least of a class's decisions, each signed in its favour.
func leastMargin(decisions []float64, classes, class int) float64 {
	least := math.Inf(1)
	for other := range classes {
		if other != class {
			least = min(least, marginOver(decisions, classes, class, other))
		}
	}
	return least
}

func (t *tally) merge(more *tally) {
	t.all += more.all
	t.wrong += more.wrong
	t.nearlyWrong += more.nearlyWrong
	t.rows = append(t.rows, more.rows...)
}

func (t *tally) share(weight float64) float64 { return weight / max(t.all, tiny) }

// smoothedError adds the rows that are nearly wrong. The error alone moves in whole rows, and would leave many
// candidates equal.
func (t *tally) smoothedError() float64 {
	nearlyWrong := t.nearlyWrong
	// A machine that decides nothing is half wrong by the sigmoid, which must not beat one that is more wrong than that.
	if 2*t.wrong > t.all {
		nearlyWrong = max(nearlyWrong, t.wrong)
	}
	return t.share(t.wrong) + t.share(nearlyWrong)/2
}

// logLoss returns that of the softmax of the classes' least margins, times the multiple that suits them best.
func (t *tally) logLoss() float64 {
	// The multiple is from about 0.01 to 9. Margins that need more are too fine to outlast a change of the intercept.
	const factor, lowest, highest = 1.2, -24, 12
	var scaled []float64
	lossAt := func(step int) (loss float64, _ error) {
		if step < lowest || step > highest {
			return math.Inf(1), nil
		}
		multiple := math.Pow(factor, float64(step))
		for _, o := range t.rows {
			scaled = append(scaled[:0], o.leads...)
			floats.Scale(multiple, scaled)
			loss += o.weight * floats.LogSumExp(scaled)
		}
		return t.share(loss), nil
	}
	search := tune.NewSearch(lossAt)
	for _, stride := range []int{4, 1} {
		search.Descend(tune.Walk{Stride: stride, Moves: highest - lowest})
	}
	return search.Least()
}
