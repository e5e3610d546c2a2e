package pass

import (
	"slices"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
)

func init() { RegisterType[*Sum]() }

// A Sum is a summary that adds up.
type Sum struct{ Matrices []dense.Mat }

// NewSum returns the sum that the matrices hold.
func NewSum(matrices ...dense.Mat) *Sum { return &Sum{matrices} }

// Merge adds the matrices of another sum, which must have the same shapes.
func (s *Sum) Merge(next batch.Summary) error {
	more := next.(*Sum).Matrices
	sameShape := func(a, b dense.Mat) bool { return a.Rows == b.Rows && a.Cols == b.Cols }
	if err := Alike(slices.EqualFunc(s.Matrices, more, sameShape)); err != nil {
		return err
	}
	for i, m := range more {
		dense.Accumulate(s.Matrices[i], m)
	}
	return nil
}

// Alike returns an error unless two summaries have the same shape, as those of one pass do.
func Alike(same bool) error {
	if same {
		return nil
	}
	return check.Data("the summaries are not those of one pass")
}
