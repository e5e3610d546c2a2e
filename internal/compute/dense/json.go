package dense

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"

	"github.com/mercer-go/mercer/internal/compute/simd"
)

// Floats is numbers that JSON holds bit for bit, even those that are not finite, as little-endian float64 in base64.
type Floats []float64

// MarshalJSON writes the numbers exactly.
func (f Floats) MarshalJSON() ([]byte, error) {
	return json.Marshal(bitsOf(Shape(f, 1, len(f))))
}

// UnmarshalJSON reads what MarshalJSON wrote. No numbers read as nil.
func (f *Floats) UnmarshalJSON(text []byte) error {
	var bits []byte
	if err := json.Unmarshal(text, &bits); err != nil {
		return err
	}
	*f = nil
	if len(bits) > 0 {
		*f = fromBits[float64](bits, 1, len(bits)/8).Data
	}
	return nil
}

func bitsOf[T simd.Float](m Matrix[T]) []byte {
	bits := make([]byte, 0, 8*m.Rows*m.Cols)
	for i := range m.Rows {
		for _, v := range m.Row(i) {
			bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(float64(v)))
		}
	}
	return bits
}

func fromBits[T simd.Float](bits []byte, rows, cols int) Matrix[T] {
	m := New[T](rows, cols)
	for i := range m.Data {
		m.Data[i] = T(math.Float64frombits(binary.LittleEndian.Uint64(bits[8*i:])))
	}
	return m
}

type encoded struct {
	Rows int    `json:"rows"`
	Cols int    `json:"cols"`
	Bits []byte `json:"data"`
}

// MarshalJSON writes the matrix exactly.
func (m Matrix[T]) MarshalJSON() ([]byte, error) {
	return json.Marshal(encoded{Rows: m.Rows, Cols: m.Cols, Bits: bitsOf(m)})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (m *Matrix[T]) UnmarshalJSON(text []byte) error {
	var e encoded
	if err := json.Unmarshal(text, &e); err != nil {
		return err
	}
	if min(e.Rows, e.Cols) < 0 || 8*float64(e.Rows)*float64(e.Cols) != float64(len(e.Bits)) {
		return errors.New("a matrix does not have the size that it states")
	}
	*m = fromBits[T](e.Bits, e.Rows, e.Cols)
	return nil
}
