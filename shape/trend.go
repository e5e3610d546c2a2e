package shape

import (
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/rowwise"
)

// A Trend carries a model on in time. A fit of a shape follows the noise of its last few rows, and its own extension is
// then flat or far too steep.
//
// Where the Feature is past End, the prediction is that at Anchor, plus Slope times the distance from there. The model
// need not keep its shape in those rows.
type Trend struct {
	Feature int     `json:"feature"`
	End     float64 `json:"end"`
	Anchor  float64 `json:"anchor"`
	Slope   float64 `json:"slope"`
}

// WithTrend returns the same model, but for the rows past the trend's end.
func (m *Model) WithTrend(t Trend) (*Model, error) {
	if !t.suits(m.points.Cols) {
		return nil, check.Refuse("trend", "finite, and along one of the features", t)
	}
	other := *m
	other.saved.Trend = &t
	return other.with(m.points, m.values, m.slopes), nil
}

func (t Trend) suits(features int) bool {
	return t.Feature >= 0 && t.Feature < features && check.IsFinite(t.End+t.Anchor+t.Slope)
}

// carry returns the map that goes on from a model's own.
func (t Trend) carry(own *rowwise.Map, points int) *rowwise.Map {
	const height = 48 // rows, which keep the heights of 10,000 planes to a few megabytes
	carried := rowwise.New(own.Features, 1, height, 2*float64(points*own.Features), func(rows int) rowwise.Block {
		block := own.Block(rows)
		scratch := dense.New[float64](rows, own.Features)
		return func(out, x dense.Mat) {
			anchored := scratch.RowRange(0, x.Rows)
			dense.Copy(anchored, x)
			for i := range x.Rows {
				if x.At(i, t.Feature) > t.End {
					anchored.Set(i, t.Feature, t.Anchor)
				}
			}
			block(out, anchored)
			for i := range x.Rows {
				out.Row(i)[0] += t.Slope * (x.At(i, t.Feature) - anchored.At(i, t.Feature))
			}
		}
	})
	carried.Admit, carried.Prepare = own.Admit, own.Prepare
	carried.RowScratch += own.RowScratch
	return carried
}
