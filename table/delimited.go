package table

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mercer-go/mercer/internal/check"
)

// sampleBytes of a text file decide its layout.
const sampleBytes = 1 << 20

// text returns the start of the file as UTF-8 with its lines ending in newlines, ready to be cut into chunks.
func (s *source) text() (*chunker, error) {
	c := &chunker{in: s.in, line: 1}
	if s.startsWith("\xff\xfe") || s.startsWith("\xfe\xff") || s.startsWith("\xef\xbb\xbf") {
		c.in = transform.NewReader(s.in, unicode.BOMOverride(transform.Nop))
	}
	for size := 1 << 14; !c.ended && size <= maxRowBytes && (size <= sampleBytes || bytes.Count(c.rest, newline) < 4); size *= 4 {
		if err := c.fill(size); err != nil {
			return nil, err
		}
	}
	if bytes.IndexByte(c.rest, 0) >= 0 {
		return nil, check.Data("this is not UTF-8 text, nor another format that Mercer reads")
	}
	if bytes.Count(c.rest, []byte{'\r'}) > 4*bytes.Count(c.rest, newline) {
		c.in, c.rest = returnsAsNewlines{c.all()}, make([]byte, 0, len(c.rest))
		c.ended = false
		return c, c.fill(cap(c.rest) + 1)
	}
	return c, nil
}

// readDelimited reads CSV and its relatives. It parses chunks on all threads and joins them in order.
func (s *source) readDelimited(c *chunker) (*Table, error) {
	sample := c.rest
	if !c.ended {
		sample = sample[:bytes.LastIndexByte(sample, '\n')+1]
	}
	c.separator = chooseSeparator(sample)
	l, err := s.layoutOf(sampleRecords(sample, c.separator, 1000), c.separator)
	if err != nil {
		return nil, err
	}
	if len(l.body) == 0 {
		return nil, check.Data("the file has a header but no rows")
	}
	c.rest, c.line = c.rest[skipLines(c.rest, l.body[0].line):], l.body[0].line+1

	b := newBuilder(s, l)
	var queue []*part
	for read := 0; s.team.Err() == nil; {
		p := &part{layout: &l}
		if len(queue) >= 2*s.team.Threads-1 { // the oldest gives up its buffers
			p, queue = queue[0], queue[1:]
			if err := b.add(p.wait()); err != nil {
				return nil, err
			}
			read += len(p.text)
			b.expect(float64(read) / float64(s.size))
		}
		text, line, err := c.next(p.text)
		if err != nil {
			return nil, err
		}
		if len(text) == 0 {
			break
		}
		p.start(text, line, c.separator)
		queue = append(queue, p)
	}
	for _, p := range queue {
		if err := b.add(p.wait()); err != nil {
			return nil, err
		}
	}
	return b.finish()
}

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
