package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/file/footprint"
	"github.com/mercer-go/mercer/run"
)

// startsJSON matches any comment lines, and then in its group the start of an object or of an array of them.
var startsJSON = regexp.MustCompile("^(?:(?:#|//|```).*\\s+)*((?:\\[\\s*)?\\{\\s*[\"}])")

// jsonStart returns where the JSON starts in text, or -1 if it is not JSON.
func jsonStart(text []byte) int {
	const searched = 4096 // bytes, which is room for any comments
	trimmed := bytes.TrimSpace(text)
	match := startsJSON.FindSubmatchIndex(trimmed[:min(len(trimmed), searched)])
	if match == nil {
		return -1
	}
	return bytes.IndexByte(text, trimmed[0]) + match[2]
}

const (
	// textCellWeight is how many cells of a table take the memory of one short cell that is still text.
	textCellWeight = 5
	// recordBytes is what a record takes in a list that has room to grow.
	recordBytes = 64
	// shortText is the length up to which textCellWeight allows for a cell's text.
	shortText = 16
)

// A jsonReader collects objects as records of text.
type jsonReader struct {
	*source
	decoder   *json.Decoder
	places    map[string]int // of the columns, by name
	records   []record       // the first is the header
	textBytes int            // in the records, beyond shortText a cell
}

// readJSON reads JSON Lines, or one array, of objects. Columns come in the order of their first use, and a nested
// object's are named "outer.inner".
func (s *source) readJSON(in io.Reader) (*Table, error) {
	s.Header = new(true)
	s.Decimal = '.'
	s.KeepEmptyRows = true
	s.exact = true
	r := &jsonReader{source: s, decoder: json.NewDecoder(in), places: map[string]int{}, records: []record{{}}}
	r.decoder.UseNumber()
	for s.team.Err() == nil {
		row := s.rowsBefore + len(r.records) // from 1
		cells, ended, err := r.nextObject()
		if err != nil {
			return nil, &run.DataError{Row: row, Problem: "the JSON cannot be read: " + err.Error()}
		}
		if ended {
			return r.take()
		}
		if err := r.add(record{line: row - 1, cells: cells}); err != nil {
			return nil, err
		}
	}
	return nil, s.team.Err()
}

// add holds a record, and hands on a batch if it completes one.
func (r *jsonReader) add(next record) error {
	r.records = append(r.records, next)
	weight := textCellWeight * len(r.records) * len(r.places)
	if err := r.admitBytes(float64(footprint.Cell*weight + recordBytes*len(r.records) + r.textBytes)); err != nil {
		return err
	}
	if r.waits() || !r.isBatch(len(r.records), weight, r.textBytes) {
		return nil
	}
	t, err := r.take()
	if err != nil {
		return err
	}
	return r.handOn(t)
}

// waits reports whether a live batch should wait: for the lines that decide the layout, and then for what has arrived.
func (r *jsonReader) waits() bool {
	const mostRows = 1000 // so that a fast stream still gets prompt answers
	if !r.Live {
		return false
	}
	return r.rowsBefore+len(r.records) <= liveLines || len(r.records) < mostRows && holdsObject(r.decoder.Buffered())
}

// holdsObject reports whether the buffered text reaches the end of another line.
func holdsObject(buffered io.Reader) bool {
	text, ok := buffered.(*bytes.Reader)
	opened := false
	for ok && text.Len() > 0 {
		c, _ := text.ReadByte() // there is one
		if c == '{' {
			opened = true
		} else if c == '\n' && opened {
			return true
		}
	}
	return false
}

// take makes a table of the records so far, and keeps only the header. It returns nil for a last batch without rows.
func (r *jsonReader) take() (*Table, error) {
	// So many cells come only of objects whose keys are data, and so each a new column.
	const mostCells = 2e9
	records := r.records
	width := len(records[0].cells)
	if len(records) == 1 && r.rowsBefore > 0 {
		return nil, nil
	}
	if width == 0 || float64(width)*float64(len(records)) > mostCells {
		return nil, check.Data("the objects have no fields, or so many different ones that they are not rows of a table")
	}
	for i := range records {
		records[i].cells = padded(records[i].cells, width)
	}
	r.records = records[:1]
	r.textBytes = 0
	return r.fromRecords(records)
}

// nextObject returns the cells of the next row, unless the text has ended.
func (r *jsonReader) nextObject() (cells []string, ended bool, err error) {
	for {
		token, err := r.decoder.Token()
		switch {
		case errors.Is(err, io.EOF):
			return nil, true, nil
		case err != nil:
			return nil, false, err
		case token == json.Delim('{'):
			cells, err = r.readFields(make([]string, 0, len(r.places)), "", 0)
			return cells, false, err
		case token != json.Delim('[') && token != json.Delim(']'):
			return nil, false, errors.New("each row must be an object")
		}
	}
}

// readFields reads the rest of an object into cells. The prefix names the objects around it, of which there are depth.
func (r *jsonReader) readFields(cells []string, prefix string, depth int) ([]string, error) {
	const maxDepth = 20 // far beyond real data, and it bounds the stack
	for r.decoder.More() {
		key, errKey := r.decoder.Token()
		value, err := r.decoder.Token()
		if err := errors.Join(errKey, err); err != nil {
			return nil, err
		}
		name := prefix + key.(string)
		switch opening, nested := value.(json.Delim); {
		case !nested:
			cells = r.setCell(cells, name, cellText(value))
		case opening == '{' && depth < maxDepth:
			cells, err = r.readFields(cells, name+".", depth+1)
		case opening == '[' && r.emitCells != nil && name != r.column:
			err = r.skipList()
		default:
			err = fmt.Errorf("%q holds a list, or is nested too deeply, to be a cell", name)
		}
		if err != nil {
			return nil, err
		}
	}
	_, err := r.decoder.Token()
	return cells, err
}

// setCell puts text in the named column of cells, and adds the column to the header if it is new.
func (r *jsonReader) setCell(cells []string, name, text string) []string {
	place, known := r.places[name]
	if !known {
		place = len(r.places)
		r.places[name] = place
		r.records[0].cells = append(r.records[0].cells, name)
	}
	r.textBytes += max(0, len(text)-shortText)
	cells = padded(cells, place+1)
	cells[place] = text
	return cells
}

// cellText returns the text of a value, which is empty for null.
func cellText(value json.Token) string {
	switch v := value.(type) {
	case string:
		return strings.TrimSpace(v)
	case json.Number:
		return string(v)
	case bool:
		return strconv.FormatBool(v)
	}
	return ""
}

func (r *jsonReader) skipList() error {
	for r.decoder.More() {
		if err := r.decoder.Decode(new(json.RawMessage)); err != nil {
			return err
		}
	}
	_, err := r.decoder.Token()
	return err
}
