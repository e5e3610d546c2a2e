package linear_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/linear"
)

func TestSubsetIsNotGreedy(t *testing.T) {
	x := columns([]float64{5, -3, 2, -4, 1, -1}, []float64{-4, 5, -3, 4, 1, -3}, []float64{1, 2, -1, 1, 2, -5})
	y := testkit.Column(1, 2, -1, 0, 2, -4)
	for size, want := range [][]int{{}, {2}, {0, 1}} {
		m, table := tableOf(t, linear.Subset{Size: size}, x, y)
		if s := m.Selection(); !slices.Equal(s.Terms, want) || !s.Optimal {
			t.Errorf("size %d: %+v", size, s)
		}
		if !math.IsNaN(table[3].PValue) {
			t.Errorf("size %d: a p-value of %v after selection", size, table[3].PValue)
		}
		if size == 2 {
			testkit.Near(t, "RSS of the exact pair", m.RSS(), 0, 1e-25)
		}
	}
}

// correlated has neighbouring columns alike, so that greedy choices go wrong.
func correlated(seed uint64, rows, cols, active int) (x, y *mat.Dense) {
	x = testkit.Normal(seed, rows, cols)
	y = testkit.Normal(seed+1<<32, rows, 1)
	beta := testkit.Normal(seed+2<<32, 1, active)
	for i := range rows {
		row := x.RawRowView(i)
		for j := 1; j < cols; j++ {
			row[j] = 0.9*row[j-1] + 0.4*row[j]
		}
		for j := range active {
			y.Set(i, 0, y.At(i, 0)+beta.At(0, j)*row[j*cols/active])
		}
	}
	return x, y
}

func leastRSS(t *testing.T, x, y *mat.Dense, size int, forced []int) float64 {
	least := math.Inf(1)
	byColumn := dense.From(x).Transposed()
	for _, chosen := range combin.Combinations(byColumn.Rows, size) {
		if len(forced) == 0 || slices.Contains(chosen, forced[0]) {
			m, _ := tableOf(t, linear.OLS{}, dense.Gonum(byColumn.Gather(chosen)).T(), y)
			least = min(least, m.RSS())
		}
	}
	return least
}

func TestSubsetMatchesEnumeration(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	heights := []int{60, 9, 16}
	for seed := range uint64(48) {
		rows := heights[seed%3]
		cols := 9 + rng.IntN(4)
		size := 1 + rng.IntN(6)
		x, y := correlated(seed, rows, cols, 6)
		var forced []int
		switch seed % 4 {
		case 1:
			forced = []int{rng.IntN(cols)}
		case 2, 3:
			for i := range rows { // a copy, a sum and a constant
				row := x.RawRowView(i)
				row[1] = row[0]
				row[4] = row[2] + row[3]
				row[7] = 0.7
			}
		}
		want := leastRSS(t, x, y, size, forced)
		testkit.EachPath(t, func(t *testing.T) {
			m, _ := tableOf(t, linear.Subset{Size: size, Forced: forced}, x, y)
			if s := m.Selection(); math.Abs(m.RSS()-want) > 1e-9 || !s.Optimal || len(s.Terms) > size {
				t.Errorf("seed %d: %+v has RSS %v, but the least is %v", seed, s, m.RSS(), want)
			}
		})
	}
}

func TestSubsetSizeMinimisesBIC(t *testing.T) {
	for seed := range uint64(5) {
		x, y := correlated(seed, 400, 18, 9)
		best := 0
		least := math.Inf(1)
		for size := range 19 {
			m, _ := tableOf(t, linear.Subset{Size: size}, x, y)
			if bic := 400*math.Log(m.RSS()) + float64(size)*math.Log(400); bic < least {
				best, least = size, bic
			}
		}
		m, _ := tableOf(t, linear.SubsetTuner{}, x, y)
		if len(m.Selection().Terms) != best || !m.Selection().Optimal {
			t.Errorf("seed %d: chose %+v, not size %d", seed, m.Selection(), best)
		}
	}
}

func TestSubsetGapIsTrue(t *testing.T) {
	x, y := correlated(3, 300, 60, 40)
	proven, _ := tableOf(t, linear.Subset{Size: 12}, x, y)
	cut, _ := tableOf(t, linear.Subset{Size: 12, TimeLimit: time.Nanosecond}, x, y)
	s := cut.Selection()
	lowerBound := (1 - s.Gap) * cut.RSS()
	if s.Optimal || !(s.Gap > 0 && s.Gap < 1) || lowerBound > proven.RSS() || len(s.Terms) != 12 {
		t.Errorf("%+v with RSS %v, and the least is %v", s, cut.RSS(), proven.RSS())
	}
}

func TestSubsetWithThousandsOfColumns(t *testing.T) {
	x := testkit.Normal(1, 150, 2000)
	y := testkit.Normal(2, 150, 1)
	y.Apply(func(i, _ int, e float64) float64 {
		return e + 2*(x.At(i, 7)-x.At(i, 900)+x.At(i, 1500)+x.At(i, 1999))
	}, y)
	m, _ := tableOf(t, linear.Subset{Size: 4, TimeLimit: time.Nanosecond}, x, y)
	if s := m.Selection(); !slices.Equal(s.Terms, []int{7, 900, 1500, 1999}) || s.Optimal {
		t.Errorf("%+v", s)
	}
}
