package glm

import (
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

func init() { pass.RegisterType[*Squares]() }

// Squares is the loss of least squares, ½(η − y)².
type Squares struct{}

// Predictors returns 1.
func (*Squares) Predictors() int { return 1 }

// ShiftInvariant returns false.
func (*Squares) ShiftInvariant() bool { return false }

// Block returns the scratch memory for that many rows.
func (*Squares) Block(height int) Block { return &squaresBlock{room: make([]float64, height)} }

type squaresBlock struct {
	room       []float64 // for the predictors, which Value turns into their excess over the targets
	y, weights []float64
}

func (b *squaresBlock) Load(y, weights []float64) dense.Mat {
	b.y, b.weights = y, weights
	return dense.Shape(b.room, 1, len(y))
}

func (b *squaresBlock) Value() (loss float64) {
	for i, y := range b.y {
		b.room[i] -= y
		loss += b.weights[i] * b.room[i] * b.room[i] / 2
	}
	return loss
}

func (b *squaresBlock) Slopes(dst []float64, _ int) {
	copy(dst, b.room)
	dense.Multiply(dst, b.weights)
}

func (b *squaresBlock) Curvatures(dst []float64, _, _ int) { copy(dst, b.weights) }

// Margins are never above zero, since any step that is repeated for ever raises the loss.
func (b *squaresBlock) Margins() (worst, best float64) {
	for i, weight := range b.weights {
		if weight > 0 {
			worst = min(worst, b.room[i], -b.room[i])
		}
	}
	return worst, 0
}
