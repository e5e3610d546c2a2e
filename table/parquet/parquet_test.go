package parquet_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	library "github.com/parquet-go/parquet-go"

	"github.com/mercer-go/mercer/internal/dev/testkit"
	"github.com/mercer-go/mercer/table"
	"github.com/mercer-go/mercer/table/parquet"
)

type visit struct {
	User int64  `parquet:"user"`
	Page string `parquet:"page"`
}

var reader = table.Reader{Formats: []table.Format{parquet.Format()}}

func TestLongIntegersStreamExactly(t *testing.T) {
	visits, path := make([]visit, 600_000), filepath.Join(t.TempDir(), "visits")
	for i := range visits {
		visits[i] = visit{1<<60 + int64(i), "home"}
	}
	testkit.Must(t, library.WriteFile(path, visits, library.MaxRowsPerRowGroup(100_000)))
	file, err := os.Open(path)
	testkit.Must(t, err)
	row, batches := 0, 0
	for cells, err := range reader.Cells(t.Context(), file, path, "user") {
		testkit.Must(t, err)
		for _, cell := range cells {
			if row++; string(cell) != fmt.Sprint(visits[row-1].User) {
				t.Fatalf("row %d is %s", row, cell)
			}
		}
		batches++
	}
	if testkit.Must(t, file.Close()); row != len(visits) || batches < 2 {
		t.Errorf("%d rows in %d batches", row, batches)
	}
}

func ExampleFormat() {
	var file bytes.Buffer
	if err := library.Write(&file, []visit{{7, "home"}}); err != nil {
		panic(err)
	}
	t, err := table.Reader{Formats: []table.Format{parquet.Format()}}.Read(context.Background(), &file, "visits.parquet")
	if err != nil {
		panic(err)
	}
	fmt.Println(t.Names(), t.Text(0, 1))
	// Output: [user page] home
}
