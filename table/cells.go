package table

import "bytes"

// streamCells hands on one column of delimited text, and parses no other.
func (s *source) streamCells(c *chunker, l *layout) error {
	col, err := (&Table{columns: l.columns, origins: []origin{{file: s.name}}}).Find(s.column)
	if err != nil {
		return err
	}
	return s.eachPart(c, l, func(p *part, line int) { p.pick(line, c.separator, col) }, func(p *part) error { return s.emitCells(p.cells) })
}

func (p *part) pick(line int, separator byte, col int) {
	p.cells = p.cells[:0]
	general := func(text []byte, line int) {
		eachRecord(text, separator, func(offset int, cells []string) bool {
			if p.isRow(line+offset, cells) {
				p.cells = append(p.cells, []byte(record{cells: cells}.cell(col)))
			}
			return p.err == nil
		})
	}
	if separator == ' ' || bytes.IndexByte(p.text, '"') >= 0 {
		general(p.text, line)
		return
	}
	for row := range bytes.Lines(p.text) {
		if bytes.Count(row, []byte{separator}) != p.width-1 {
			if general(row, line); p.err != nil {
				return
			}
		} else {
			for range col {
				row = row[bytes.IndexByte(row, separator)+1:]
			}
			if col < p.width-1 {
				row = row[:bytes.IndexByte(row, separator)]
			}
			p.cells = append(p.cells, bytes.TrimSpace(row))
		}
		line++
	}
}
