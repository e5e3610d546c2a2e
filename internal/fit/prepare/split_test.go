package prepare

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/table"
)

// Conformal coverage and the held-out score both rest on this.
func TestEveryRowIsAsLikelyToBeHeldOut(t *testing.T) {
	const rows, heldOut, seeds = 60, 12, 4000
	var times [rows]float64
	for seed := range uint64(seeds) {
		s := &split{Seed: seed, Strata: []stratum{{Rows: rows, HeldOut: heldOut}}}
		count := 0
		for rank := range rows {
			if s.holds(0, rank) {
				times[rank]++
				count++
			}
		}
		if count != heldOut {
			t.Fatalf("seed %d holds out %d rows", seed, count)
		}
	}
	for _, count := range times {
		testkit.Near(t, "the chance of a row", count/seeds, float64(heldOut)/rows, 0.025)
	}
}

func TestHeadsMergeAsIfTheRowsCameTogether(t *testing.T) {
	var text strings.Builder
	text.WriteString("user_id,count,name\n")
	for row := range headRows + 3000 {
		fmt.Fprintf(&text, "%d,%d,n%d\n", row*7%15_000, 5+row, row*row%9973)
	}
	whole, err := table.Reader{}.Read(t.Context(), strings.NewReader(text.String()), "")
	testkit.Must(t, err)
	for col := range whole.Names() {
		merged := &head{}
		for piece := range whole.Pieces(100) {
			merged.merge(headOf(piece, col))
		}
		if want := headOf(whole, col); !reflect.DeepEqual(merged, want) {
			t.Errorf("column %d: %d values and %d counting, want %d and %d", col, len(merged.Firsts), merged.Counting,
				len(want.Firsts), want.Counting)
		}
	}
}
