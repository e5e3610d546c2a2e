package bound

import (
	"cmp"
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
}

// Inequalities returns all that hold for the mean of such terms, in their own units.
func (t Terms) Inequalities() (all []Inequality, err error) {
	variance := t.Variance
	if r := t.Range; r != nil {
		if err := r.validate(); err != nil {
			return nil, err
		}
		reach, widest := r.width(), r.width()*r.width()/4
		if all = append(all, Hoeffding(r.width())); t.Mean != nil {
			below, above := *t.Mean-r.Lower, r.Upper-*t.Mean
			if !(below > 0 && above > 0) {
				return nil, check.Refuse("mean", "inside the range", *t.Mean)
			}
			reach, widest = max(below, above), below*above
			for _, q := range []Inequality{Chernoff(below / r.width()), RelativeChernoff(below / r.width()), Markov(below / r.width())} {
				q.Assumes = fmt.Sprintf("independent terms from %.12g to %.12g, with mean %.12g", r.Lower, r.Upper, *t.Mean)
				all = append(all, q.scaled(r.width()))
			}
		}
		variance = new(min(*cmp.Or(variance, &widest), widest))
		all = append(all, Bernstein(*variance, reach))
	} else if t.Mean != nil {
		all = append(all, Markov(*t.Mean))
	}
	if variance != nil {
		all = append(all, Chebyshev(*variance))
	}
	if t.SubGaussian != nil {
		all = append(all, SubGaussian(*t.SubGaussian))
	}
	if p := t.SubExponential; p != nil {
		all = append(all, SubExponential(p[0], p[1]))
	}
	for _, q := range all {
		err = cmp.Or(err, q.err)
	}
	return all, err
}

// scaled returns the inequality for terms that many times as large.
func (q Inequality) scaled(by float64) Inequality {
	for _, side := range []*func(n, t float64) float64{&q.above, &q.below, &q.both} {
		if f := *side; f != nil {
			*side = func(n, t float64) float64 { return f(n, t/by) }
		}
	}
	return q
}
