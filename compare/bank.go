package compare

import (
	"errors"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/run"
)

// bankRows is how many rows a bank maps at a time. Their features stay in the L1 cache.
const bankRows = simd.Block / 2

// A bank is some random Fourier features of one kernel.
type bank struct {
	block    rowwise.Block
	features dense.Mat // of a few rows
}

func newBank(f kernel.Fourier, width int) (bank, error) {
	features, err := f.Features(width)
	if err != nil {
		return bank{}, err
	}
	block := rowwise.Of(features).Block(bankRows)
	return bank{block: block, features: dense.New[float64](bankRows, 2*f.Frequencies)}, nil
}

// bankBytes returns the memory that a bank takes.
func bankBytes(frequencies, width int) float64 {
	const (
		frequencyCopies = 2 // as drawn, and packed
		rowCopies       = 4 // of each row's number for a frequency: the product, its copy, its cosine and its sine
	)
	f, w := float64(frequencies), float64(width)
	return 8 * (frequencyCopies*f*w + bankRows*(w+rowCopies*f))
}

// hasFeatures reports whether random Fourier features of k are known.
func hasFeatures(k kernel.Kernel, width int) bool {
	_, err := kernel.Fourier{Kernel: k, Frequencies: 1}.Features(width)
	_, unknown := errors.AsType[*run.SettingError](err)
	return !unknown
}

// each visits the features of every row of x.
func (b bank) each(x dense.Mat, visit func(row int, features []float64)) {
	for from := 0; from < x.Rows; from += bankRows {
		to := min(from+bankRows, x.Rows)
		b.block(b.features.RowRange(0, to-from), x.RowRange(from, to))
		for row := from; row < to; row++ {
			visit(row, b.features.Row(row-from))
		}
	}
}
