// Package archive reads and writes the records that make up model files. docs/formats.md describes the layout.
package archive

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/run"
)

const (
	magic   = "MERCER"
	version = 1
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type prefix struct {
	Magic          [len(magic)]byte
	Version        uint16
	Header, Arrays uint64 // lengths in bytes
}

type header struct {
	Kind   string          `json:"kind"`
	Shapes [][2]int        `json:"shapes"`
	Fields json.RawMessage `json:"fields"`
}

// Write writes one record: fields as JSON, and the arrays bit for bit.
func Write(w io.Writer, kind string, fields any, arrays ...dense.Mat) error {
	h, size := header{Kind: kind}, 0
	for _, a := range arrays {
		h.Shapes = append(h.Shapes, [2]int{a.Rows, a.Cols})
		size += 8 * a.Rows * a.Cols
	}
	var err error
	if h.Fields, err = json.Marshal(fields); err != nil {
		return err
	}
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	const chunk = 1 << 16
	buffer, err := binary.Append(make([]byte, 0, chunk), binary.LittleEndian,
		prefix{[len(magic)]byte([]byte(magic)), version, uint64(len(text)), uint64(size)})
	if err != nil {
		return err
	}
	buffer = append(buffer, text...)
	sum := uint32(0)
	for _, a := range arrays {
		for i := range a.Rows {
			for _, v := range a.Row(i) {
				buffer = binary.LittleEndian.AppendUint64(buffer, math.Float64bits(v))
			}
			if len(buffer) >= chunk {
				if _, err := w.Write(buffer); err != nil {
					return err
				}
				sum, buffer = crc32.Update(sum, castagnoli, buffer), buffer[:0]
			}
		}
	}
	_, err = w.Write(binary.LittleEndian.AppendUint32(buffer, crc32.Update(sum, castagnoli, buffer)))
	return err
}

// Damaged returns the error for a record whose content does not hold together.
func Damaged(format string, args ...any) error {
	return &run.FormatError{Problem: "the file is damaged: " + fmt.Sprintf(format, args...)}
}

// Expect returns an error unless the parts of a record are consistent with each other.
func Expect(consistent bool) error {
	if consistent {
		return nil
	}
	return Damaged("its parts do not belong together")
}

// Read reads one record of that kind and no further, into fields and arrays.
func Read(r io.Reader, kind string, fields any, arrays ...*dense.Mat) error {
	text, data, err := readChecked(r)
	if err != nil {
		return err
	}
	var h header
	if err := json.Unmarshal(text, &h); err != nil {
		return Damaged("%v", err)
	}
	if h.Kind != kind {
		return &run.FormatError{Problem: fmt.Sprintf("the file holds a %q, not a %q", h.Kind, kind)}
	}
	if err := json.Unmarshal(h.Fields, fields); err != nil {
		return Damaged("%v", err)
	}
	if len(h.Shapes) != len(arrays) {
		return Damaged("it has %d arrays, not %d", len(h.Shapes), len(arrays))
	}
	size, at := 0, 0
	for _, bytes := range data {
		size += len(bytes)
	}
	for i, shape := range h.Shapes {
		rows, cols := shape[0], shape[1]
		if min(rows, cols) < 0 || max(rows, cols) > math.MaxInt32 || 8*float64(rows)*float64(cols) > float64(size-at) {
			return Damaged("an array is larger than the file")
		}
		a := dense.New[float64](rows, cols)
		for j := range a.Data {
			a.Data[j] = math.Float64frombits(binary.LittleEndian.Uint64(data[at/piece][at%piece:]))
			at += 8
		}
		*arrays[i] = a
	}
	return nil
}

// readChecked returns the two parts of a record once its checksum agrees.
func readChecked(r io.Reader) (text []byte, data [][]byte, err error) {
	var p prefix
	start := make([]byte, binary.Size(p))
	n, err := io.ReadFull(r, start)
	if !bytes.HasPrefix([]byte(magic), start[:min(n, len(magic))]) {
		return nil, nil, &run.FormatError{Problem: "this is not a file that Mercer saved"}
	}
	if err == nil {
		_, err = binary.Decode(start, binary.LittleEndian, &p)
	}
	if err == nil && p.Version != version {
		return nil, nil, &run.FormatError{Problem: fmt.Sprintf("the file has format version %d and this Mercer reads version %d: upgrade Mercer", p.Version, version)}
	}
	sum := crc32.Checksum(start, castagnoli)
	// Memory is taken a piece at a time as bytes arrive, so a false length costs nothing.
	read := func(size uint64) (pieces [][]byte) {
		for ; size > 0 && err == nil; size -= min(size, piece) {
			next := make([]byte, min(size, piece))
			_, err = io.ReadFull(r, next)
			pieces, sum = append(pieces, next), crc32.Update(sum, castagnoli, next)
		}
		return pieces
	}
	text, data = bytes.Join(read(p.Header), nil), read(p.Arrays)
	var stated uint32
	if err == nil {
		err = binary.Read(r, binary.LittleEndian, &stated)
	}
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = Damaged("it is truncated")
	case err == nil && (sum != stated || p.Arrays%8 != 0):
		err = Damaged("its checksum does not match, so it changed after it was saved")
	}
	return text, data, err
}

const piece = 1 << 20

// Vector views values as an array of one row.
func Vector(values []float64) dense.Mat { return dense.Shape(values, 1, len(values)) }

// Begins reports whether a record comes next. The high byte of its version, a zero, is in no text.
func Begins(in *bufio.Reader) bool {
	start, _ := in.Peek(len(magic) + 2)
	return bytes.HasPrefix(start, []byte(magic)) && bytes.HasSuffix(start, []byte{0})
}
