package xlsx_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/xuri/excelize/v2"

	"github.com/mercer-go/mercer/table"
	"github.com/mercer-go/mercer/table/xlsx"
)

func ExampleFormat() {
	var file bytes.Buffer
	book := excelize.NewFile()
	if err := errors.Join(book.SetSheetCol("Sheet1", "A1", &[]any{"cost", 12.5}), book.Write(&file)); err != nil {
		panic(err)
	}
	t, err := table.Reader{Formats: []table.Format{xlsx.Format("")}}.Read(context.Background(), &file, "costs.xlsx")
	if err != nil {
		panic(err)
	}
	fmt.Println(t.Names(), t.Text(0, 0))
	// Output: [cost] 12.5
}
