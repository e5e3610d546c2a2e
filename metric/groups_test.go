package metric_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/bound"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/metric"
)

const z95 = 1.959964

// A groupedRow has a prediction of an amount, and one of a class.
type groupedRow struct {
	group, predicted, actual, probability float64
	class                                 int
}

// groupedRows returns rows in groups of the given sizes, which share that part of the variance of their noise.
func groupedRows(rng *rand.Rand, groups int, size func() int, shared float64) (rows []groupedRow) {
	for group := range groups {
		own := rng.NormFloat64()
		for range size() {
			noise := math.Sqrt(shared)*own + math.Sqrt(1-shared)*rng.NormFloat64()
			x := rng.NormFloat64()
			row := groupedRow{group: float64(group), predicted: x, actual: x + noise, probability: 1 / (1 + math.Exp(-x))}
			if row.actual > 0 {
				row.class = 1
			}
			rows = append(rows, row)
		}
	}
	return rows
}

type groupedScores struct {
	Amounts metric.Regression
	Classes metric.Probabilities
	Right   metric.Hits
}

func scoreGroups(t *testing.T, rows []groupedRow) *groupedScores {
	var s groupedScores
	var predicted, actual, groups []float64
	for _, r := range rows {
		predicted = append(predicted, r.predicted)
		actual = append(actual, r.actual)
		groups = append(groups, r.group)
		s.Classes.AddGrouped([]float64{1 - r.probability, r.probability}, r.class, r.group)
		s.Right.AddGrouped(r.predicted > 0 == (r.class == 1), r.group)
	}
	testkit.Must(t, s.Amounts.AddGrouped(predicted, actual, groups))
	return &s
}

func (s *groupedScores) all() map[string]func(float64) (metric.Estimate, error) {
	return map[string]func(float64) (metric.Estimate, error){
		"RMSE": s.Amounts.RMSE, "MAE": s.Amounts.MAE, "R²": s.Amounts.R2,
		"log loss": s.Classes.LogLoss, "AUC": s.Classes.AUC, "accuracy": s.Right.Share,
	}
}

func TestGroupsThatAgreeWithinCountAsOneRowEach(t *testing.T) {
	const groups, rows = 10, 40
	for _, right := range []int{0, 7, groups} {
		var h metric.Hits
		for i := range groups * rows {
			h.AddGrouped(i%groups < right, float64(i%groups))
		}
		e, err := h.Share(0.95)
		testkit.Must(t, err)
		lower, upper, _ := bound.ClopperPearson(right, groups, 0.95)
		testkit.Near(t, "lower", e.Lower, lower, 1e-6)
		testkit.Near(t, "upper", e.Upper, upper, 1e-6)
		if e.Exact {
			t.Error("an interval over groups is called exact")
		}
		h.SetDependence(batch.Independent)
		want, _ := metric.Share(right*rows, groups*rows, 0.95)
		if e, _ = h.Share(0.95); e != want {
			t.Errorf("without its groups it is %+v, not %+v", e, want)
		}
	}
}

func TestOneGroupSaysAlmostNothing(t *testing.T) {
	rows := groupedRows(rand.New(rand.NewPCG(1, 1)), 1, func() int { return 500 }, 0)
	for name, score := range scoreGroups(t, rows).all() {
		if e, err := score(0.95); err != nil || !(e.Upper-e.Lower > 0.8) {
			t.Errorf("%s: %+v, %v", name, e, err)
		}
	}
}

func TestPeriodsThatAgreeGiveANarrowInterval(t *testing.T) {
	var h metric.Hits
	for i := range 5000 {
		h.AddGrouped(i%10 > 0, float64(i/500))
	}
	h.SetDependence(batch.InTime)
	e, err := h.Share(0.95)
	testkit.Must(t, err)
	testkit.Near(t, "lower", e.Lower, 0.9-z95*math.Sqrt(0.09/5000), 0.001)
}

func TestTenUnequalGroupsCover(t *testing.T) {
	const trials = 400
	rng := rand.New(rand.NewPCG(1, 1))
	truth := scoreGroups(t, groupedRows(rng, 50_000, func() int { return 1 }, 0)).all()
	unequal := func() int { return 1 + int(4*math.Exp(1.2*rng.NormFloat64())) }
	samples := make([]*groupedScores, trials)
	for i := range samples {
		samples[i] = scoreGroups(t, groupedRows(rng, 10, unequal, 0.9))
	}
	for name, large := range truth {
		want, _ := large(0.95)
		missed := 0
		for _, s := range samples {
			if e, err := s.all()[name](0.95); err == nil && !(e.Lower <= want.Value && want.Value <= e.Upper) {
				missed++
			}
		}
		if missed > trials/20 {
			t.Errorf("%s: %d of %d intervals missed", name, missed, trials)
		}
	}
}

func TestGroupsMergeInAnyOrder(t *testing.T) {
	// With 5,000 groups the whole shares its cells, although no part does.
	for _, groups := range []int{30, 5000} {
		rng := rand.New(rand.NewPCG(1, 1))
		rows := groupedRows(rng, groups, func() int { return 1 + rng.IntN(3) }, 0.7)
		want := scoreGroups(t, rows).all()
		rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		var merged groupedScores
		for some := range slices.Chunk(rows, len(rows)/3) {
			part := travelled(t, scoreGroups(t, some))
			merged.Amounts.Merge(&part.Amounts)
			merged.Classes.Merge(&part.Classes)
			merged.Right.Merge(&part.Right)
		}
		for name, got := range travelled(t, &merged).all() {
			sameScore(t, name, got, want[name], 1e-7)
		}
	}
}

// placements returns for each row the share of the other class that it is rightly ordered with.
func placements(rows []groupedRow) (shares []float64, counts [2]float64) {
	var sorted [2][]float64
	for _, r := range rows {
		sorted[r.class] = append(sorted[r.class], r.probability)
		counts[r.class]++
	}
	slices.Sort(sorted[0])
	slices.Sort(sorted[1])
	for _, r := range rows {
		below, _ := slices.BinarySearch(sorted[1-r.class], r.probability)
		share := float64(below) / counts[1-r.class]
		if r.class == 0 {
			share = 1 - share
		}
		shares = append(shares, share)
	}
	return shares, counts
}

func TestManyGroupsGiveTheClusteredStandardError(t *testing.T) {
	const groups = 10_000 // whose rows are enough for the AUC to join near scores
	rng := rand.New(rand.NewPCG(1, 1))
	rows := groupedRows(rng, groups, func() int { return 1 + rng.IntN(54) }, 0.7)
	s := scoreGroups(t, rows)
	mae, _ := s.Amounts.MAE(0.95)
	auc, _ := s.Classes.AUC(0.95)
	shares, counts := placements(rows)
	ofMAE := make([]float64, groups)
	ofAUC := make([]float64, groups)
	for i, r := range rows {
		ofMAE[int(r.group)] += (math.Abs(r.actual-r.predicted) - mae.Value) / float64(len(rows))
		ofAUC[int(r.group)] += (shares[i] - auc.Value) / counts[r.class]
	}
	width := func(influences []float64) float64 { return 2 * z95 * stat.StdDev(influences, nil) * math.Sqrt(groups) }
	testkit.Near(t, "MAE's width, over the sandwich's", (mae.Upper-mae.Lower)/width(ofMAE), 1, 0.06)
	testkit.Near(t, "AUC's width, over the sandwich's", (auc.Upper-auc.Lower)/width(ofAUC), 1, 0.06)
}

func TestAUCOfManyRowsNearsDeLong(t *testing.T) {
	rows := groupedRows(rand.New(rand.NewPCG(1, 1)), 2000, func() int { return 1 }, 0)
	shares, counts := placements(rows)
	var byClass [2][]float64
	var scores []float64
	var classes []int
	for i, r := range rows {
		byClass[r.class] = append(byClass[r.class], shares[i])
		scores = append(scores, r.probability)
		classes = append(classes, r.class)
	}
	margin := z95 * math.Sqrt(stat.Variance(byClass[0], nil)/counts[0]+stat.Variance(byClass[1], nil)/counts[1])
	e, err := metric.AUC(scores, classes, 0.95)
	testkit.Must(t, err)
	testkit.Near(t, "lower", e.Lower, e.Value-margin, margin/10)
	testkit.Near(t, "upper", e.Upper, e.Value+margin, margin/10)
}

func TestAUCOfFewPositivesCovers(t *testing.T) {
	const trials, negatives, auc, shift = 1000, 100, 0.95, 2.326174 // √2 times the normal quantile of the AUC
	rng := rand.New(rand.NewPCG(1, 1))
	for _, positives := range []int{5, 10} {
		classes := append(make([]int, negatives), slices.Repeat([]int{1}, positives)...)
		scores := make([]float64, len(classes))
		missed := 0
		for range trials {
			for i, class := range classes {
				scores[i] = rng.NormFloat64() + shift*float64(class)
			}
			if e, err := metric.AUC(scores, classes, 0.95); err != nil || e.Lower > auc || e.Upper < auc {
				missed++
			}
		}
		if missed > trials/20 {
			t.Errorf("with %d positives, %d of %d intervals missed", positives, missed, trials)
		}
	}
}
