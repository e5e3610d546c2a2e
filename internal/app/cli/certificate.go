package cli

import (
	"math"

	"github.com/mercer-go/mercer"
)

func (p *page) certificate(s *mercer.Summary) {
	if s.Uncertified != "" {
		p.field("Certificate", "none, because of %s", s.Uncertified)
	}
	c := s.Certificate
	if c == nil {
		return
	}
	p.field("Certificate", "mean squared error at most %s (RMSE %s), with probability %s",
		short(c.Bound), short(math.Sqrt(c.Bound)), percent(c.Confidence))
	if !math.IsNaN(float64(c.TheoremBound)) {
		p.field("", "the theorem gives %s, from a critical radius of %s", short(c.TheoremBound), short(c.CriticalRadius))
	}
	heading := "Assumes"
	for _, assumption := range c.Assumptions {
		p.row(heading, assumption)
		heading = ""
	}
}
