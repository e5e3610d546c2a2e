package bound

import (
	"fmt"

	"github.com/mercer-go/mercer/internal/compute/check"
)

// A Range holds every value that could occur. It must be known beforehand, and not read off the sample.
type Range struct{ Lower, Upper float64 }

func (r Range) width() float64 { return r.Upper - r.Lower }

func (r Range) validate() error {
	if !(r.width() > 0 && check.IsFinite(r.width())) {
		return check.Refuse("range", "two finite numbers, the lower first", fmt.Sprint(r.Lower, ",", r.Upper))
	}
	return nil
}

// Terms is what is known beforehand of independent terms. Each field is optional.
type Terms struct {
	Range          *Range
	Mean           *float64 // without a range, it says too that no term is negative
	Variance       *float64 // an upper bound
	SubGaussian    *float64
	SubExponential *[2]float64 // ν and α
	Binary         bool        // every term is at one end of the Range, which is from 0 to 1 by default
	ChiSquare      bool        // every term is the square of a standard normal
}

// Inequalities returns all that hold for the mean of such terms, in their own units. That of binary terms comes last.
// It refuses fields that contradict each other.
func (t Terms) Inequalities() (all []Inequality, err error) {
	if t.Binary && t.Range == nil {
		t.Range = &Range{Upper: 1}
	}
	switch {
	case t.Range != nil:
		if all, err = t.withinRange(*t.Range); err != nil {
			return nil, err
		}
	case t.Mean != nil:
		all = append(all, Markov(*t.Mean))
	}
	if t.Range == nil && t.Variance != nil {
		all = append(all, Chebyshev(*t.Variance))
	}
	if t.SubGaussian != nil {
		all = append(all, SubGaussian(*t.SubGaussian))
	}
	if p := t.SubExponential; p != nil {
		all = append(all, SubExponential(p[0], p[1]))
	}
	if t.Binary {
		all = append(all, t.binomial(*t.Range))
	}
	if t.ChiSquare {
		all = append(all, ChiSquare())
	}
	for _, q := range all {
		if q.err != nil {
			return all, q.err
		}
	}
	return all, t.contradiction()
}

// withinRange returns the inequalities that follow from a range, which bounds the variance too.
func (t Terms) withinRange(r Range) ([]Inequality, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	width := r.width()
	all := []Inequality{Hoeffding(width)}
	reach := width
	variance := width * width / 4 // Popoviciu's inequality
	if t.Mean != nil {
		below, above := *t.Mean-r.Lower, r.Upper-*t.Mean
		if !(below > 0 && above > 0) {
			return nil, check.Refuse("mean", "inside the range", *t.Mean)
		}
		reach = max(below, above)
		variance = below * above // that of Bhatia and Davis
		p := below / width
		for _, q := range []Inequality{Chernoff(p), RelativeChernoff(p), Markov(p)} {
			q.Assumes = fmt.Sprintf("independent terms from %.12g to %.12g, with mean %.12g", r.Lower, r.Upper, *t.Mean)
			all = append(all, q.scaled(width))
		}
	}
	if t.Variance != nil {
		variance = min(variance, *t.Variance)
	}
	all = append(all, Bernstein(variance, reach), Chebyshev(variance))
	return all, nil
}

// binomial returns the exact tails of terms that lie at the ends of the range.
func (t Terms) binomial(r Range) Inequality {
	q := WorstBinomial()
	q.Assumes = fmt.Sprintf("independent terms that are each %.12g or %.12g, with the same chances", r.Lower, r.Upper)
	if t.Mean != nil {
		assumes := fmt.Sprintf("%s and mean %.12g", q.Assumes, *t.Mean)
		q = Binomial((*t.Mean - r.Lower) / r.width())
		q.Assumes = assumes
	}
	return q.scaled(r.width())
}

// scaled returns the inequality for terms that many times as large.
func (q Inequality) scaled(by float64) Inequality {
	q.above = q.above.scaled(by)
	q.below = q.below.scaled(by)
	q.both = q.both.scaled(by)
	if q.envelope != nil {
		q.envelope = new(q.envelope.scaled(by))
	}
	return q
}

func (f logBound) scaled(by float64) logBound {
	if f == nil {
		return nil
	}
	return func(n, t float64) float64 { return f(n, t/by) }
}
