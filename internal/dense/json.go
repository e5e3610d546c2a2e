package dense

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
)

// encoded holds the elements bit for bit, as little-endian float64.
type encoded struct {
	Rows int    `json:"rows"`
	Cols int    `json:"cols"`
	Data []byte `json:"data"`
}

// MarshalJSON writes the matrix exactly.
func (m Matrix[T]) MarshalJSON() ([]byte, error) {
	data := make([]byte, 0, 8*m.Rows*m.Cols)
	for i := range m.Rows {
		for _, v := range m.Row(i) {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(float64(v)))
		}
	}
	return json.Marshal(encoded{m.Rows, m.Cols, data})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (m *Matrix[T]) UnmarshalJSON(text []byte) error {
	var e encoded
	if err := json.Unmarshal(text, &e); err != nil {
		return err
	}
	if min(e.Rows, e.Cols) < 0 || 8*float64(e.Rows)*float64(e.Cols) != float64(len(e.Data)) {
		return errors.New("a matrix does not have the size that it states")
	}
	*m = New[T](e.Rows, e.Cols)
	for i := range m.Data {
		m.Data[i] = T(math.Float64frombits(binary.LittleEndian.Uint64(e.Data[8*i:])))
	}
	return nil
}
