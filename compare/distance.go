package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
)

// Distances holds two distances between distributions on the line.
type Distances struct {
	Wasserstein       float64 `json:"wasserstein"` // the area between the distribution functions
	KolmogorovSmirnov float64 `json:"ks"`          // and their largest gap
}

// SampleDistances returns the distances between two samples, exactly.
func SampleDistances(a, b []float64) (Distances, error) {
	a, b, err := sortedSamples(a, b)
	if err != nil {
		return Distances{}, err
	}
	return sortedDistances(a, b), nil
}

func sortedSamples(a, b []float64) (x, y []float64, err error) {
	if len(a) == 0 || len(b) == 0 {
		return nil, nil, check.Data("a sample is empty")
	}
	x, y = slices.Clone(a), slices.Clone(b)
	slices.Sort(x)
	slices.Sort(y)
	return x, y, cmp.Or(check.Values("a", a), check.Values("b", b))
}

func sortedDistances(a, b []float64) (d Distances) {
	for i, j, at := 0, 0, min(a[0], b[0]); ; {
		for elementOr(a, i) == at {
			i++
		}
		for elementOr(b, j) == at {
			j++
		}
		next := min(elementOr(a, i), elementOr(b, j))
		if math.IsInf(next, 1) {
			return d
		}
		d.add(float64(i)/float64(len(a))-float64(j)/float64(len(b)), next-at)
		at = next
	}
}

func elementOr(sorted []float64, i int) float64 {
	if i < len(sorted) {
		return sorted[i]
	}
	return math.Inf(1)
}

func (d *Distances) add(gap, width float64) {
	d.Wasserstein += math.Abs(gap) * width
	d.KolmogorovSmirnov = max(d.KolmogorovSmirnov, math.Abs(gap))
}

// DiscreteDistances returns the distances between two distributions on the same points, given by weights in
// proportion to their probabilities.
func DiscreteDistances(points, p, q []float64) (d Distances, err error) {
	p, q, err = normalised(p, q)
	if err := cmp.Or(err, check.Values("points", points)); err != nil {
		return d, err
	}
	if len(points) != len(p) {
		return d, check.Data("there are %d points but %d weights", len(points), len(p))
	}
	order, gap := dense.Indexes(len(points)), 0.0
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(points[i], points[j]) })
	for at, i := range order[:len(order)-1] {
		if gap += p[i] - q[i]; points[order[at+1]] > points[i] {
			d.add(gap, points[order[at+1]]-points[i])
		}
	}
	return d, nil
}

func normalised(p, q []float64) (x, y []float64, err error) {
	if len(p) == 0 || len(p) != len(q) {
		return nil, nil, check.Data("the distributions have %d and %d weights, but need equally many, and some", len(p), len(q))
	}
	x, y = make([]float64, len(p)), make([]float64, len(q))
	floats.ScaleTo(x, 1/floats.Sum(p), p)
	floats.ScaleTo(y, 1/floats.Sum(q), q)
	return x, y, cmp.Or(check.Weights(p, len(p)), check.Weights(q, len(q)))
}
