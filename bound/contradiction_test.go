package bound_test

import (
	"testing"

	"github.com/mercer-go/mercer/bound"
)

func TestContradictoryTermsAreRefused(t *testing.T) {
	half := new(0.5)
	rare := new(0.1)
	// Kearns and Saul's least constant for a coin with p = 0.1 is √(0.8/(2·log 9)), or 0.4267.
	for i, c := range []struct {
		terms    bound.Terms
		possible bool
	}{
		{bound.Terms{Binary: true, Mean: half, Variance: new(0.01)}, false},
		{bound.Terms{Binary: true, Mean: rare, Variance: new(0.09)}, true},
		{bound.Terms{Binary: true, Variance: new(0.01)}, true},
		{bound.Terms{Binary: true, Mean: rare, SubGaussian: new(0.426)}, false},
		{bound.Terms{Binary: true, Mean: rare, SubGaussian: new(0.427)}, true},
		{bound.Terms{Binary: true, Mean: half, SubGaussian: half}, true},
		{bound.Terms{Binary: true, Mean: half, SubExponential: &[2]float64{0.4, 9}}, false},
		{bound.Terms{ChiSquare: true, Range: &bound.Range{Upper: 9}}, false},
		{bound.Terms{ChiSquare: true, Binary: true}, false},
		{bound.Terms{ChiSquare: true, Mean: half}, false},
		{bound.Terms{ChiSquare: true, Variance: new(1.9)}, false},
		{bound.Terms{ChiSquare: true, SubGaussian: new(1e9)}, false},
		{bound.Terms{ChiSquare: true, SubExponential: &[2]float64{9, 1}}, false},
		{bound.Terms{ChiSquare: true, Mean: new(1.0), Variance: new(2.0), SubExponential: &[2]float64{2, 4}}, true},
	} {
		if _, err := c.terms.Inequalities(); (err == nil) != c.possible {
			t.Errorf("case %d: %v", i, err)
		}
	}
}
