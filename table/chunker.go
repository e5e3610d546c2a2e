package table

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/file/stream"
)

// Limits on text files, far above real ones.
const (
	maxColumns  = 1 << 20
	maxRowBytes = 64 << 20
)

// chunkBytes is the size of a chunk, which stays in a core's cache while it is parsed.
const chunkBytes = 1 << 18

// The first sampleBytes of a text file decide its layout, or the first liveLines of a live one.
const (
	sampleBytes = 1 << 20
	liveLines   = 100
)

var (
	newline        = []byte{'\n'}
	carriageReturn = []byte{'\r'}
)

// A chunker cuts text into chunks of whole records.
type chunker struct {
	in        io.Reader
	separator byte
	rest      []byte // read, but past the last chunk
	line      int    // on which rest starts
	ended     bool
	live      bool // a read takes what has arrived, and waits for no more
}

// text returns the start of the file as UTF-8 with its lines ending in newlines, ready to be cut into chunks.
func (s *source) text() (*chunker, error) {
	c := &chunker{in: stream.Text(s.in), line: 1, live: s.Live}
	readStart := c.fillSample
	if s.Live {
		readStart = c.fillLiveSample
	}
	if err := readStart(); err != nil {
		return nil, err
	}
	if bytes.IndexByte(c.rest, 0) >= 0 {
		return nil, check.Data("this is not UTF-8 text, nor another format that Mercer reads")
	}
	// Lines end in a bare carriage return if there are so many for each newline, which then is within a cell.
	const returnsPerNewline = 4
	if bytes.Count(c.rest, carriageReturn) > returnsPerNewline*bytes.Count(c.rest, newline) {
		c.in = returnsAsNewlines{c.in}
		c.rest = bytes.ReplaceAll(c.rest, carriageReturn, newline)
	}
	return c, nil
}

// fillSample reads sampleBytes, and more if the lines are very long.
func (c *chunker) fillSample() error {
	const (
		firstBytes = 1 << 14 // so that a small file takes a small buffer
		growth     = 4
		leastLines = 4 // a header, and rows enough to tell it from them
	)
	for size := firstBytes; !c.ended && size <= maxRowBytes; size *= growth {
		if size > sampleBytes && bytes.Count(c.rest, newline) >= leastLines {
			break
		}
		if err := c.fill(size); err != nil {
			return err
		}
	}
	return nil
}

// fillLiveSample waits for liveLines lines.
func (c *chunker) fillLiveSample() error {
	for !c.ended && len(c.rest) < maxRowBytes {
		if max(bytes.Count(c.rest, newline), bytes.Count(c.rest, carriageReturn)) >= liveLines {
			break
		}
		if err := c.fill(len(c.rest) + chunkBytes); err != nil {
			return err
		}
	}
	return nil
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
	c.ended = err == io.EOF || err == io.ErrUnexpectedEOF && !failsAgain(c.in)
	if c.ended {
		return nil
	}
	return err
}

// failsAgain tells a reader's own "unexpected EOF" from the end of a short read.
func failsAgain(in io.Reader) bool {
	_, err := in.Read(make([]byte, 1))
	return !errors.Is(err, io.EOF)
}

// all returns the rest of the text.
func (c *chunker) all() io.Reader { return io.MultiReader(bytes.NewReader(c.rest), c.in) }

// next returns the next chunk and its first line, or nothing at the end. It keeps spare for its own use.
func (c *chunker) next(spare []byte) (chunk []byte, line int, err error) {
	end, err := c.fillRecords()
	if err != nil {
		return nil, 0, err
	}
	chunk, line = c.rest[:end], c.line
	c.rest = append(spare[:0], c.rest[end:]...)
	c.line += bytes.Count(chunk, newline)
	return chunk, line, nil
}

// fillRecords reads until rest starts with a whole record, or the text ends. It returns the length of those it has.
func (c *chunker) fillRecords() (int, error) {
	size := chunkBytes
	if c.live { // rows may be waiting already
		size = 0
	}
	for {
		if err := c.fill(size); err != nil {
			return 0, err
		}
		end, open := recordsEnd(c.rest, c.separator)
		tooLong := end == 0 && size > maxRowBytes
		switch {
		case open >= 0 && (c.ended || tooLong):
			return 0, lineFault(c.line+bytes.Count(c.rest[:open], newline), "a quote opens here and never closes")
		case c.ended:
			return len(c.rest), nil
		case end > 0:
			return end, nil
		case tooLong:
			return 0, lineFault(c.line, "the row is longer than the limit of %d MB", maxRowBytes>>20)
		}
		size = max(chunkBytes, 2*len(c.rest))
	}
}

// recordsEnd returns the length of the whole records at the start of text, and the place of a quote that is
// still open at its end, or -1. It follows encoding/csv with lazy quotes: only a quote that starts a field opens
// one, and only one that ends it closes it.
func recordsEnd(text []byte, separator byte) (end, open int) {
	for at := 0; ; {
		quote := len(text)
		if offset := bytes.IndexByte(text[at:], '"'); offset >= 0 {
			quote = at + offset
		}
		if last := bytes.LastIndexByte(text[at:quote], '\n'); last >= 0 {
			end = at + last + 1
		}
		if quote == len(text) {
			return end, -1
		}
		at = quote + 1
		for inside := startsField(text[:quote], separator); inside; {
			offset := bytes.IndexByte(text[at:], '"')
			if offset < 0 {
				return end, quote
			}
			at += offset + 1
			if at < len(text) && text[at] == '"' { // a doubled quote stands for one
				at++
			} else {
				inside = at < len(text) && text[at] != separator && text[at] != '\n' && text[at] != '\r'
			}
		}
	}
}

// startsField reports whether a field starts right after that text.
func startsField(before []byte, separator byte) bool {
	last := len(before) - 1
	for last >= 0 && before[last] == ' ' && trimsSpace(separator) {
		last--
	}
	return last < 0 || before[last] == separator || before[last] == '\n'
}

// trimsSpace reports whether space before a field can be skipped without swallowing an empty field.
func trimsSpace(separator byte) bool { return separator != '\t' }

// skipLines returns where line number count starts, counting from 0, or the end of the text.
func skipLines(text []byte, count int) (at int) {
	for range count {
		end := bytes.IndexByte(text[at:], '\n')
		if end < 0 {
			return len(text)
		}
		at += end + 1
	}
	return at
}

// returnsAsNewlines reads a file whose lines end in a bare carriage return.
type returnsAsNewlines struct{ io.Reader }

func (r returnsAsNewlines) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	copy(p, bytes.ReplaceAll(p[:n], carriageReturn, newline))
	return n, err
}
