package table

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mercer-go/mercer/internal/compute/check"
)

// A record is a row of a text file that is not blank.
type record struct {
	line  int // from 0
	cells []string
}

func (r record) cell(j int) string {
	if j < len(r.cells) {
		return r.cells[j]
	}
	return ""
}

// filled counts the cells that are not empty, and returns the width without any empty ones at the end.
func (r record) filled() (count, width int) {
	for j, cell := range r.cells {
		if cell != "" {
			count, width = count+1, j+1
		}
	}
	return count, width
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" })
}

// sampleRecords returns up to most of the first records, and fewer if they are wide.
func sampleRecords(text []byte, separator byte, most int) (records []record) {
	total := 0
	eachRecord(text, separator, func(line int, cells []string) bool {
		if !blank(cells) {
			records = append(records, record{line, slices.Clone(cells)})
		}
		total += len(cells)
		return len(records) < most && (total < 15*most || len(records) < 30)
	})
	return records
}

// usualWidth returns the commonest number of cells in a record, and the share of the records that have it.
func usualWidth(records []record) (width int, share float64) {
	counts := map[int]int{}
	for _, r := range records {
		n := len(r.cells)
		if counts[n]++; counts[n] > counts[width] || counts[n] == counts[width] && n > width {
			width = n
		}
	}
	return width, float64(counts[width]) / float64(max(1, len(records)))
}

func isNumber(cell string) bool {
	_, ok := ParseNumber(cell, '.')
	if !ok {
		_, ok = ParseNumber(cell, ',')
	}
	return ok
}

// chooseSeparator takes the one that splits the most records into the same number of cells. Commas come after
// the others because they may be decimal marks. Spaces count only between numbers.
func chooseSeparator(text []byte) byte {
	best, most := byte(','), 0.0
	for _, separator := range []byte("\t;|, ") {
		records := sampleRecords(text, separator, 100)
		width, share := usualWidth(records)
		if width < 2 || separator == ' ' && (most > 0 || !allNumbers(records[len(records)-1].cells)) {
			continue
		}
		if share > most {
			best, most = separator, share
		}
	}
	return best
}

func allNumbers(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" && !isNumber(cell) })
}

// A layout is what the first records of a file say about the rest.
type layout struct {
	titles    []record // above the header
	names     []string // nil without a header
	body      []record
	width     int
	decimal   byte
	keepEmpty bool
	verbatim  bool
	columns   []Column
	textual   []bool // by column, whether its kind is Category
}

func (s *source) layoutOf(records []record, separator byte) (l layout, err error) {
	if len(records) == 0 {
		return l, check.Data("the file is empty")
	}
	if l.body, l.keepEmpty, l.verbatim = records, s.KeepEmptyRows, s.Verbatim; !s.exact {
		l.skipTitles()
	}
	first := l.body[0]
	if s.Header == nil && l.startsWithHeader() || s.Header != nil && *s.Header {
		l.names, l.body = slices.Clone(first.cells), l.body[1:]
		l.names[0] = strings.TrimPrefix(l.names[0], "# ") // as NumPy writes a header
		if width, _ := usualWidth(l.body); width == len(l.names)+1 && l.body[0].cell(width-1) != "" && l.distinct(0) == len(l.body) && len(l.body) > 2 {
			l.names = slices.Insert(l.names, 0, "") // as R writes row names
		}
		l.width = len(l.names)
	} else {
		l.width, _ = usualWidth(l.body)
	}
	if l.width > maxColumns {
		return l, faultAt(first.line+1, "there are %d columns, and the limit is %d", l.width, maxColumns)
	}
	if l.columns, err = namedColumns(l.names, l.width); err != nil {
		return l, err
	}
	if l.decimal = byte(s.Decimal); s.Decimal == 0 {
		l.decimal, err = l.chooseDecimal(separator, s.Categories)
	} else if s.Decimal != '.' && s.Decimal != ',' {
		return l, check.Refuse("decimal", `"." or ","`, strconv.QuoteRune(s.Decimal))
	}
	for j := range l.columns {
		if c := &l.columns[j]; listed(s.Categories, c.Name, l.columns) || !listed(s.Numbers, c.Name, l.columns) && l.holdsText(j) {
			c.Kind = Category
		}
		l.columns[j].spellings = l.spellingsOf(j)
		l.textual = append(l.textual, l.columns[j].Kind == Category)
	}
	return l, err
}

// skipTitles drops leading records that are much narrower than the table, unless they could be rows of it.
func (l *layout) skipTitles() {
	width, _ := usualWidth(l.body)
	fullest := 0
	for _, r := range l.body {
		count, _ := r.filled()
		fullest = max(fullest, min(count, width))
	}
	for len(l.body) > 1 {
		r := l.body[0]
		count, _ := r.filled()
		comment := strings.HasPrefix(r.cells[0], "#") && len(r.cells) != width
		narrow := count <= fullest/2 && (count <= 2 || len(r.cells) < width) && (len(r.cells) < width || r.cells[0] != "" || width > 2)
		if len(r.cells) < width && !slices.ContainsFunc(l.body[1].cells, isNumber) && slices.ContainsFunc(l.body[len(l.body)-1].cells, isNumber) {
			narrow = true // the next record is the header
		}
		isRow := len(r.cells) == width && slices.ContainsFunc(r.cells, isNumber)
		if !comment && (!narrow || isRow) {
			return
		}
		l.titles, l.body = append(l.titles, r), l.body[1:]
	}
}

// startsWithHeader reports whether the first record is unlike the rows below it.
func (l *layout) startsWithHeader() bool {
	first, rows := l.body[0], layout{body: l.body[1:]}
	numbers, counting, novel, repeated := 0, len(first.cells) > 2 && len(rows.body) > 0, false, false
	for j, cell := range first.cells {
		counting = counting && cell == strconv.Itoa(j)
		switch {
		case isNumber(cell):
			numbers++
		case MeansMissing(cell, Number):
		case len(rows.body) > 0 && !rows.holdsText(j):
			return true
		case slices.ContainsFunc(rows.body, func(r record) bool { return r.cell(j) == cell }):
			repeated = true
		default:
			novel = novel || 10*rows.distinct(j) < len(rows.body)
		}
	}
	// 0, 1, 2... is what pandas writes for columns without names, if the rows are not small whole numbers too.
	if counting {
		return slices.ContainsFunc(rows.body[0].cells, func(cell string) bool { return strings.Contains(cell, ".") })
	}
	return numbers == 0 || novel && !repeated
}

func (l *layout) distinct(col int) int {
	seen := map[string]bool{}
	for _, r := range l.body {
		seen[r.cell(col)] = true
	}
	return len(seen)
}

const maxSpellings = 20

// spellingsOf returns how the sample spells a column's numbers, if they are few enough to be labels.
func (l *layout) spellingsOf(col int) map[float64]string {
	spellings := map[float64]string{}
	for _, r := range l.body {
		if v, ok := ParseNumber(r.cell(col), l.decimal); ok && spellings[v] == "" {
			spellings[v] = r.cell(col)
		}
		if len(spellings) > maxSpellings || l.columns[col].Kind != Number {
			return nil
		}
	}
	return spellings
}

// holdsText reports whether a column is text, and not numbers with stray words among them.
func (l *layout) holdsText(col int) bool {
	var counts [2]int // of words, and of numbers
	distinct := [2]map[string]bool{{}, {}}
	for _, r := range l.body {
		if cell := r.cell(col); isNumber(cell) {
			if counts[1]++; len(distinct[1]) < 1000 {
				distinct[1][cell] = true
			}
		} else if !MeansMissing(cell, Number) {
			counts[0]++
			distinct[0][cell] = true
		}
	}
	few := counts[0] <= max(2, counts[1]/50) && counts[0] <= counts[1]
	return counts[0] > 0 && !few && len(distinct[1]) <= 10*len(distinct[0])
}

// chooseDecimal lets the cells that only one mark can read decide. Without any, it follows the separator's
// custom, and refuses a cell that the other mark would read as another number if there is no custom.
func (l *layout) chooseDecimal(separator byte, categories []string) (byte, error) {
	var votes int
	var doubt error
	for j, c := range l.columns {
		if listed(categories, c.Name, l.columns) || l.holdsText(j) {
			continue
		}
		for _, r := range l.body {
			cell := r.cell(j)
			if !strings.ContainsAny(cell, ".,") {
				continue
			}
			_, point := ParseNumber(cell, '.')
			_, comma := ParseNumber(cell, ',')
			customary := separator == ',' || strings.Contains(cell, ",") == (separator == ';')
			switch {
			case point && !comma:
				votes++
			case comma && !point:
				votes--
			case point && !customary && doubt == nil:
				doubt = cellFault(r.line+1, c.Name, "%q could hold a decimal mark or a thousands separator: set decimal to \".\" or \",\"", cell)
			}
		}
	}
	switch {
	case votes == 0 && doubt != nil:
		return '.', doubt
	case votes < 0, votes == 0 && separator == ';':
		return ',', nil
	}
	return '.', nil
}
