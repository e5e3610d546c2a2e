package conformal

import (
	"cmp"
	"math"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// A Calibration is the scores of a model, which serve any confidence. Its JSON holds it exactly, and no group's key.
type Calibration struct {
	// These have an entry for each row, in the order of At.
	At     dense.Floats `json:"at"`
	Values dense.Floats `json:"values"`
	Fold   []byte       `json:"fold"`

	Folds int `json:"folds"`
	// DesignEffects says how many rows are worth one independent one: for a regression in all, and else in each class.
	DesignEffects []float64 `json:"design_effects"`
	// Marginal says that the scores have neither a side nor a class, so that their level is only that over all rows.
	Marginal bool `json:"marginal,omitempty"`
}

// New returns the calibration of some scores, from so many folds. Classes is zero for a regression, and grouped says
// whether the scores' units count.
func New(scores []Score, folds, classes int, grouped bool) *Calibration {
	scores = slices.Clone(scores)
	slices.SortStableFunc(scores, func(a, b Score) int { return cmp.Compare(a.At, b.At) })
	c := &Calibration{Folds: folds, DesignEffects: slices.Repeat([]float64{1}, max(classes, 1))}
	for _, s := range scores {
		c.At = append(c.At, s.At)
		c.Values = append(c.Values, s.Value)
		c.Fold = append(c.Fold, byte(s.Fold))
	}
	if !grouped {
		return c
	}
	if classes == 0 {
		c.DesignEffects[0] = designEffect(scores, 0)
	}
	for class := range classes {
		from, to := c.rowsOf(class)
		mean := 0.0
		for _, s := range scores[from:to] {
			mean += s.Value / float64(to-from)
		}
		c.DesignEffects[class] = designEffect(scores[from:to], mean)
	}
	return c
}

// Rows returns how many rows were scored.
func (c *Calibration) Rows() int { return len(c.Values) }

// Valid reports whether a calibration that was read holds together, and is for so many folds and classes.
func (c *Calibration) Valid(folds, classes int) bool {
	if c == nil || c.Folds != folds || folds < 1 || folds > mostFolds || len(c.DesignEffects) != max(classes, 1) {
		return false
	}
	if len(c.At) != c.Rows() || len(c.Fold) != c.Rows() || !slices.IsSorted(c.At) {
		return false
	}
	isStray := func(fold byte) bool { return int(fold) >= folds }
	isAbsurd := func(effect float64) bool { return effect < 1 || effect > 2*float64(c.Rows()+1) }
	return !slices.ContainsFunc(c.Fold, isStray) && !slices.ContainsFunc(c.DesignEffects, isAbsurd)
}

// scores returns those of rows [from, to).
func (c *Calibration) scores(from, to int) []Score {
	scores := make([]Score, to-from)
	for i := range scores {
		scores[i] = Score{Value: c.Values[from+i], Fold: int(c.Fold[from+i])}
	}
	return scores
}

// rowsOf returns where the rows of a class begin and end.
func (c *Calibration) rowsOf(class int) (from, to int) {
	from, _ = slices.BinarySearch(c.At, float64(class))
	to, _ = slices.BinarySearch(c.At, math.Nextafter(float64(class), math.Inf(1)))
	return from, to
}
