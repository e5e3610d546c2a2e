package distinct

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/file/stream"
)

const (
	chunkBytes   = 1 << 17
	maxLineBytes = 64 << 20
)

// hashLines hashes the lines of in on all threads, and passes runs of hashes to take in order, one run at a time.
// A line ends in LF or CRLF. Empty ones are only counted.
func hashLines(ctx context.Context, s Settings, in io.Reader, take func(hashes []uint64) error) (empty int64, err error) {
	content, release, err := stream.Unpack(bufio.NewReader(in))
	if err != nil {
		return 0, err
	}
	defer release()
	if stream.StartsWith(content, "PAR1") || stream.StartsWith(content, "PK\x03\x04") || stream.StartsWith(content, "\x93NUMPY") {
		return 0, check.Data("this file has no lines, but is a table or an archive: name the column to count")
	}
	if archive.Begins(content) {
		return 0, check.Data("this file has no lines, but is one that Mercer saved: unpack a sketch to merge it")
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	team, source := parallel.New(ctx, s.Budget), chunker{in: stream.Text(content), turn: make(chan struct{})}
	close(source.turn)
	team.For(team.Threads, func(_, _ int) {
		var chunk []byte
		var hashes []uint64
		var ends []int32
		for more := true; more && ctx.Err() == nil; {
			var before, after chan struct{}
			var err error
			chunk, before, after, err = source.next(chunk)
			ends = simd.Positions(ends[:0], chunk, '\n')
			hashes = hashEach(hashes[:0], chunk, ends, s.Seed)
			<-before
			if empty += int64(len(ends) - len(hashes)); err == nil {
				err = take(hashes)
			}
			if more = len(chunk) > 0; err != nil {
				fail(err)
			}
			close(after)
		}
	})
	return empty, context.Cause(ctx)
}

func hashEach(hashes []uint64, chunk []byte, ends []int32, seed uint64) []uint64 {
	start := int32(0)
	for _, end := range ends {
		line := chunk[start:end]
		if start = end + 1; len(line) > 0 && line[len(line)-1] == '\r' {
			line = line[:len(line)-1]
		}
		if len(line) > 0 {
			hashes = append(hashes, xxh3.HashSeed(line, seed))
		}
	}
	return hashes
}

// A chunker cuts text into chunks of whole lines, for several goroutines.
type chunker struct {
	mutex sync.Mutex
	in    io.Reader
	rest  []byte
	ended bool
	turn  chan struct{} // closed when the last chunk has been taken
}

// next fills the buffer with a chunk that ends in a newline, or with nothing at the end. The chunk's turn comes when
// before is closed, and the caller then closes after.
func (c *chunker) next(buffer []byte) (chunk []byte, before, after chan struct{}, err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	before, c.turn = c.turn, make(chan struct{})
	chunk, end := buffer[:0], 0
	chunk = append(chunk, c.rest...)
	for !c.ended && (end == 0 || len(chunk) < chunkBytes/2) {
		chunk = slices.Grow(chunk, chunkBytes)
		n, failure := c.in.Read(chunk[len(chunk):][:chunkBytes])
		if last := bytes.LastIndexByte(chunk[len(chunk):][:n], '\n'); last >= 0 {
			end = len(chunk) + last + 1
		}
		if chunk = chunk[:len(chunk)+n]; end == 0 && len(chunk) > maxLineBytes {
			failure = check.Data("a line is longer than the limit of %d MB", maxLineBytes>>20)
		}
		if c.ended = failure != nil; !errors.Is(failure, io.EOF) {
			err = cmp.Or(err, failure)
		}
	}
	if c.ended && end < len(chunk) {
		chunk = append(chunk, '\n')
		end = len(chunk)
	}
	c.rest = append(c.rest[:0], chunk[end:]...)
	return chunk[:end], before, c.turn, err
}
