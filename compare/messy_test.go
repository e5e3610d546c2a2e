package compare_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// written returns a header, and what a function writes for each of so many rows of each sample.
func written(header string, rows int, line func(side, row int) string) (texts [2]string) {
	for side := range texts {
		var text strings.Builder
		text.WriteString(header + "\n")
		for row := range rows {
			text.WriteString(line(side, row))
		}
		texts[side] = text.String()
	}
	return texts
}

func compareTexts(t *testing.T, s compare.Tables, texts [2]string) *compare.Result {
	t.Helper()
	a, err := table.Reader{}.Read(t.Context(), strings.NewReader(texts[0]), "a")
	testkit.Must(t, err)
	b, err := table.Reader{}.Read(t.Context(), strings.NewReader(texts[1]), "b")
	testkit.Must(t, err)
	r, err := s.Run(t.Context(), a, b)
	testkit.Must(t, err)
	return r
}

var quick = compare.Tables{Test: compare.Test{Permutations: 99}}

func TestEffectIsBelowASmallTotalVariation(t *testing.T) {
	// The test is told to reject nearly always, so that the bound alone must hold.
	s := compare.Tables{Test: compare.Test{Permutations: 9, Confidence: 0.5}}
	rng, above := rand.New(rand.NewPCG(1, 2)), 0
	for range 6 {
		r := compareTexts(t, s, written("level", 2000, func(side, _ int) string {
			if side == 1 && rng.Float64() < 2*0.02 {
				return fmt.Sprintln("level", rng.IntN(25))
			}
			return fmt.Sprintln("level", rng.IntN(50))
		}))
		if r.Effect > 0.02 {
			above++
		}
	}
	if above > 1 {
		t.Errorf("%d of 6 effects are above the total variation", above)
	}
}

func TestALostCorrelationIsMeasuredAndNamed(t *testing.T) {
	a, b := normals(2000, 2000, 10)
	for i := range 2000 {
		a.Set(i, 7, 0.9*a.At(i, 2)+math.Sqrt(0.19)*a.At(i, 7))
	}
	x, _ := table.FromMatrix(a)
	y, _ := table.FromMatrix(b)
	r, err := quick.Run(t.Context(), x, y)
	testkit.Must(t, err)
	if r.Changed != compare.InPairs || len(r.Pairs) != 1 || r.Pairs[0].Names != [2]string{"c3", "c8"} {
		t.Fatalf("%s: %+v", r.Changed, r.Pairs)
	}
	testkit.Near(t, "the correlation in A", r.Pairs[0].Correlations[0], 0.9, 0.03)
	testkit.Near(t, "the correlation in B", r.Pairs[0].Correlations[1], 0, 0.07)
	for _, effect := range []float64{r.Effect, r.Pairs[0].Effect, mustRun(t, quick.Test, a, b).Effect} {
		if effect < 0.35 || effect > 0.52 {
			t.Errorf("an effect of %g, for a total variation of 0.52", effect)
		}
	}
}

func TestAChangeOfThreeColumnsTogetherIsJoint(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	r := compareTexts(t, quick, written("x,y,z", 600, func(side, _ int) string {
		x := rng.IntN(2)
		y := rng.IntN(2)
		z := rng.IntN(2)
		if side == 1 {
			z = x ^ y
		}
		return fmt.Sprintf("%d,%d,%d\n", x, y, z)
	}))
	if r.Changed != compare.Jointly || r.Effect < 0.3 || r.Effect > 0.5 || len(r.Warnings) > 0 {
		t.Errorf("%s, by %g of 0.5: %v", r.Changed, r.Effect, r.Warnings)
	}
}

func TestTheVerdictAndTheColumnsAgree(t *testing.T) {
	rng, rejections := rand.New(rand.NewPCG(4, 4)), 0
	for trial := range 60 {
		s := quick
		if trial%2 == 0 {
			s.Kernel = unit
		}
		r := compareTexts(t, s, written("x,y,z", 30, func(side, _ int) string {
			return fmt.Sprintf("%g,%g,%g\n", rng.NormFloat64()+0.7*float64(side), rng.NormFloat64(), rng.NormFloat64())
		}))
		if r.Reject {
			rejections++
		}
		for _, c := range r.Columns {
			if c.Reject && !r.Reject || c.Effect > r.Effect || c.Reject != (c.PValue <= r.Alpha) {
				t.Errorf("p = %g and effect %g, but %+v", r.PValue, r.Effect, c)
			}
		}
		if r.Reject != (r.Changed != "") || !r.Reject && r.Effect > 0 {
			t.Errorf("%+v", r)
		}
	}
	if rejections < 10 || rejections > 50 {
		t.Errorf("%d rejections of 60 are not near the border", rejections)
	}

	a, b := normals(40, 40, 300)
	for i := range 40 {
		b.Set(i, 17, b.At(i, 17)+2)
	}
	x, _ := table.FromMatrix(a)
	y, _ := table.FromMatrix(b)
	for _, k := range []kernel.Kernel{nil, unit} {
		s := quick
		s.Kernel = k
		r, err := s.Run(t.Context(), x, y)
		testkit.Must(t, err)
		if r.PValue > 0.01 || !r.Columns[17].Reject {
			t.Errorf("one column of 300 gives p = %g, with the kernel %v", r.PValue, k)
		}
	}
}

func TestPairsHaveThePowerOfAPairedTTest(t *testing.T) {
	// The shift is a hundredth of the users' spread, and 5 standard errors of the mean difference.
	const users, shift, noise = 50, 0.01, 0.01
	rng, found := rand.New(rand.NewPCG(5, 5)), 0
	s := compare.Tables{Group: "user"}
	for range 20 {
		levels := sample(rng, users, 1, (*rand.Rand).NormFloat64)
		r := compareTexts(t, s, written("user,x,other", users, func(side, user int) string {
			x := levels.At(user, 0) + noise*rng.NormFloat64() + shift*float64(side)
			return fmt.Sprintf("u%d,%g,%g\n", user, x, rng.NormFloat64())
		}))
		if r.Paired == users && r.Columns[0].Reject {
			found++
		}
	}
	if found < 18 {
		t.Errorf("%d of 20 shifts were found", found)
	}
}

func TestNewGroupsAreTestedBesideThePairs(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	s := compare.Tables{Group: "user"}
	r := compareTexts(t, s, written("user,x", 60, func(side, user int) string {
		switch {
		case user < 40:
			return fmt.Sprintf("u%d,%g\n", user, rng.NormFloat64())
		case side == 1:
			return fmt.Sprintf("u%d,%g\n", user, 4+rng.NormFloat64())
		}
		return ""
	}))
	if !r.Reject || r.Paired != 40 {
		t.Errorf("a third of B's users are new, and unlike the others: %+v", r)
	}
}

func TestRoundingIsNoChange(t *testing.T) {
	printed := func(format string) func(float64) string {
		return func(v float64) string { return fmt.Sprintf(format, v) }
	}
	full := printed("%v")
	single := func(v float64) string { return fmt.Sprint(float64(float32(v))) }
	singleText := func(v float64) string { return strconv.FormatFloat(v, 'g', -1, 32) }
	plus := func(shift float64) func(float64) string {
		return func(v float64) string { return full(v + shift) }
	}
	rng := rand.New(rand.NewPCG(7, 7))
	jittered := func(v float64) string { return full(v + 1e-4*rng.NormFloat64()) }
	sevenths := []float64{1. / 7, 2. / 7, 30. / 7, -1e-3 / 7}
	prices := []float64{19.99, 24.99, 0.1, 1234.56}
	for i, c := range []struct {
		values []float64
		a, b   func(float64) string
		differ bool
	}{
		{sevenths, full, single, false},
		{sevenths, singleText, full, false},
		{sevenths, singleText, single, false},
		{sevenths, printed("%.6g"), full, false},
		{sevenths, printed("%.6g"), single, false},
		{sevenths, printed("%.6g"), printed("%.9g"), false},
		{sevenths, printed("%.7g"), full, false},
		{sevenths, printed("%.8g"), single, false},
		{sevenths, printed("%.15g"), full, false},
		{sevenths, full, printed("%.3g"), false},
		{sevenths, full, printed("%.4f"), false},
		{sevenths[:3], full, printed("%.2f"), false},
		{prices, full, single, false},
		{prices[2:3], full, single, false},
		{[]float64{0.3, 0.7}, full, func(v float64) string { return full(math.Nextafter(v, 1)) }, false},
		{[]float64{1_700_000_001, 1_700_000_999}, full, single, false},
		{[]float64{20240101, 20240103, 20240105, 20240107}, full, single, false},
		{sevenths[:3], printed("%.6f"), printed("%.4f"), false},
		{sevenths[:3], printed("%.10f"), printed("%.5f"), false},
		{[]float64{-0.1, 0, 0.1, 0.2}, full, func(v float64) string { return full(v + 0.3 - 0.1 - 0.2) }, false},
		{[]float64{0.1, 0.2, 0.7}, full, func(v float64) string { return full(100 + v - 100) }, false},

		{[]float64{1234561, 1234562, 1234563}, full, printed("%.6g"), true},
		{[]float64{40.71281, 40.712793, 40.712822}, full, printed("%.4f"), true},
		{[]float64{20240103.5, 20240104.25}, full, single, true},
		{[]float64{1e-20, 1e-10, 0.5, 0.7}, full, func(v float64) string { return full(max(v, 1.23456789012345e-15)) }, true},
		{sevenths, full, plus(1e-9), true},
		{sevenths, single, plus(1e-5), true},
		{sevenths, printed("%.6g"), plus(1e-4), true},
		{prices, full, plus(1e-3), true},
		{prices, full, plus(math.Pi * 1e-5), true},
		{prices, full, jittered, true},
		{[]float64{1, 2, 3}, full, plus(1e-9), true},
		{[]float64{1, 2, 3}, full, jittered, true},
		{[]float64{1e6}, full, plus(1), true},
		{[]float64{2e15}, full, plus(1), true},
	} {
		formats := [2]func(float64) string{c.a, c.b}
		r := compareTexts(t, quick, written("x", 120, func(side, row int) string {
			return formats[side](c.values[row%len(c.values)]) + "\n"
		}))
		equal := r.Columns[0].KolmogorovSmirnov == 0 && r.Warnings.Has(run.FewerDigits)
		if r.Reject != c.differ || equal == c.differ {
			t.Errorf("case %d, %s against %s: p = %g, %v", i, c.a(c.values[0]), c.b(c.values[0]), r.PValue, r.Warnings)
		}
	}
}

func TestNaturalRepeatsCountInFull(t *testing.T) {
	rng := rand.New(rand.NewPCG(8, 8))
	tilted := func(side, levels int) int { return min(rng.IntN(levels), rng.IntN(levels*(20-19*side))) }
	for name, line := range map[string]func(side, _ int) string{
		"few categories": func(side, _ int) string { return fmt.Sprintf("k%d,k%d\n", tilted(side, 3), rng.IntN(4)) },
		"many levels":    func(side, _ int) string { return fmt.Sprintf("k%d,1\n", tilted(side, 50)) },
		"counts":         func(side, _ int) string { return fmt.Sprintf("%d,1\n", tilted(side, 200)) },
		"raised prices": func(side, _ int) string {
			return fmt.Sprintf("%.2f,1\n", 4.99+5*float64(rng.IntN(40))+30.5*float64(side))
		},
		"all products replaced": func(side, _ int) string {
			product := rng.IntN(40) + 40*side
			return fmt.Sprintf("p%d,%.2f\n", product, 50+40*math.Sin(float64(product)))
		},
		"most places replaced": func(side, _ int) string {
			place := float64(rng.IntN(40) + 30*side)
			return fmt.Sprintf("%.6f,%.6f\n", math.Sin(place), math.Sin(place*place))
		},
		"a stuck row": func(side, row int) string {
			if side == 1 && row%5 == 0 {
				return "0.123456,0.654321\n"
			}
			return fmt.Sprintf("%g,%g\n", rng.NormFloat64(), rng.NormFloat64())
		},
		"a new row of defaults": func(side, row int) string {
			if side == 1 && row%5 == 0 {
				return "0,0\n"
			}
			return fmt.Sprintf("%g,%g\n", rng.NormFloat64(), rng.NormFloat64())
		},
	} {
		rng = rand.New(rand.NewPCG(8, 8)) // whatever the order of the cases
		if r := compareTexts(t, quick, written("x,y", 500, line)); !r.Reject || r.Warnings.Has(run.CopiesCountOnce) {
			t.Errorf("%s: p = %g, %v", name, r.PValue, r.Warnings)
		}
	}
}

// Were the levels chosen from all the rows, those of the table with more copies would be the commonest, and stand out.
func TestCopiesDoNotChooseTheLevels(t *testing.T) {
	rng, alarms := rand.New(rand.NewPCG(10, 10)), 0
	for range 20 {
		r := compareTexts(t, quick, written("name,x", 80, func(side, _ int) string {
			return strings.Repeat(fmt.Sprintf("n%d,%g\n", rng.Int(), rng.NormFloat64()), 2+10*side)
		}))
		if r.Reject {
			alarms++
		}
	}
	atMost(t, "false alarms", alarms, 20, 0.05)
}

func TestCopiesInOnlyOneTableAreAChange(t *testing.T) {
	for _, copiedInA := range []int{0, 5} {
		rng := rand.New(rand.NewPCG(12, 12))
		copied := [2]int{copiedInA, 15}
		r := compareTexts(t, quick, written("x,y", 200, func(side, row int) string {
			line := fmt.Sprintf("%g,%g\n", rng.NormFloat64(), rng.NormFloat64())
			if row < copied[side] {
				return strings.Repeat(line, 8)
			}
			return line
		}))
		if r.Reject != (copiedInA == 0) || r.Reject && r.Changed != compare.InCopies || r.Effect > 0 {
			t.Errorf("%v rows are copied: p = %g, effect %g, in %q", copied, r.PValue, r.Effect, r.Changed)
		}
	}
}

func TestAGiantGroupLeavesAnEffect(t *testing.T) {
	// The small groups move wholly. If the giant moves the other way, it takes back as many rows as it has.
	const giant, rows = 100, 1000
	s := compare.Tables{Test: quick.Test, Group: "user"}
	for _, c := range []struct{ giantInA, giantInB, least, variation float64 }{{0, 1, 0.7, 1}, {1, 0, 0.7, 0.8}} {
		r := compareTexts(t, s, written("user,x", rows, func(side, row int) string {
			if row < giant {
				return fmt.Sprintf("giant,%g\n", [2]float64{c.giantInA, c.giantInB}[side])
			}
			return fmt.Sprintf("u%d,%d\n", row, side)
		}))
		if r.Effect < c.least || r.Effect > c.variation {
			t.Errorf("%+v: an effect of %g", c, r.Effect)
		}
	}
	rng := rand.New(rand.NewPCG(13, 13))
	r := compareTexts(t, s, written("user,x", 5000, func(side, row int) string {
		return fmt.Sprintf("u%d,%.3f\n", max(row, 1000), rng.NormFloat64()+float64(side))
	}))
	if r.Effect < 0.05 || r.Effect > 0.38 {
		t.Errorf("an effect of %g, for a total variation of 0.38", r.Effect)
	}
}

func TestAnOversampledClassIsAChange(t *testing.T) {
	rng := rand.New(rand.NewPCG(11, 11))
	r := compareTexts(t, quick, written("class,x", 1500, func(side, row int) string {
		if row%10 > 0 {
			return fmt.Sprintf("no,%g\n", rng.NormFloat64())
		}
		return strings.Repeat(fmt.Sprintf("yes,%g\n", rng.NormFloat64()), 1+8*side)
	}))
	if !r.Columns[0].Reject || r.Effect < 0.1 || r.Effect > 0.4 || !r.Warnings.Has(run.CopiesCountOnce) {
		t.Errorf("a class goes from 10%% to 50%%: p = %g, effect %g, %v", r.PValue, r.Effect, r.Warnings)
	}
}

func TestEverySourceTreatsAMessAlike(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	copied := func(int, int) string {
		return strings.Repeat(fmt.Sprintf("1,%.5f,%.5f\n", rng.NormFloat64(), rng.NormFloat64()), 1+rng.IntN(5))
	}
	rounded := func(side, _ int) string {
		if side == 0 {
			return fmt.Sprintf("1,%v,%d\n", float64(float32(0.1)), rng.IntN(3))
		}
		return fmt.Sprintf("1,0.1,%d\n", rng.IntN(3))
	}
	// The shift is so slight that a sample shows it only if it keeps the pairs. A has each user in both its files.
	paired := func(side, row int) string {
		user := row % 2000
		if side == 1 && row >= 18_000 {
			return ""
		}
		return fmt.Sprintf("u%d,%.4f,1\n", user, math.Sin(float64(user))+0.002*(rng.NormFloat64()+float64(side)))
	}
	for _, c := range []struct {
		rows    int
		line    func(side, row int) string
		group   string
		warning run.WarningKind
	}{
		{100, copied, "", run.CopiesCountOnce},
		{10_000, copied, "", run.SampledCopies},
		{28_500, rounded, "", run.FewerDigits},
		{38_000, paired, "user", run.SampledColumns},
	} {
		texts := written("user,x,y", c.rows, c.line)
		middle := len(texts[0])/2 + strings.Index(texts[0][len(texts[0])/2:], "\n") + 1
		paths := save(t, texts[0][:middle], "user,x,y\n"+texts[0][middle:], texts[1])
		s := compare.Tables{Group: c.group, Drop: []string{"user"}}
		s.Test = compare.Test{Kernel: unit, Permutations: 199, Confidence: 0.99, Budget: run.Budget{Memory: 5 << 20}}
		if c.group != "" {
			s.Drop = nil
		}
		want, err := inMemory(t, s, paths)
		testkit.Must(t, err)
		if !want.Warnings.Has(c.warning) || want.Columns[0].Reject != (c.group != "") {
			t.Errorf("%s: p = %g, %v", c.warning, want.PValue, want.Warnings)
		}
		got, err := byPlan(t, s, paths)
		testkit.Must(t, err)
		sameResult(t, got, want, 1e-10)
	}
}
