package compare_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/mercer-go/mercer/compare"
	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/table"
)

// mixed writes rows of a number, a category, a count with gaps, and a rare flag. Moved changes the category.
func mixed(rng *rand.Rand, rows int, moved bool) string {
	var text strings.Builder
	for range rows {
		colour := []string{"red", "green", "blue"}[rng.IntN(3)]
		count := fmt.Sprint(rng.IntN(3))
		if moved && rng.IntN(2) == 0 {
			colour = "mauve"
		}
		if rng.IntN(5) == 0 {
			count = ""
		}
		fmt.Fprintf(&text, "%.3f,%s,%s,%v\n", rng.NormFloat64(), colour, count, rng.IntN(20) == 0)
	}
	return text.String()
}

const header = "size,colour,count,flag\n"

func TestColumnsAreCorrectedTogether(t *testing.T) {
	rng, trials := rand.New(rand.NewPCG(1, 1)), 300
	read := func(rows int, moved bool) *table.Table {
		read, err := table.Reader{}.Read(t.Context(), strings.NewReader(header+mixed(rng, rows, moved)), "mixed")
		testkit.Must(t, err)
		return read
	}
	for _, moved := range []bool{false, true} {
		alarms, wrong, found := 0, 0, 0
		for trial := range trials {
			test := compare.Test{Permutations: 49, Confidence: 0.9, Seed: uint64(trial)}
			r, err := compare.Tables{Test: test}.Run(t.Context(), read(40, false), read(30, moved))
			testkit.Must(t, err)
			c := r.Columns
			if r.Reject {
				alarms++
			}
			if c[0].Reject || c[2].Reject || c[3].Reject || c[1].Reject && !moved {
				wrong++
			}
			if c[1].Reject && r.Changed == compare.InColumns {
				found++
			}
		}
		atMost(t, "a column that did not move", wrong, trials, 0.1)
		if !moved {
			atMost(t, "false alarms", alarms, trials, 0.1)
		} else if found < trials*9/10 || alarms < trials*7/10 {
			t.Errorf("of %d changes the test found %d, and the column %d", trials, alarms, found)
		}
	}
}

func TestChangesThatAnEncodingCouldHide(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	lines := func(rows int, line func() string) (text string) {
		for range rows {
			text += line() + "\n"
		}
		return text
	}
	for name, texts := range map[string][2]string{
		"an outlier": {
			lines(300, func() string { return fmt.Sprint(rng.Float64(), ",", rng.Float64()) }),
			"2147483647,0\n" + lines(300, func() string { return fmt.Sprint(2+rng.Float64(), ",", rng.Float64()) }),
		},
		"rare levels": {
			lines(3000, func() string { return fmt.Sprint("old", rng.IntN(1000), ",1") }),
			lines(3000, func() string { return fmt.Sprint("new", rng.IntN(1000), ",1") }),
		},
	} {
		a, _ := table.Reader{}.Read(t.Context(), strings.NewReader("x,y\n"+texts[0]), "a")
		b, _ := table.Reader{}.Read(t.Context(), strings.NewReader("x,y\n"+texts[1]), "b")
		if r, err := (compare.Tables{Test: compare.Test{NoExplain: true}}).Run(t.Context(), a, b); err != nil || !r.Reject {
			t.Errorf("%s: %+v, %v", name, r, err)
		}
	}
	for _, fields := range [][2]string{{`"e":0`, `"e":0.001`}, {`"e":null`, `"e":"text"`}, {`"e":0`, `"e":0,"new":1`}} {
		text := ""
		for _, field := range fields {
			text += lines(1500, func() string { return fmt.Sprintf(`{"x":%.3f,%s}`, rng.Float64(), field) })
		}
		batches := table.Reader{Live: true}.Batches(t.Context(), strings.NewReader(text), "f")
		watched, err := compare.TableWatch{}.Run(t.Context(), batches, func(compare.Change) error { return nil })
		if err != nil || watched.Changes != 1 || watched.Rows <= 1500 {
			t.Errorf("%v: %+v, %v", fields, watched, err)
		}
	}
}
