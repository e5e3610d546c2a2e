package complexity

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

// These are the chances of a false alarm of the tests of the noise.
const (
	sigmaLevel  = 0.002
	unevenLevel = 0.02 // which only widens the bound, while a miss could make it false
)

// A part is some rows along an axis, with their squared residuals as a χ².
type part struct {
	axis             int
	squares, freedom float64
}

// noiseCuts returns into how many stretches to cut an axis, so that each can tell the size of its noise.
func (e *examination) noiseCuts() []int {
	const (
		fewestRows = 25 // tell a variance to within a factor of two
		mostCuts   = 16 // more would only loosen the bound for the noisiest
	)
	cuts := []int{2}
	for count := 4; count <= mostCuts && float64(count*fewestRows) <= e.total.count; count *= 2 {
		cuts = append(cuts, count)
	}
	return cuts
}

// parts returns the stretches of every axis. With them come its rows weighted by their squared distances from its
// centre, as a fit's error weights their noise.
func (e *examination) parts() (all []part) {
	for axis := range e.Axes {
		for _, count := range e.noiseCuts() {
			for _, s := range e.stretches(axis, count) {
				all = append(all, part{axis, s.squares, s.count})
			}
		}
		if far := e.Far.Row(axis); far[1] > 0 {
			all = append(all, part{axis, far[2] * far[0] / far[1], far[0] * far[0] / far[1]})
		}
	}
	return all
}

// noisyByChance returns the chance that even noise gives a part so large a share of the squared residuals.
func (e *examination) noisyByChance(p part) float64 {
	rest := e.total.count - p.freedom
	if !(rest >= 1 && p.squares > 0) {
		return 1
	}
	return mathext.RegIncBeta(rest/2, p.freedom/2, max(1-p.squares/e.total.squares, 0))
}

// showsNoise reports whether the residuals are like the noise. Those of a fit that has used up much of it are not: they
// are small wherever rows are sparse.
func (e *examination) showsNoise() bool {
	const leastShare = 0.6
	variance := e.Noise.Squares / e.Scale / e.Scale / float64(e.Noise.Freedom)
	return !e.exact() && e.Noise.Freedom > 0 && e.total.squares/e.total.count >= leastShare*variance
}

// uneven reports whether some part is noisier than chance allows.
func (e *examination) uneven() bool {
	parts := e.parts()
	_, significant := leastLikely(len(parts), unevenLevel, func(i int) float64 { return e.noisyByChance(parts[i]) })
	return significant && e.showsNoise()
}

// largestNoise returns the noise with the largest upper bound: that of all the rows, or of some that are noisier.
func (e *examination) largestNoise() Noise {
	const sure = 0.01
	candidates := e.noisyParts()
	if noise, seemsLarger := e.decisiveNoise(); seemsLarger {
		candidates = append(candidates, noise)
	}
	if candidates == nil {
		return e.Noise
	}
	bound := func(n Noise) float64 { return n.Squares / distuv.ChiSquared{K: float64(n.Freedom)}.Quantile(sure) }
	return slices.MaxFunc(candidates, func(a, b Noise) int { return cmp.Compare(bound(a), bound(b)) })
}

// noisyParts returns the noise of each part that seems noisier than the rest, if the noise is uneven.
func (e *examination) noisyParts() (all []Noise) {
	const seems = 0.05
	if !e.uneven() {
		return nil
	}
	// The fit shrinks its residuals, so a part only says by how much to multiply the variance of all.
	unit := e.Noise.Squares / float64(e.Noise.Freedom) / (e.total.squares / e.total.count)
	for _, p := range e.parts() {
		if e.noisyByChance(p) <= seems {
			freedom := max(min(math.Floor(p.freedom), float64(e.Noise.Freedom)), 1)
			all = append(all, Noise{Squares: unit * p.squares / p.freedom * freedom, Freedom: int(freedom), Uneven: true})
		}
	}
	return all
}

// excessOver returns the evidence that the noise is larger than a given σ, in all the rows or in a part.
func (e *examination) excessOver(sigma float64) string {
	if sigma == 0 {
		return ""
	}
	chance := func(p part) float64 {
		length := max(math.Sqrt(p.squares)-e.bias, 0) * e.Scale / sigma
		return distuv.ChiSquared{K: p.freedom}.Survival(length * length)
	}
	size := func(p part) float64 { return e.Scale * math.Sqrt(p.squares/p.freedom) }
	all := part{squares: e.total.squares, freedom: e.total.count}
	if e.linear && e.Noise.Freedom > 0 {
		all = part{squares: e.Noise.Squares / e.Scale / e.Scale, freedom: float64(e.Noise.Freedom)}
	}
	if chance(all) < sigmaLevel {
		return fmt.Sprintf("the residuals have a size of %.4g, not %.4g", size(all), sigma)
	}
	parts := e.parts()
	at, significant := leastLikely(len(parts), sigmaLevel, func(i int) float64 { return chance(parts[i]) })
	if !significant {
		return ""
	}
	const uneven = "the noise is uneven, and along %s the residuals reach a size of %.4g, not %.4g"
	return fmt.Sprintf(uneven, e.name(parts[at].axis), size(parts[at]), sigma)
}

// outliers returns the evidence that the noise has heavier tails than normal noise, even or not.
func (e *examination) outliers() string {
	const (
		normal         = 3
		variance       = 24 // of a normal sample's kurtosis, times its size
		standardErrors = 5  // its law is so skewed that it passes this about once in 500
		harmless       = 1  // excess, which changes the law of a sum of many rows by little
	)
	kurtosis := e.total.kurtosis()
	if e.uneven() {
		for axis := range e.Axes {
			kurtosis = min(kurtosis, e.kurtosisAlong(axis))
		}
	}
	if !e.showsNoise() || kurtosis <= normal+max(harmless, standardErrors*math.Sqrt(variance/e.total.count)) {
		return ""
	}
	return fmt.Sprintf("the residuals have a kurtosis of %.3g, and normal noise has 3", kurtosis)
}

// kurtosisAlong returns that of the residuals, once those of each stretch of an axis are scaled to one size.
func (e *examination) kurtosisAlong(axis int) (kurtosis float64) {
	cuts := e.noiseCuts()
	for _, s := range e.stretches(axis, cuts[len(cuts)-1]) {
		if s.squares > 0 {
			kurtosis += s.kurtosis() * s.count / e.total.count
		}
	}
	return kurtosis
}
