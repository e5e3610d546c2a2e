package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

// Limits on text files, far above real ones.
const (
	maxColumns  = 1 << 20
	maxRowBytes = 64 << 20
)

const chunkBytes = 1 << 18

// A chunker cuts text into chunks of whole records.
type chunker struct {
	in        io.Reader
	separator byte
	rest      []byte // read, but past the last chunk
	line      int    // on which rest starts
	ended     bool
	live      bool // a read takes what has arrived, and waits for no more
}

// fill reads until rest holds that many bytes, or the text ends. A live one reads once.
func (c *chunker) fill(size int) error {
	if c.ended || len(c.rest) >= size {
		return nil
	}
	c.rest = slices.Grow(c.rest, size-len(c.rest))
	least := size - len(c.rest)
	if c.live {
		least = 1
	}
	n, err := io.ReadAtLeast(c.in, c.rest[len(c.rest):size], least)
	c.rest = c.rest[:len(c.rest)+n]
	if c.ended = err == io.EOF || err == io.ErrUnexpectedEOF && !failsAgain(c.in); c.ended {
		return nil
	}
	return err
}

// all returns the rest of the text.
func (c *chunker) all() io.Reader { return io.MultiReader(bytes.NewReader(c.rest), c.in) }

// failsAgain tells a reader's own "unexpected EOF" from the end of a short read.
func failsAgain(in io.Reader) bool {
	_, err := in.Read(make([]byte, 1))
	return !errors.Is(err, io.EOF)
}

// next returns the next chunk and its first line, or nothing at the end. It keeps spare for its own use.
func (c *chunker) next(spare []byte) (chunk []byte, line int, err error) {
	size := chunkBytes
	if c.live { // rows may be waiting already
		size = 0
	}
	for ; ; size = max(chunkBytes, 2*len(c.rest)) {
		if err := c.fill(size); err != nil {
			return nil, 0, err
		}
		end, open := recordsEnd(c.rest, c.separator)
		if c.ended && open >= 0 || end == 0 && size > maxRowBytes && open >= 0 {
			return nil, 0, faultAt(c.line+bytes.Count(c.rest[:open], newline), "a quote opens here and never closes")
		}
		if c.ended {
			end = len(c.rest)
		}
		if end > 0 || c.ended {
			chunk, line = c.rest[:end], c.line
			c.rest, c.line = append(spare[:0], c.rest[end:]...), c.line+bytes.Count(chunk, newline)
			return chunk, line, nil
		}
		if size > maxRowBytes {
			return nil, 0, faultAt(c.line, "the row is longer than the limit of %d MB", maxRowBytes>>20)
		}
	}
}

var newline = []byte{'\n'}

// recordsEnd returns the length of the whole records at the start of text, and the place of a quote that is
// still open at its end, or -1. It follows encoding/csv with lazy quotes: only a quote that starts a field opens
// one, and only one that ends it closes it.
func recordsEnd(text []byte, separator byte) (end, open int) {
	for at := 0; ; {
		quote := bytes.IndexByte(text[at:], '"')
		if quote < 0 {
			quote = len(text) - at
		}
		if last := bytes.LastIndexByte(text[at:at+quote], '\n'); last >= 0 {
			end = at + last + 1
		}
		if open, at = at+quote, at+quote+1; open == len(text) {
			return end, -1
		}
		before := open
		for before > 0 && text[before-1] == ' ' && trimsSpace(separator) {
			before--
		}
		for inside := before == 0 || text[before-1] == separator || text[before-1] == '\n'; inside; {
			quote := bytes.IndexByte(text[at:], '"')
			if quote < 0 {
				return end, open
			}
			if at += quote + 1; at < len(text) && text[at] == '"' {
				at++
			} else {
				inside = at < len(text) && text[at] != separator && text[at] != '\n' && text[at] != '\r'
			}
		}
	}
}

// trimsSpace reports whether space before a field can be skipped without swallowing an empty field.
func trimsSpace(separator byte) bool { return separator != '\t' }

// eachRecord visits the records of text, trimmed, until visit returns false. Lines count from 0.
func eachRecord(text []byte, separator byte, visit func(line int, cells []string) bool) {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = rune(separator), -1, true, true
	r.TrimLeadingSpace = trimsSpace(separator)
	// With lazy quotes and any number of fields, the only error left is the end of the text.
	for cells, err := r.Read(); err == nil; cells, err = r.Read() {
		for j, cell := range cells {
			cells[j] = strings.TrimSpace(cell)
		}
		if line, _ := r.FieldPos(0); !visit(line-1, cells) {
			return
		}
	}
}

// returnsAsNewlines reads a file whose lines end in a bare carriage return.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], []byte{'\r'}, newline))
	return n, err
}
