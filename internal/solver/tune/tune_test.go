package tune_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mercer-go/mercer/internal/solver/tune"
)

func TestDescendFindsTheValleyAndTriesNoStepTwice(t *testing.T) {
	for _, valley := range []int{-13, 0, 1, 22} {
		tried := map[int]bool{}
		search := tune.NewSearch(func(step int) (float64, error) {
			if tried[step] {
				t.Errorf("step %d was tried twice", step)
			}
			tried[step] = true
			return 1 + math.Abs(float64(step-valley)), nil
		})
		for _, stride := range []int{4, 2, 1} {
			search.Descend(tune.Walk{Stride: stride, Moves: 100})
		}
		if best, err := search.Best(); best != valley || err != nil {
			t.Errorf("found %d and %v, want %d", best, err, valley)
		}
	}
}

func TestPatienceCrossesALevelStretch(t *testing.T) {
	losses := []float64{5, 5, 5, 1, 9, 9, 9, 0}
	for patience, want := range []int{0, 0, 3, 7} {
		search := tune.NewSearch(func(step int) (float64, error) { return losses[step], nil })
		search.Walk(tune.Walk{Stride: 1, Moves: len(losses) - 1, Patience: patience})
		if best, _ := search.Best(); best != want {
			t.Errorf("patience %d found step %d, want %d", patience, best, want)
		}
	}
}

func TestAnErrorEndsTheSearch(t *testing.T) {
	failure := errors.New("failed")
	calls := 0
	search := tune.NewSearch(func(step int) (float64, error) {
		calls++
		if step == 2 {
			return 0, failure
		}
		return float64(10 - step), nil
	})
	search.Descend(tune.Walk{Stride: 1, Moves: 5, Patience: 3})
	if _, err := search.Best(); !errors.Is(err, failure) || calls != 3 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}

func TestFoldsShareOutEachClass(t *testing.T) {
	classes := slices.Concat(slices.Repeat([]int32{0}, 40), slices.Repeat([]int32{1}, 10), []int32{2})
	folds := tune.Deal{Rows: len(classes), Folds: 5, Classes: classes, Seed: 3}.Deal().KeepLoneRows(classes)
	for fold := range 5 {
		train, held := folds.Split(fold)
		var counts [3]int
		for _, row := range held {
			counts[classes[row]]++
		}
		if counts != [3]int{8, 2, 0} || len(train) != 41 {
			t.Errorf("fold %d holds %v", fold, counts)
		}
	}
}

func TestGroupsStayTogether(t *testing.T) {
	groups := make([]float64, 120)
	for row := range groups {
		groups[row] = float64(row % 12)
	}
	for _, inOrder := range []bool{false, true} {
		folds := tune.Deal{Rows: len(groups), Folds: 4, Groups: groups, InOrder: inOrder}.Deal()
		for row, fold := range folds {
			if fold != folds[row%12] || inOrder && fold != row%12/3 {
				t.Fatalf("in order %v: row %d is in fold %d", inOrder, row, fold)
			}
		}
		if _, held := folds.Split(3); len(held) != 30 {
			t.Errorf("the last fold has %d rows", len(held))
		}
	}
}

func TestSamplesAreUniform(t *testing.T) {
	const trials = 20_000
	random := rand.New(rand.NewPCG(1, 1))
	var counts [2][5]float64
	for range trials {
		sample := tune.Sample(2, 5, random)
		if sample[0] == sample[1] {
			t.Fatalf("%v repeats a number", sample)
		}
		counts[0][sample[0]]++
		counts[1][sample[1]]++
	}
	for _, count := range slices.Concat(counts[0][:], counts[1][:]) {
		if math.Abs(count/trials-0.2) > 0.012 {
			t.Fatalf("the counts are %v", counts)
		}
	}
}
