package table

import "github.com/mercer-go/mercer/run"

// LimitError is the refusal of a table that is past its reader's Limit. [Reader.Batches] can still read such a file.
type LimitError struct {
	Memory *run.MemoryError
}

func (e *LimitError) Error() string { return e.Memory.Error() }

// Unwrap returns Memory.
func (e *LimitError) Unwrap() error { return e.Memory }

// cellBytes is the size of a float64, as which a table holds every cell.
const cellBytes = 8

// Admit returns a [LimitError] if a table of that many cells is past the limit.
func (r Reader) Admit(cells float64) error { return r.admitBytes(cellBytes * cells) }

func (r Reader) admitBytes(need float64) error {
	if r.Limit <= 0 || need <= float64(r.Limit) {
		return nil
	}
	return &LimitError{Memory: &run.MemoryError{Job: "holding the table", Need: need, Allowed: float64(r.Limit)}}
}
