package tune_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mercer-go/mercer/internal/solver/tune"
)

// grouped returns a deal of groups of the given sizes, whose rows are shuffled.
func grouped(seed uint64, sizes []int, class func(group int, random *rand.Rand) int) tune.Deal {
	random := rand.New(rand.NewPCG(seed, 1))
	d := tune.Deal{Folds: tune.UsualFolds, Seed: seed}
	for group, size := range sizes {
		d.Groups = append(d.Groups, slices.Repeat([]float64{float64(group)}, size)...)
	}
	d.Rows = len(d.Groups)
	random.Shuffle(d.Rows, func(a, b int) { d.Groups[a], d.Groups[b] = d.Groups[b], d.Groups[a] })
	for _, group := range d.Groups {
		d.Classes = append(d.Classes, int32(class(int(group), random)))
	}
	return d
}

func distinct[T comparable](values []T, rows []int) map[T]int {
	counts := map[T]int{}
	for _, row := range rows {
		counts[values[row]]++
	}
	return counts
}

func TestFoldsOfGroupsShareOutEachClass(t *testing.T) {
	for seed := range uint64(20) {
		// Five groups are of a rare class, and the other 200 have from 1 to 20 rows of two others.
		sizes := slices.Repeat([]int{8}, 5)
		for i := range 200 {
			sizes = append(sizes, 1+i%20)
		}
		d := grouped(seed, sizes, func(group int, _ *rand.Rand) int {
			if group < 5 {
				return 2
			}
			return group % 3 % 2
		})
		folds := d.Deal()
		for fold := range d.Folds {
			train, held := folds.Split(fold)
			all := distinct(d.Classes, slices.Concat(train, held))
			counts := distinct(d.Classes, held)
			for class, total := range all {
				if gap := counts[class] - total/d.Folds; gap < -3 || gap > 3 {
					t.Fatalf("seed %d: fold %d holds %v of %v", seed, fold, counts, all)
				}
			}
		}
	}
}

func TestSplitsKeepGroupsAndClasses(t *testing.T) {
	mixed := func(_ int, random *rand.Rand) int { return random.IntN(2) }
	for name, c := range map[string]struct {
		sizes        []int
		class        func(int, *rand.Rand) int
		splits, held int
	}{
		"two groups":     {[]int{30, 50}, mixed, 2, 80},
		"three groups":   {[]int{30, 50, 400}, mixed, 3, 480},
		"a giant":        {[]int{900, 9, 9, 9, 9, 9, 9}, mixed, 5, 54},
		"a class in one": {[]int{7, 7, 7, 7, 7, 7, 7}, func(g int, _ *rand.Rand) int { return min(g, 1+g%2) }, 5, 42},
	} {
		d := grouped(1, c.sizes, c.class)
		splits := d.Splits(nil)
		held := 0
		for _, s := range splits {
			held += len(s.Held)
			learned := distinct(d.Groups, s.Train)
			if slices.ContainsFunc(s.Held, func(row int) bool { return learned[d.Groups[row]] > 0 }) {
				t.Errorf("%s: a group is on both sides", name)
			}
			if len(distinct(d.Classes, s.Train)) != 1+int(slices.Max(d.Classes)) {
				t.Errorf("%s: a fit lacks a class", name)
			}
		}
		if len(splits) != c.splits || held != c.held {
			t.Errorf("%s: %d splits hold %d rows", name, len(splits), held)
		}
	}
}

func TestGroupsThatCannotBeSplitGiveWayToRows(t *testing.T) {
	mixed := func(_ int, random *rand.Rand) int { return random.IntN(2) }
	for name, d := range map[string]tune.Deal{
		"one group":         grouped(1, []int{60}, mixed),
		"one and a few":     grouped(1, []int{57, 2, 1}, mixed),
		"a group per class": grouped(1, []int{30, 30}, func(group int, _ *rand.Rand) int { return group }),
	} {
		for _, d.Forward = range []bool{false, true} {
			splits := d.Splits(nil)
			if len(splits) != d.Folds || len(splits[0].Held) != 12 {
				t.Errorf("%s: %v", name, splits)
			}
		}
	}
}

func TestPeriodsAreValidatedForwards(t *testing.T) {
	d := grouped(1, slices.Repeat([]int{6}, 20), func(_ int, random *rand.Rand) int { return random.IntN(2) })
	d.Forward = true
	splits := d.Splits(nil)
	for i, s := range splits {
		first := float64(16 - 4*i)
		late := func(row int) bool { return d.Groups[row] >= first }
		if slices.ContainsFunc(s.Train, late) || len(s.Train) != 6*int(first) || len(s.Held) != 24 {
			t.Errorf("split %d learns from %v and holds %v", i, distinct(d.Groups, s.Train), distinct(d.Groups, s.Held))
		}
	}
	if _, held := d.Deal().Split(0); len(splits) != 3 || !slices.Equal(held, splits[0].Held) {
		t.Errorf("there are %d splits, and the one fold holds %v", len(splits), held)
	}
}

func TestRowsOfNoWeightAreInNoSplitOfGroups(t *testing.T) {
	d := grouped(1, []int{20, 20, 20}, func(_ int, random *rand.Rand) int { return random.IntN(2) })
	weights := slices.Clone(d.Groups) // the first group has none
	splits := d.Splits(weights)
	if len(splits) != 2 || len(splits[0].Train) != 20 || distinct(d.Groups, splits[0].Held)[0] > 0 {
		t.Errorf("%v", splits)
	}
}

func BenchmarkDealMillionsOfGroups(b *testing.B) {
	d := grouped(1, slices.Repeat([]int{1, 2}, 1_000_000), func(_ int, random *rand.Rand) int { return random.IntN(3) })
	for b.Loop() {
		d.Deal()
	}
}
