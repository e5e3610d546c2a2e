package table

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/internal/file/footprint"
)

func repeated(header, format string, rows int) string {
	var text strings.Builder
	text.WriteString(header)
	for i := range rows {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestLevelsCountAgainstLimitsAndBatches(t *testing.T) {
	const rows = 150_000
	text := repeated("id\n", "user%d\n", rows)
	_, err := read(t, Reader{Limit: 4 * footprint.Cell * rows}, text)
	testkit.Fails[*LimitError](t, err, "holding the table")

	batches, total := 0, 0
	for batch, err := range (Reader{}).Batches(t.Context(), strings.NewReader(text), "f") {
		testkit.Must(t, err)
		batches++
		total += len(batch.Column(0).Levels)
	}
	if batches < 2 || total != rows {
		t.Errorf("%d levels in %d batches", total, batches)
	}
}

// Without a size to go by, the cells move several times, and give up their old pages as they go.
func TestGrowthStaysWithinTheLimit(t *testing.T) {
	const rows, limit = 1_200_000, 10 << 20
	got, err := read(t, Reader{Limit: limit}, repeated("n\n", "%d\n", rows))
	testkit.Must(t, err)
	if size := footprint.Cell * cap(got.values.Data); size > limit {
		t.Errorf("the table takes %d bytes", size)
	}
	for i := range rows {
		if got.values.At(i, 0) != float64(i) {
			t.Fatalf("row %d is %v", i, got.values.Row(i))
		}
	}
}

func TestColumnMajorNumPyIsReadInPlace(t *testing.T) {
	const rows, cols = 60_000, 11
	values := make([]float32, rows*cols)
	for i := range values {
		values[i] = float32(i)
	}
	content := numPy("<f4", "True", fmt.Sprintf("(%d, %d)", rows, cols), binary.LittleEndian, values)
	path := filepath.Join(t.TempDir(), "f")
	testkit.Must(t, os.WriteFile(path, []byte(content), 0o600))
	want, err := read(t, Reader{}, content)
	testkit.Must(t, err)

	const size = footprint.Cell * rows * cols
	_, err = Reader{Limit: size - 1}.Open(t.Context(), path)
	testkit.Fails[*LimitError](t, err, "holding the table")
	whole, err := Reader{Limit: size}.Open(t.Context(), path)
	testkit.Must(t, err)

	file, err := os.Open(path)
	testkit.Must(t, err)
	var batches []*Table
	for batch, err := range (Reader{}).Batches(t.Context(), file, path) {
		testkit.Must(t, err)
		batches = append(batches, batch)
	}
	testkit.Must(t, file.Close())
	joined, err := Concat(batches[0], batches[1:]...)
	testkit.Must(t, err)
	if len(batches) < 2 || !mat.Equal(joined.Values(), want.Values()) || !mat.Equal(whole.Values(), want.Values()) {
		t.Errorf("the table, or its %d batches, differ", len(batches))
	}
}
