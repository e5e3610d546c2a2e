package parquet_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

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
	visits := make([]visit, 600_000)
	path := filepath.Join(t.TempDir(), "visits")
	for i := range visits {
		visits[i] = visit{User: 1<<60 + int64(i), Page: "home"}
	}
	testkit.Must(t, library.WriteFile(path, visits, library.MaxRowsPerRowGroup(100_000)))
	file, err := os.Open(path)
	testkit.Must(t, err)
	row, batches := 0, 0
	for cells, err := range reader.Cells(t.Context(), file, path, "user") {
		testkit.Must(t, err)
		for _, cell := range cells {
			if string(cell) != fmt.Sprint(visits[row].User) {
				t.Fatalf("row %d is %s", row, cell)
			}
			row++
		}
		batches++
	}
	testkit.Must(t, file.Close())
	if row != len(visits) || batches < 2 {
		t.Errorf("%d rows in %d batches", row, batches)
	}
}

// Under a small budget the batches come through a temporary file, and under a limit the levels count.
func TestBudgetAndLimit(t *testing.T) {
	visits := make([]visit, 120_000)
	for i := range visits {
		visits[i] = visit{User: int64(i), Page: fmt.Sprint("page ", i)}
	}
	visits[70_000].Page = "NA"
	path := filepath.Join(t.TempDir(), "visits")
	testkit.Must(t, library.WriteFile(path, visits, library.MaxRowsPerRowGroup(100_000)))
	whole, err := reader.Open(t.Context(), path)
	testkit.Must(t, err)
	for _, memory := range []int64{0, 1 << 20} {
		file, err := os.Open(path)
		testkit.Must(t, err)
		r := reader
		r.Budget.Memory = memory
		var batches []*table.Table
		for batch, err := range r.Batches(t.Context(), file, path) {
			testkit.Must(t, err)
			batches = append(batches, batch)
		}
		testkit.Must(t, file.Close())
		joined, err := table.Concat(batches[0], batches[1:]...)
		testkit.Must(t, err)
		if rows, _ := joined.Dims(); rows != len(visits) || len(batches) < 3 {
			t.Fatalf("%d rows in %d batches", rows, len(batches))
		}
		for i := range visits {
			if joined.Text(i, 0) != whole.Text(i, 0) || joined.Text(i, 1) != whole.Text(i, 1) || joined.Origin(i) != i {
				t.Fatalf("with a budget of %d, row %d is %q", memory, i, joined.Text(i, 1))
			}
		}
	}
	limited := reader
	limited.Limit = 8 << 20
	_, err = limited.Open(t.Context(), path)
	testkit.Fails[*table.LimitError](t, err, "holding the table")
}

func TestLogicalTypes(t *testing.T) {
	type row struct {
		Day      int32     `parquet:"day,date"`
		Milli    time.Time `parquet:"milli,timestamp(millisecond)"`
		Nano     time.Time `parquet:"nano,timestamp(nanosecond)"`
		Price    int64     `parquet:"price,decimal(2:10)"`
		Long     [9]byte   `parquet:"long,decimal(1:20)"`
		Unsigned uint32    `parquet:"unsigned"`
	}
	noon := time.Date(1970, 1, 3, 12, 0, 0, 0, time.UTC)
	minusFive := [9]byte{255, 255, 255, 255, 255, 255, 255, 255, 251}
	rows := []row{{Day: 2, Milli: noon, Nano: noon, Price: -1250, Long: minusFive, Unsigned: 1 << 31}}
	var file bytes.Buffer
	testkit.Must(t, library.Write(&file, rows))
	got, err := reader.Read(t.Context(), &file, "f")
	testkit.Must(t, err)
	const midday = "1970-01-03 12:00:00"
	for j, want := range []string{"1970-01-03", midday, midday, "-12.5", "-0.5", "2147483648"} {
		if text := got.Text(0, j); text != want {
			t.Errorf("column %s is %s, not %s", got.Column(j).Name, text, want)
		}
	}
}

func ExampleFormat() {
	var file bytes.Buffer
	if err := library.Write(&file, []visit{{7, "home"}}); err != nil {
		panic(err)
	}
	reader := table.Reader{Formats: []table.Format{parquet.Format()}}
	t, err := reader.Read(context.Background(), &file, "visits.parquet")
	if err != nil {
		panic(err)
	}
	fmt.Println(t.Names(), t.Text(0, 1))
	// Output: [user page] home
}
