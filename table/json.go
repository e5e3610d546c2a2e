package table

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/mercer-go/mercer/run"
)

// startsJSON matches any comment lines, and then in its group the start of an object or of an array of them.
var startsJSON = regexp.MustCompile("^(?:(?:#|//|```).*\\s+)*((?:\\[\\s*)?\\{\\s*[\"}])")

// readJSON reads JSON Lines, or one array, of objects. Columns come in the order of their first use, and a nested
// object's are named "outer.inner".
func (s *source) readJSON(in io.Reader) (*Table, error) {
	decoder, places := json.NewDecoder(in), map[string]int{}
	decoder.UseNumber()
	records := []record{{}} // the first is the header
	var object func(cells []string, prefix string, depth int) ([]string, error)
	object = func(cells []string, prefix string, depth int) ([]string, error) {
		for decoder.More() {
			key, errKey := decoder.Token()
			value, err := decoder.Token()
			if err := errors.Join(errKey, err); err != nil {
				return nil, err
			}
			name, text := prefix+key.(string), ""
			switch v := value.(type) {
			case json.Delim:
				if v == '[' && s.emitCells != nil && name != s.column {
					if err := skipList(decoder); err != nil {
						return nil, err
					}
					continue
				}
				if v != '{' || depth == 20 {
					return nil, errors.New(strconv.Quote(name) + " holds a list, or is nested too deeply, to be a cell")
				}
				if cells, err = object(cells, name+".", depth+1); err != nil {
					return nil, err
				}
				continue
			case string:
				text = strings.TrimSpace(v)
			case json.Number:
				text = string(v)
			case bool:
				text = strconv.FormatBool(v)
			}
			place, known := places[name]
			if !known {
				place, places[name], records[0].cells = len(places), len(places), append(records[0].cells, name)
			}
			cells = append(cells, make([]string, max(0, place+1-len(cells)))...)
			cells[place] = text
		}
		_, err := decoder.Token()
		return cells, err
	}
	for s.team.Err() == nil {
		token, err := decoder.Token()
		var cells []string
		switch {
		case errors.Is(err, io.EOF):
			return s.fromObjects(records)
		case token == json.Delim('[') || token == json.Delim(']'):
			continue
		case token == json.Delim('{'):
			cells, err = object(make([]string, 0, len(places)), "", 0)
		case err == nil:
			err = errors.New("each row must be an object")
		}
		if err != nil {
			return nil, &run.DataError{Row: s.rowsBefore + len(records), Problem: "the JSON cannot be read: " + err.Error()}
		}
		records = append(records, record{s.rowsBefore + len(records) - 1, cells})
		if err := s.Admit(5 * float64(len(records)*len(places))); err != nil { // the cells are still text
			return nil, err
		}
		// A live batch waits for the lines that decide the layout, and then only for what has arrived.
		waits := s.Live && (s.rowsBefore+len(records) <= liveLines || len(records) < 1000 && holdsObject(decoder.Buffered()))
		if waits || !s.full(5*len(records)*len(places)) {
			continue
		}
		t, err := s.fromObjects(records)
		if err == nil {
			err = s.handOn(t)
		}
		if records = records[:1]; err != nil {
			return nil, err
		}
	}
	return nil, s.team.Err()
}

// holdsObject reports whether the buffered text reaches the end of another line.
func holdsObject(buffered io.Reader) bool {
	text, ok := buffered.(*bytes.Reader)
	for inside := false; ok && text.Len() > 0; {
		c, _ := text.ReadByte() // there is one
		if inside = inside || c == '{'; inside && c == '\n' {
			return true
		}
	}
	return false
}

func skipList(decoder *json.Decoder) error {
	for decoder.More() {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

func (s *source) fromObjects(records []record) (*Table, error) {
	width := len(records[0].cells)
	if len(records) == 1 && s.rowsBefore > 0 {
		return nil, nil
	}
	if width == 0 || float64(width)*float64(len(records)) > 2e9 {
		return nil, &run.DataError{Problem: "the objects have no fields, or so many different ones that they are not rows of a table"}
	}
	for i := range records {
		records[i].cells = append(records[i].cells, make([]string, width-len(records[i].cells))...)
	}
	s.Header, s.Decimal, s.KeepEmptyRows, s.exact = new(true), '.', true, true
	return s.fromRecords(records)
}
