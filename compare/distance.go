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
	if err := check.Values("a", a); err != nil {
		return nil, nil, err
	}
	if err := check.Values("b", b); err != nil {
		return nil, nil, err
	}
	x = slices.Clone(a)
	y = slices.Clone(b)
	slices.Sort(x)
	slices.Sort(y)
	return x, y, nil
}

func sortedDistances(a, b []float64) (d Distances) {
	i, j := 0, 0
	at := min(a[0], b[0])
	for {
		for elementOrInf(a, i) == at {
			i++
		}
		for elementOrInf(b, j) == at {
			j++
		}
		next := min(elementOrInf(a, i), elementOrInf(b, j))
		if math.IsInf(next, 1) {
			return d
		}
		d.add(float64(i)/float64(len(a))-float64(j)/float64(len(b)), next-at)
		at = next
	}
}

func elementOrInf(sorted []float64, i int) float64 {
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
	if err != nil {
		return d, err
	}
	if err := check.Values("points", points); err != nil {
		return d, err
	}
	if len(points) != len(p) {
		return d, check.Data("there are %d points but %d weights", len(points), len(p))
	}
	order := dense.Indexes(len(points))
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(points[i], points[j]) })
	gap := 0.0
	for at, i := range order[:len(order)-1] {
		gap += p[i] - q[i]
		if next := points[order[at+1]]; next > points[i] {
			d.add(gap, next-points[i])
		}
	}
	return d, nil
}

func normalised(p, q []float64) (x, y []float64, err error) {
	if len(p) == 0 || len(p) != len(q) {
		const problem = "the distributions have %d and %d weights, but need equally many, and some"
		return nil, nil, check.Data(problem, len(p), len(q))
	}
	if x, err = probabilities(p); err != nil {
		return nil, nil, err
	}
	y, err = probabilities(q)
	return x, y, err
}

func probabilities(weights []float64) ([]float64, error) {
	if err := check.Weights(weights, len(weights)); err != nil {
		return nil, err
	}
	return floats.ScaleTo(make([]float64, len(weights)), 1/floats.Sum(weights), weights), nil
}
