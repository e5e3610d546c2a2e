package compare

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/simd"
	"github.com/mercer-go/mercer/kernel"
)

// This file learns scores that tell B's rows from A's. A poor score only makes its bound low.

// A shiftedTerm is a term with its means over the training rows of A and of B.
type shiftedTerm struct {
	term
	means [2]float64
}

func (t *shiftedTerm) shift() float64 { return t.means[1] - t.means[0] }

// terms returns those of the columns, from the one that shifts most.
func (h holdout) terms(columns []coded) []shiftedTerm {
	shares := map[*coded][2][]float64{}
	var shifted []shiftedTerm
	for _, t := range termsOf(columns, func(c *coded) []float64 {
		own := h.train.sharesOf(c)
		shares[c] = own
		counts := floats.ScaleTo(make([]float64, c.sets()), float64(len(h.train.rows[0])), own[0])
		floats.AddScaled(counts, float64(len(h.train.rows[1])), own[1])
		return counts
	}) {
		own := shares[&columns[t.column]]
		shifted = append(shifted, shiftedTerm{t, [2]float64{floats.Dot(own[0], t.values), floats.Dot(own[1], t.values)}})
	}
	slices.SortStableFunc(shifted, func(a, b shiftedTerm) int {
		return cmp.Compare(math.Abs(b.shift()), math.Abs(a.shift()))
	})
	return shifted
}

// boundTerms returns the best bound from four scores of whole rows.
func (h holdout) boundTerms(team parallel.Team, terms []shiftedTerm, chance float64) float64 {
	const (
		plainPart  = 0.4 // of the chance, for a shift that is spread over many columns
		otherParts = (1 - plainPart) / 3
		// noiseErrors is how many standard errors come off each shift, for a change that is in only some terms.
		noiseErrors = 1.25
	)
	plain := withoutSpreads(terms)
	noise := noiseErrors * math.Sqrt(1/h.train.sizes[0]+1/h.train.sizes[1])
	best := max(h.bound(additive(plain, 0), plainPart*chance), h.bound(additive(terms, noise), otherParts*chance))
	if n := h.normals(team, plain); n != nil {
		best = max(best, n.boundLinear(otherParts*chance), n.boundQuadratic(otherParts*chance))
	}
	return best
}

func withoutSpreads(terms []shiftedTerm) []shiftedTerm {
	return slices.DeleteFunc(slices.Clone(terms), func(t shiftedTerm) bool { return t.spread })
}

// additive weighs each term by its shift, less the noise. The terms are in order.
func additive(terms []shiftedTerm, noise float64) func(row int) float64 {
	var weights []float64
	for _, t := range terms {
		if size := math.Abs(t.shift()) - noise; size > 0 {
			weights = append(weights, math.Copysign(size, t.shift()))
		}
	}
	return func(row int) (score float64) {
		for k, weight := range weights {
			score += weight * terms[k].at(row)
		}
		return score
	}
}

// boundPair returns the better bound from a grid over two columns, and from normal laws for their terms.
func (h holdout) boundPair(
	team parallel.Team, columns []coded, terms []shiftedTerm, pair [2]int, chance float64,
) float64 {
	const rowsPerCell, mostSteps = 6, 24
	rows := min(len(h.train.rows[0]), len(h.train.rows[1]))
	steps := min(max(int(math.Sqrt(float64(rows/rowsPerCell))), 2), mostSteps)
	a, b := &columns[pair[0]], &columns[pair[1]]
	stepsA := h.coarsen(a, steps)
	stepsB := h.coarsen(b, steps)
	cellOf := func(row int) int { return stepsA[a.codes[row]]*b.sets() + stepsB[b.codes[row]] }
	best := h.boundCells(a.sets()*b.sets(), cellOf, chance/2)

	ofOthers := func(t shiftedTerm) bool { return !slices.Contains(pair[:], t.column) }
	own := slices.DeleteFunc(withoutSpreads(terms), ofOthers)
	if n := h.normals(team, own); n != nil {
		best = max(best, n.boundQuadratic(chance/2))
	}
	return best
}

// coarsen maps the sets of a number to at most so many of them, with about equally many rows. Levels stay apart.
func (h holdout) coarsen(c *coded, steps int) []int {
	coarse := dense.Indexes(c.sets())
	if !c.ordered || c.missing <= steps {
		return coarse
	}
	shares := h.train.sharesOf(c)
	below := 0.0
	for set := range c.missing {
		share := (shares[0][set] + shares[1][set]) / 2
		coarse[set] = min(int((below+share/2)*float64(steps)), steps-1)
		below += share
	}
	return coarse
}

// normals are laws for some terms in A and in B, as in discriminant analysis.
type normals struct {
	holdout
	team        parallel.Team
	terms       []term
	means       [2][]float64
	covariances [2]dense.Mat
}

const (
	// mostNormalTerms keeps the work on a row near that of its random features.
	mostNormalTerms = 192
	// normalRows is how many rows have their terms written out at a time.
	normalRows = 4 * simd.Block
	// leastRidge keeps terms that determine each other, as the levels of a category do, from a singular covariance.
	leastRidge = 0.002
)

// normals fits them to as many of the first terms as time and memory allow. It returns nil for fewer than two.
func (h holdout) normals(team parallel.Team, terms []shiftedTerm) *normals {
	const matrices = 8 // the covariances, their factors, and some rows
	width := min(len(terms), mostNormalTerms, int(math.Sqrt(float64(team.Bytes())/8/matrices)))
	if width < 2 {
		return nil
	}
	n := &normals{holdout: h, team: team}
	for _, t := range terms[:width] {
		n.terms = append(n.terms, t.term)
		n.means[0] = append(n.means[0], t.means[0])
		n.means[1] = append(n.means[1], t.means[1])
	}
	for side, rows := range h.train.rows {
		covariance := dense.New[float64](width, width)
		for chunk := range slices.Chunk(rows, normalRows) {
			x := n.centred(chunk, side)
			dense.Mul(team, simd.Add, covariance, x, x, dense.TransA)
		}
		dense.Scale(covariance.Data, 1/float64(len(rows)))
		// The ridge is about the error of the smallest eigenvalues.
		covariance.AddDiagonal(leastRidge + float64(width)/float64(len(rows))/2)
		n.covariances[side] = covariance
	}
	return n
}

// centred returns the terms of some rows, less their means in one sample.
func (n *normals) centred(rows []int, side int) dense.Mat {
	x := termMatrix(n.terms, rows)
	for i := range x.Rows {
		floats.Sub(x.Row(i), n.means[side])
	}
	return x
}

// boundLinear gives both samples one covariance, which sees a shift across the grain of correlated columns.
func (n *normals) boundLinear(chance float64) float64 {
	pooled := n.covariances[0].Clone()
	dense.Axpy(pooled.Data, 1, n.covariances[1].Data)
	return n.boundBy([2]dense.Mat{pooled, pooled.Clone()}, chance)
}

// boundQuadratic gives each sample its own, which sees changed correlations.
func (n *normals) boundQuadratic(chance float64) float64 {
	return n.boundBy([2]dense.Mat{n.covariances[0].Clone(), n.covariances[1].Clone()}, chance)
}

// boundBy scores a row by its squared Mahalanobis distance from A less that from B. It overwrites the covariances.
func (n *normals) boundBy(factors [2]dense.Mat, chance float64) float64 {
	if !dense.Cholesky(n.team, factors[0]) || !dense.Cholesky(n.team, factors[1]) {
		return 0
	}
	var scores [2][]float64
	for side, rows := range n.test.rows {
		for chunk := range slices.Chunk(rows, normalRows) {
			fromA := n.centred(chunk, 0)
			fromB := n.centred(chunk, 1)
			dense.SolveRows(n.team, factors[0], fromA)
			dense.SolveRows(n.team, factors[1], fromB)
			for i := range chunk {
				a := fromA.Row(i)
				b := fromB.Row(i)
				scores[side] = append(scores[side], snapped(dense.Dot(a, a)-dense.Dot(b, b)))
			}
		}
	}
	return n.test.boundScores(scores, chance)
}

// snapped drops the last digits of a score. They can depend on a row's place in a product, and so on its sample.
func snapped(score float64) float64 {
	const grid = 0x1p30
	return math.Round(score*grid) / grid
}

// witnessRows of each sample, in each half, take a few hundredths of a second.
const witnessRows = 2500

// boundWitness scores a row by a kernel's witness function, which can follow a change of any shape.
func (h holdout) boundWitness(team parallel.Team, p pool, k kernel.Kernel, chance float64) (float64, error) {
	const parts, copies = 4, 2 // two halves of two samples, with room to spare
	most := min(witnessRows, int(float64(team.Bytes())/(parts*copies*pairRowBytes(p.width))))
	if most == 0 {
		return 0, nil
	}
	first := func(rows []int) []int { return rows[:min(len(rows), most)] }
	a := first(h.train.rows[0])
	b := first(h.train.rows[1])
	x, err := p.gather(team.Budget, slices.Concat(a, b))
	if err != nil {
		return 0, err
	}
	weights := slices.Concat(shares(len(a), -1), shares(len(b), 1))
	witness, err := kernel.NewFunction(k, dense.Gonum(x), weights, team.Budget)
	if err != nil {
		return 0, err
	}
	a = first(h.test.rows[0])
	b = first(h.test.rows[1])
	if x, err = p.gather(team.Budget, slices.Concat(a, b)); err != nil {
		return 0, err
	}
	values, err := witness.Predict(team.Context(), dense.Gonum(x))
	if err != nil {
		return 0, err
	}
	scores := make([]float64, x.Rows)
	for i := range scores {
		scores[i] = snapped(values.At(i, 0))
	}
	return p.rowSet([2][]int{a, b}).boundScores([2][]float64{scores[:len(a)], scores[len(a):]}, chance), nil
}
