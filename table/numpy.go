package table

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
)

// A decoder converts the start of raw to fill dst.
type decoder struct {
	size   int
	decode func(dst []float64, raw []byte, order binary.ByteOrder)
}

func decoderOf[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64]() decoder {
	return decoder{binary.Size(T(0)), func(dst []float64, raw []byte, order binary.ByteOrder) {
		if _, doubles := any(dst).([]T); doubles && order == binary.LittleEndian {
			for i := range dst {
				dst[i] = math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i:]))
			}
			return
		}
		values := make([]T, len(dst))
		_, _ = binary.Decode(raw, order, values) // raw is long enough
		for i, v := range values {
			dst[i] = float64(v)
		}
	}}
}

var decoders = map[string]decoder{
	"f8": decoderOf[float64](), "f4": decoderOf[float32](), "b1": decoderOf[uint8](),
	"i8": decoderOf[int64](), "i4": decoderOf[int32](), "i2": decoderOf[int16](), "i1": decoderOf[int8](),
	"u8": decoderOf[uint64](), "u4": decoderOf[uint32](), "u2": decoderOf[uint16](), "u1": decoderOf[uint8](),
}

// numPyHeader guards the library, which panics on some malformed headers and trusts their length.
func (s *source) numPyHeader() (header npy.Header, err error) {
	damaged := check.Data("the npy header is damaged")
	if start, _ := s.in.Peek(12); len(start) < 12 || start[6] > 1 && binary.LittleEndian.Uint32(start[8:]) > 1<<20 {
		return header, damaged
	}
	defer func() {
		if recover() != nil {
			err = damaged
		}
	}()
	reader, err := npy.NewReader(s.in)
	if err != nil {
		return header, check.Data("the npy header cannot be read: %v", err)
	}
	return reader.Header, nil
}

// numPyRun is how many values are read at once.
const numPyRun = 1 << 15

func (s *source) readNumPy() (*Table, error) {
	header, err := s.numPyHeader()
	if err != nil {
		return nil, err
	}
	kind, shape := strings.Trim(header.Descr.Type, `'"`), header.Descr.Shape
	d, ok := decoders[strings.TrimLeft(kind, "<>|=")]
	if !ok {
		return nil, check.Data("the array has type %s: save it as floats, integers or booleans", header.Descr.Type)
	}
	if len(shape) == 1 {
		shape = append(shape, 1)
	}
	if len(shape) != 2 || slices.Min(shape) < 1 || shape[1] > maxColumns || float64(shape[0])*float64(shape[1]) > 1e15 {
		return nil, check.Data("the array has shape %v, but a table needs rows, and from 1 to %d columns", header.Descr.Shape, maxColumns)
	}
	if err := s.Admit(float64(shape[0]) * float64(shape[1])); err != nil && !header.Descr.Fortran {
		return nil, err
	}
	var order binary.ByteOrder = binary.LittleEndian
	if kind[0] == '>' {
		order = binary.BigEndian
	}

	raw, total, read := make([]byte, d.size*numPyRun), shape[0]*shape[1], 0
	decode := func(dst []float64) error {
		_, err := io.ReadFull(s.in, raw[:len(dst)*d.size])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return check.Data("the file is truncated: its header promises %d×%d values", total/shape[1], shape[1])
		}
		d.decode(dst, raw, order)
		read += len(dst)
		s.team.Advance("reading", float64(read)/float64(total))
		return err
	}
	for batch := max(1, batchCells/shape[1]); s.emit != nil && !header.Descr.Fortran && shape[0] > batch; shape[0] -= batch {
		t, err := s.numPyRows(batch, shape[1], false, decode)
		if err == nil {
			err = s.handOn(t)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.numPyRows(shape[0], shape[1], header.Descr.Fortran, decode)
}

func (s *source) numPyRows(rows, cols int, byColumn bool, decode func(dst []float64) error) (t *Table, err error) {
	// The header is trusted only as far as the file's size bears it out.
	total := rows * cols
	values := dense.Alloc[float64](min(total, int(s.size)))[:0]
	for len(values) < total && s.team.Err() == nil {
		count := min(total-len(values), numPyRun)
		values = extend(values, count, total)
		if err := decode(values[len(values)-count:]); err != nil {
			return nil, err
		}
	}
	if err := s.team.Err(); err != nil {
		return nil, err
	}
	t = &Table{values: dense.Shape(values, rows, cols), origins: []origin{{file: s.name, from: s.rowsBefore}}}
	if byColumn {
		t.values = dense.Shape(values, cols, rows).Transposed()
	}
	t.columns, err = namedColumns(nil, cols)
	s.applyCategories(t)
	return t, err
}

// extend lengthens values by count. When it must move them it makes room for twice as many, or for most if that is fewer.
func extend(values []float64, count, most int) []float64 {
	if need := len(values) + count; need > cap(values) {
		values = append(dense.Alloc[float64](max(need, min(2*need, most)))[:0], values...)
	}
	return values[:len(values)+count]
}
