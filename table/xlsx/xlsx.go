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
	"github.com/mercer-go/mercer/table"
)

// Format reads the named sheet, or if the name is empty the first that has any cells.
func Format(sheet string) table.Format {
	return table.Format{Magic: "PK\x03\x04", Read: func(ctx context.Context, r table.Reader, content []byte, name string) (*table.Table, error) {
		book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: 4 << 30})
		if err != nil {
			return nil, check.Data("this is not an xlsx workbook: %v", err)
		}
		defer func() { _ = book.Close() }() // it was only read
		sheets := book.GetSheetList()
		if sheet != "" {
			sheets = []string{sheet}
		}
		for _, sheet := range sheets {
			rows, err := cells(book, sheet)
			if err != nil {
				return nil, check.Data("%v; the sheets are %q", err, book.GetSheetList())
			}
			if len(rows) > 0 {
				return r.FromRecords(ctx, name, func(yield func([]string, error) bool) {
					for i := 0; i < len(rows) && yield(rows[i], nil); i++ {
						continue
					}
				})
			}
		}
		return nil, check.Data("the workbook is empty")
	}}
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
	for i, row := range rows[:min(len(rows), len(shown))] {
		for j, look := range shown[i][:min(len(row), len(shown[i]))] {
			serial, notNumber := strconv.ParseFloat(row[j], 64)
			switch {
			case notNumber != nil || look == row[j]:
			case look == "TRUE" || look == "FALSE":
				row[j] = look
			case isDate(book, sheet, i, j):
				if t, err := excelize.ExcelDateToTime(serial, properties.Date1904 != nil && *properties.Date1904); err == nil {
					row[j] = t.Format(time.DateTime)
				}
			}
		}
	}
	return rows, err
}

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
	return style.NumFmt >= 14 && style.NumFmt <= 17 || style.NumFmt == 22
}
