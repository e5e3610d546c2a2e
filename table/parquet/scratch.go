package parquet

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"

	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/internal/file/footprint"
)

// readThroughScratch hands on batches without ever having two columns open. It decodes the columns of a row group
// into a temporary file, one after another, and then puts each batch together from there.
func (r *fileReader) readThroughScratch() error {
	scratch, remove, err := archive.Scratch()
	if err != nil {
		return err
	}
	defer remove()
	for group, g := range r.file.RowGroups() {
		rows := int(g.NumRows())
		places, err := r.writeGroup(io.NewOffsetWriter(scratch, 0), group, rows)
		if err != nil {
			return err
		}
		for left := rows; left > 0; left -= r.height {
			err := r.emitRows(min(r.height, left), func(_, col int, dst []float64) ([]string, error) {
				levels, size, err := readPiece(scratch, places[col], dst)
				places[col] += size
				return levels, err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// writeGroup writes each column of a row group as a piece for each batch, and returns where the columns start.
func (r *fileReader) writeGroup(w io.Writer, group, rows int) (starts []int64, err error) {
	const bufferBytes = 1 << 16 // so that the short pieces of a wide file share a system call
	out := bufio.NewWriterSize(w, bufferBytes)
	buffer := make([]float64, r.height)
	var piece []byte
	var written int64
	for col, c := range r.columns {
		starts = append(starts, written)
		c.nextGroup = group
		for left := rows; left > 0 && r.team.Err() == nil; left -= r.height {
			cells := buffer[:min(r.height, left)]
			clear(cells)
			levels, err := r.readColumn(0, col, cells)
			if err != nil {
				return nil, err
			}
			piece = appendPiece(piece[:0], cells, levels)
			if _, err := out.Write(piece); err != nil {
				return nil, err
			}
			written += int64(len(piece))
		}
		c.close()
	}
	if err := r.team.Err(); err != nil {
		return nil, err
	}
	return starts, out.Flush()
}

// lengthBytes is the size of the length of a piece's levels.
const lengthBytes = 8

// appendPiece encodes the cells, then how many bytes the levels take, and then each level after its length.
func appendPiece(piece []byte, cells []float64, levels []string) []byte {
	for _, v := range cells {
		piece = binary.LittleEndian.AppendUint64(piece, math.Float64bits(v))
	}
	var texts []byte
	for _, level := range levels {
		texts = binary.AppendUvarint(texts, uint64(len(level)))
		texts = append(texts, level...)
	}
	piece = binary.LittleEndian.AppendUint64(piece, uint64(len(texts)))
	return append(piece, texts...)
}

// readPiece fills cells from the piece at that place, and returns its levels and its size.
func readPiece(in io.ReaderAt, at int64, cells []float64) (levels []string, size int64, err error) {
	head := make([]byte, footprint.Cell*len(cells)+lengthBytes)
	if _, err := in.ReadAt(head, at); err != nil {
		return nil, 0, err
	}
	for i := range cells {
		cells[i] = math.Float64frombits(binary.LittleEndian.Uint64(head[footprint.Cell*i:]))
	}
	texts := make([]byte, binary.LittleEndian.Uint64(head[len(head)-lengthBytes:]))
	if _, err := in.ReadAt(texts, at+int64(len(head))); err != nil {
		return nil, 0, err
	}
	size = int64(len(head) + len(texts))
	for len(texts) > 0 {
		length, prefix := binary.Uvarint(texts)
		end := prefix + int(length)
		levels = append(levels, string(texts[prefix:end]))
		texts = texts[end:]
	}
	return levels, size, nil
}
