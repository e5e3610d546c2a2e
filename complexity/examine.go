package complexity

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

// A Fit is what [Settings.CertifyFit] tests the assumptions on.
type Fit struct {
	Rows  batch.Source // the training rows, with two targets: y and the fitted value
	Names []string     // of the features; they are numbered without
	Noise Noise        // what the data say of σ, if anything
	// Whitened, if set, is the rows of a linear class as a model of package linear whitens them. The certificate then
	// allows for rows of high leverage, whose noise the residuals do not show.
	Whitened batch.Source
}

// A Fault is a way in which the assumptions of a certificate can fail.
type Fault string

// The faults.
const (
	LackOfFit     Fault = "lack of fit"
	DependentRows Fault = "dependent rows"
	HeavyTails    Fault = "heavy tails"
	SmallSigma    Fault = "noise above sigma"
	UnseenNoise   Fault = "unseen noise"
)

// A Finding is a fault, and the evidence for it in words.
type Finding struct {
	Fault    Fault
	Evidence string
}

// A Contradiction is the error of data that contradict the assumptions of a certificate.
type Contradiction struct{ Findings []Finding }

func (c *Contradiction) Error() string {
	var parts []string
	for _, f := range c.Findings {
		parts = append(parts, string(f.Fault)+": "+f.Evidence)
	}
	return strings.Join(parts, "; ")
}

// CertifyFit tests the assumptions on a fit's residuals, and returns a [*Contradiction] if they fail. Otherwise it is
// [Settings.Certify], with the settings' Sigma or else the fit's Noise. If that noise is uneven, the certificate is for
// its largest size. Data that meet the assumptions are refused about once in a hundred.
func (s Settings) CertifyFit(ctx context.Context, class Class, fit Fit) (*Certificate, error) {
	if s.Noise.Sigma == 0 {
		s.Noise = fit.Noise
	}
	if err := s.validate(); err != nil {
		return nil, err
	}
	if s.Noise.Sigma > 0 {
		fit.Whitened = nil
	}
	e, err := examine(parallel.New(ctx, s.Budget), class, fit)
	if err != nil {
		return nil, err
	}
	if findings := e.findings(s.Noise.Sigma); findings != nil {
		return nil, &Contradiction{findings}
	}
	if s.Noise.Sigma == 0 {
		s.Noise = e.largestNoise()
	}
	if sparse, ok := class.(Sparse); ok && e.heavy.rows > 0 { // whose noise could make any term seem to matter
		sparse.Weakest = nil
		class = sparse
	}
	c, err := s.Certify(ctx, class)
	if err != nil {
		return nil, err
	}
	e.allowForHeavyRows(c, class)
	return c, nil
}

// An examination is a fit with the summary of its residuals.
type examination struct {
	Fit
	*residualPass
	*residuals
	total stretch
	// A linear fit's residuals are independent of its values, and its Noise is exact.
	linear bool
	bias   float64 // the length that a penalty may add to the residual, in the units of the summary

	lone, heavy, notable sway // of the rows above the decisive, the heavy and the notable leverage
}

func examine(team parallel.Team, class Class, fit Fit) (*examination, error) {
	if err := pass.CheckShape(fit.Rows, 2); err != nil {
		return nil, err
	}
	if err := pass.CheckFinite(team, fit.Rows); err != nil {
		return nil, err
	}
	if _, features, _ := fit.Rows.Dims(); fit.Names != nil && len(fit.Names) != features {
		return nil, check.Data("there are %d features but %d names", features, len(fit.Names))
	}
	e := &examination{Fit: fit}
	firstFeature := 0
	switch class := class.(type) {
	case Subspace, Sparse:
		e.linear, firstFeature = true, fittedValue
	case Penalized:
		e.bias = class.bias()
	}
	var err error
	if e.residualPass, err = newResidualPass(team, fit.Rows, firstFeature); err != nil {
		return nil, err
	}
	if e.residuals, err = pass.Run(team, fit.Rows, e.residualPass); err != nil {
		return nil, err
	}
	e.total = e.stretches(0, 1)[0]
	e.bias /= e.Scale
	if fit.Whitened != nil && !e.exact() {
		err = e.weigh(team, fit.Whitened)
	}
	return e, err
}

// findings returns what the source says against the assumptions, and the first thing that the residuals do. Any later
// one could be its effect.
func (e *examination) findings(sigma float64) (found []Finding) {
	tests := []struct {
		fault    Fault
		evidence func() string
	}{
		{LackOfFit, e.misfit},
		{SmallSigma, func() string { return e.excessOver(sigma) }},
		{HeavyTails, e.outliers},
		{DependentRows, e.serial},
		{UnseenNoise, e.unseen},
	}
	for _, test := range tests {
		if evidence := test.evidence(); evidence != "" && !e.exact() {
			found = append(found, Finding{test.fault, evidence})
			break
		}
	}
	switch e.Rows.Dependence() {
	case batch.Grouped:
		found = append(found, Finding{DependentRows, "they come in groups, or are copies of each other"})
	case batch.InTime:
		found = append(found, Finding{DependentRows, "they follow each other in time"})
	}
	return found
}

// exact reports whether the residuals are only rounding, whose patterns mean nothing.
func (e *examination) exact() bool {
	const rounding = 1e-13 // of the largest target
	return e.total.squares <= e.total.count*rounding*rounding
}

// name returns that of an axis, for a sentence.
func (e *examination) name(axis int) string {
	switch feature := e.Axes[axis].Feature; {
	case feature == fittedValue:
		return "the fitted value"
	case e.Names == nil:
		return fmt.Sprint("feature ", feature+1)
	default:
		return strconv.Quote(e.Names[feature])
	}
}
