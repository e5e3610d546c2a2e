// Package xlsx lets a table.Reader read Excel workbooks. It is apart so that only programs that want it link it.
package xlsx

import (
	"bytes"
	"context"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/file/stream"
	"github.com/mercer-go/mercer/table"
)

// maxUnzipped is the most bytes that a workbook may unpack to, which stops a zip bomb and no real sheet.
const maxUnzipped = 4 << 30

// Format reads the named sheet, or if the name is empty the first that has any cells.
func Format(sheet string) table.Format {
	read := func(ctx context.Context, r table.Reader, content []byte, name string) (*table.Table, error) {
		rows, err := readSheet(content, sheet)
		if err != nil {
			return nil, err
		}
		return r.FromRecords(ctx, name, func(yield func([]string, error) bool) {
			for _, row := range rows {
				if !yield(row, nil) {
					return
				}
			}
		})
	}
	return table.Format{Magic: stream.ZipMagic, Read: read}
}

func readSheet(content []byte, sheet string) ([][]string, error) {
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: maxUnzipped})
	if err != nil {
		return nil, check.Data("this is not an xlsx workbook: %v", err)
	}
	defer func() { _ = book.Close() }() // it was only read
	candidates := book.GetSheetList()
	if sheet != "" {
		candidates = []string{sheet}
	}
	for _, candidate := range candidates {
		rows, err := cells(book, candidate)
		if err != nil {
			return nil, check.Data("%v; the sheets are %q", err, book.GetSheetList())
		}
		if len(rows) > 0 {
			return rows, nil
		}
	}
	return nil, check.Data("the workbook is empty")
}

// cells returns numbers with all their digits, whatever their format shows, and dates in ISO form.
func cells(book *excelize.File, sheet string) ([][]string, error) {
	shown, err := book.GetRows(sheet)
	if err != nil {
		return nil, err
	}
	rows, err := book.GetRows(sheet, excelize.Options{RawCellValue: true})
	if err != nil {
		return nil, err
	}
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	from1904 := properties.Date1904 != nil && *properties.Date1904
	for i := range min(len(rows), len(shown)) {
		for j := range min(len(rows[i]), len(shown[i])) {
			raw, look := rows[i][j], shown[i][j]
			serial, err := strconv.ParseFloat(raw, 64)
			switch {
			case err != nil || look == raw: // text, or a number without a format
			case look == "TRUE" || look == "FALSE":
				rows[i][j] = look
			case isDate(book, sheet, i, j):
				if t, err := excelize.ExcelDateToTime(serial, from1904); err == nil {
					rows[i][j] = t.Format(time.DateTime)
				}
			}
		}
	}
	return rows, nil
}

// The built-in number formats that show a date.
const (
	firstDateFormat   = 14
	lastDateFormat    = 17
	dateAndTimeFormat = 22
)

// literals matches the parts of a number format that are not codes: quoted text, brackets and escapes.
var literals = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]|\\.`)

// isDate reports whether a cell's number format is one of the built-in dates, or spells a day or a year.
func isDate(book *excelize.File, sheet string, row, col int) bool {
	cell, _ := excelize.CoordinatesToCellName(col+1, row+1) // the cell is there
	index, _ := book.GetCellStyle(sheet, cell)
	style, err := book.GetStyle(index)
	if err != nil {
		return false
	}
	if style.CustomNumFmt != nil {
		return strings.ContainsAny(literals.ReplaceAllString(*style.CustomNumFmt, ""), "dyDY")
	}
	return style.NumFmt >= firstDateFormat && style.NumFmt <= lastDateFormat || style.NumFmt == dateAndTimeFormat
}
