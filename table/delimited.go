package table

import (
	"bytes"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/file/stream"
)

// The first sampleBytes of a text file decide its layout, or the first liveLines of a live one.
const (
	sampleBytes = 1 << 20
	liveLines   = 100
)

// text returns the start of the file as UTF-8 with its lines ending in newlines, ready to be cut into chunks.
func (s *source) text() (*chunker, error) {
	c := &chunker{in: stream.Text(s.in), line: 1, live: s.Live}
	for s.Live && !c.ended && len(c.rest) < maxRowBytes && max(bytes.Count(c.rest, newline), bytes.Count(c.rest, []byte{'\r'})) < liveLines {
		if err := c.fill(len(c.rest) + chunkBytes); err != nil {
			return nil, err
		}
	}
	for size := 1 << 14; !s.Live && !c.ended && size <= maxRowBytes && (size <= sampleBytes || bytes.Count(c.rest, newline) < 4); size *= 4 {
		if err := c.fill(size); err != nil {
			return nil, err
		}
	}
	if bytes.IndexByte(c.rest, 0) >= 0 {
		return nil, check.Data("this is not UTF-8 text, nor another format that Mercer reads")
	}
	if bytes.Count(c.rest, []byte{'\r'}) > 4*bytes.Count(c.rest, newline) {
		c.in, c.rest = returnsAsNewlines{c.in}, bytes.ReplaceAll(c.rest, []byte{'\r'}, newline)
	}
	return c, nil
}

// readDelimited reads CSV and its relatives. It parses chunks on all threads and joins them in order.
func (s *source) readDelimited(c *chunker) (*Table, error) {
	sample := c.rest
	if !c.ended {
		sample = sample[:bytes.LastIndexByte(sample, '\n')+1]
	}
	if s.Live { // however many more have arrived
		sample = sample[:skipLines(sample, liveLines)]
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

	if s.emitCells != nil {
		return nil, s.streamCells(c, &l)
	}
	b, read := newBuilder(s, l), 0
	err = s.eachPart(c, &l, func(p *part, line int) { p.read(line, c.separator) }, func(p *part) error {
		b.add(p)
		read += len(p.text)
		if err := b.expect(float64(read) / float64(s.size)); err != nil {
			return err
		}
		if !s.full(b.solid) || b.solid < len(b.values) { // empty rows count only if others follow
			return nil
		}
		t, err := b.finish()
		if err != nil {
			return err
		}
		size := len(b.values)
		b = newBuilder(s, l)
		b.values = make([]float64, 0, size+size/8)
		return s.handOn(t)
	})
	if err != nil {
		return nil, err
	}
	return b.finish()
}

// eachPart parses chunks on all threads, and visits them in order.
func (s *source) eachPart(c *chunker, l *layout, parse func(p *part, line int), visit func(*part) error) error {
	var queue, spare []*part
	for ended := false; (!ended || len(queue) > 0) && s.team.Err() == nil; {
		// Nothing may wait in the queue while a live read waits for input.
		if len(queue) > 0 && (ended || s.Live || len(queue) >= 2*s.team.Threads-1) {
			p := queue[0]
			if p.done.Wait(); p.err != nil {
				return p.err
			}
			if err := visit(p); err != nil {
				return err
			}
			queue, spare = queue[1:], append(spare, p)
			continue
		}
		p := &part{layout: l}
		if last := len(spare) - 1; last >= 0 {
			p, spare = spare[last], spare[:last]
		}
		text, line, err := c.next(p.text)
		if err != nil {
			return err
		}
		if ended = len(text) == 0; !ended {
			p.text, queue = text, append(queue, p)
			p.reset()
			p.done.Go(func() { parse(p, line) })
		}
	}
	return s.team.Err()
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
