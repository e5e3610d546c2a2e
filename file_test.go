package mercer_test

import (
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/testkit"
	"github.com/mercer-go/mercer/table"
)

// The files in testdata/format1 must never be written again: every release has to open them, and predict what the
// CSV file beside each says.
func TestFormatVersion1StillOpens(t *testing.T) {
	open := func(r table.Reader, path string) *table.Table {
		data, err := r.Open(t.Context(), path)
		testkit.Must(t, err)
		return data
	}
	files, _ := filepath.Glob("testdata/format1/*.mercer")
	if len(files) != 15 {
		t.Fatalf("found %q", files)
	}
	for _, file := range files {
		want := open(table.Reader{}, strings.TrimSuffix(file, "mercer")+"csv")
		if strings.Contains(file, "reduction") {
			r, err := mercer.LoadReducerFile(file)
			testkit.Must(t, err)
			got, _, err := r.Apply(t.Context(), open(r.Reader(table.Reader{}), "testdata/format1/rows.csv"))
			testkit.Must(t, err)
			testkit.Close(t, file, got, want.Values(), 1e-12)
			continue
		}
		m, err := mercer.LoadFile(file)
		testkit.Must(t, err)
		predictions, err := m.Predict(t.Context(), open(m.Reader(table.Reader{}), "testdata/format1/rows.csv"))
		testkit.Must(t, err)
		for i := range predictions.Len() {
			p := predictions.At(i)
			numbers := append([]float64{p.Value}, p.Probabilities...)
			if m.Summary().HasIntervals {
				numbers = append(numbers, p.Lower, p.Upper)
			}
			for j, got := range numbers {
				if v := want.Values().At(i, j); j > 0 || p.Label == "" {
					testkit.Near(t, file, got, v, 1e-9*max(1, math.Abs(v)))
				} else if p.Label != want.Text(i, 0) {
					t.Errorf("%s: row %d is %s", file, i, p.Label)
				}
			}
		}
	}
}
