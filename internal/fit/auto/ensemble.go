package auto

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/solver/spectral"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/krr"
	"github.com/mercer-go/mercer/run"
)

// An ensemble is one fitted average, with what turns its output into probabilities or a local spread.
type ensemble struct {
	Scaler  *scaler   `json:"scaler"`
	Members []*member `json:"members"`
	// Sharpness multiplies the classes' scores before the softmax.
	Sharpness float64 `json:"sharpness,omitempty"`
	// Spread predicts the logarithm of the error's size, from the scaled features and the rank of the prediction.
	Spread *member `json:"spread,omitempty"`
	Ranks  *scaler `json:"ranks,omitempty"`
}

// A member is one kernel ridge model on its metric.
type member struct {
	Family string  `json:"family"`
	Metric *metric `json:"metric"`
	Share  float64 `json:"share"`
	model  *krr.Model
}

// finalWork bounds the floating-point operations of an ensemble's last fits.
const finalWork = 2.2e12

// fitEnsemble searches on a sample of the rows, and fits the chosen recipes to them all.
func fitEnsemble(team parallel.Team, p spectral.Problem, classifies bool, seed uint64, advance func()) (*ensemble, *search, error) {
	n, e := p.X.Rows, &ensemble{Scaler: newScaler(p.X)}
	if err := team.Reserve(24*float64(n)*float64(p.X.Cols+len(e.Scaler.Ranked)), "the automatic fit", "name a method"); err != nil {
		return nil, nil, err
	}
	p.X = e.Scaler.of(p.X)
	order := rand.New(rand.NewPCG(seed, 1)).Perm(n)
	// Wide rows make every trial dearer, so the search takes fewer of them.
	width := float64(p.X.Cols)
	fitted := min(n-max(1, n/4), max(n/4, 2200), 5000, max(1000, int(5000*math.Sqrt(200/width))))
	s := &search{team: team, seed: seed, advance: advance, train: p.Subset(order[:fitted]), check: p.Subset(order[fitted:min(n, fitted+2*max(fitted, 2000))])}
	if s.run(e.Scaler); s.err != nil || len(s.trials) == 0 {
		return nil, nil, cmp.Or(s.err, check.Data("no model could be fitted"))
	}

	// An exact fit costs n³/6 in float32. Past what is affordable, centres take its place.
	rows, centers := float64(n), 0
	cost := rows * rows * (rows/6 + 2000 + width)
	if cost > finalWork/2 || !team.Fits(8*rows*rows) {
		centers = min(5000, int(math.Sqrt(float64(team.Bytes())/80)), n/2)
		perCenter := (1500 + 3*width) * rows
		centers = min(centers, max(1000, int(finalWork/perCenter)))
		cost = float64(centers) * (perCenter + 5*float64(centers*centers))
	}
	most := int(min(max(finalWork/cost, 1), 4))
	if cost > 5e10 { // where the last fits are most of the wait
		most = min(most, 2)
	}
	chosen, shares, predicted := s.blend(most)
	for i, t := range chosen {
		advance()
		model, err := t.fit(team, p, centers, seed+uint64(i))
		if err != nil {
			return nil, nil, err
		}
		e.Members = append(e.Members, &member{t.family, t.metric, shares[i], model})
	}
	if classifies {
		e.Sharpness = sharpness(s.check, predicted)
		return e, s, nil
	}
	return e, s, e.fitSpread(team, s.check, predicted, seed)
}

// softmax replaces scores by probabilities.
func softmax(scores []float64, sharpness float64) {
	floats.AddConst(-floats.Max(scores), scores)
	for k, score := range scores {
		scores[k] = math.Exp(sharpness * score)
	}
	floats.Scale(1/floats.Sum(scores), scores)
}

// sharpness returns the multiple of the scores with the least log loss. Each row has a little of the other
// labels, so that a sample without errors does not ask for certainty.
func sharpness(p spectral.Problem, scores dense.Mat) (best float64) {
	least, chances, doubt := math.Inf(1), make([]float64, scores.Cols), 1/float64((scores.Rows+2)*scores.Cols)
	for multiple := 0.1; multiple < 100; multiple *= 1.1 {
		loss := 0.0
		for i := range scores.Rows {
			copy(chances, scores.Row(i))
			softmax(chances, multiple)
			for k, chance := range chances {
				loss -= p.Weight(i) * (p.Y.At(i, k) + doubt) * math.Log(chance+1e-300)
			}
		}
		if loss < least {
			best, least = multiple, loss
		}
	}
	return best
}

// fitSpread learns where errors are large, from the prediction alone or from the features too.
func (e *ensemble) fitSpread(team parallel.Team, p spectral.Problem, predicted dense.Mat, seed uint64) error {
	rows := min(p.X.Rows, 4000)
	if e.Ranks = newScaler(predicted); rows < 20 || len(e.Ranks.Ranked) == 0 {
		e.Ranks = nil
		return nil
	}
	x, sizes := dense.New[float64](rows, p.X.Cols+2), make([]float64, rows)
	dense.Copy(x, p.X.RowRange(0, rows))
	e.Ranks.apply(x.ColRange(p.X.Cols, x.Cols), predicted.RowRange(0, rows))
	for i := range sizes {
		sizes[i] = math.Abs(predicted.At(i, 0) - p.Y.At(i, 0))
	}
	floor := 0.02*floats.Sum(sizes)/float64(rows) + 1e-300
	for i, size := range sizes {
		sizes[i] = math.Log(size + floor)
	}
	alone, joint := &metric{Columns: []int{x.Cols - 1}, Weights: []float64{1}}, &metric{}
	for j := range x.Cols {
		if j >= p.X.Cols || !slices.Contains(e.Scaler.Ranked, j) {
			joint.Columns, joint.Weights = append(joint.Columns, j), append(joint.Weights, 1)
		}
	}
	joint.Weights[len(joint.Weights)-2], joint.Weights[len(joint.Weights)-1] = 0, math.Sqrt(float64(len(joint.Weights))/2)

	least, budget := math.Inf(1), team.Budget
	budget.Progress = nil
	for _, m := range []*metric{alone, joint} {
		z := dense.Gonum(m.of(x))
		k := kernel.Matern{Nu: 1.5, Gamma: kernel.MedianGamma(kernel.Laplacian{}, z) / 2}
		model, err := krr.Tuner{Ridge: krr.Ridge{Kernel: k, Centers: 150, Seed: seed, Budget: budget}, KeepKernel: true, KeepCenters: true}.
			Fit(team.Context(), z, dense.Gonum(dense.Shape(sizes, rows, 1)))
		if err != nil {
			return err
		}
		if trials := model.Trials(); trials[len(trials)-1].Error < least {
			// A spread learned from few rows is mostly noise, which widens every interval, so it is shrunk.
			e.Spread, least = &member{"spread", m, float64(rows) / float64(rows+80), model}, trials[len(trials)-1].Error
		}
	}
	return nil
}

// evaluator returns a function that writes, for up to that many rows, the probabilities of the classes, or the
// prediction and its spread. It is for one goroutine.
func (e *ensemble) evaluator(rows, features, outputs int) func(out, x dense.Mat) {
	width := features + len(e.Scaler.Ranked)
	all, scratch := dense.New[float64](rows, width+2), make([]float64, width+2)
	mapped, values := make([]float64, rows*(width+2)), make([]float64, outputs)
	add := func(out, z dense.Mat, m *member) {
		x := dense.Shape(mapped, z.Rows, m.Metric.width())
		m.Metric.apply(x, z, scratch)
		predicted, err := dense.Shape(values, 1, out.Cols), error(nil)
		if z.Rows == 1 {
			err = m.model.PredictRow(predicted.Data, x.Data)
		} else {
			var batch *mat.Dense
			if batch, err = m.model.WithBudget(run.Budget{Threads: 1}).Predict(context.Background(), dense.Gonum(x)); err == nil {
				predicted = dense.From(batch)
			}
		}
		for i := range z.Rows {
			if err != nil { // an overflow, which the caller finds and reports
				out.Set(i, 0, math.NaN())
			} else {
				dense.Axpy(out.Row(i), m.Share, predicted.Row(i))
			}
		}
	}
	return func(out, x dense.Mat) {
		z, own := all.RowRange(0, x.Rows), out
		if e.Sharpness == 0 {
			own = out.ColRange(0, 1)
		}
		e.Scaler.apply(z, x)
		out.Clear()
		for _, m := range e.Members {
			add(own, z, m)
		}
		if e.Spread != nil {
			e.Ranks.apply(z.ColRange(width, width+2), own)
			add(out.ColRange(1, 2), z, e.Spread)
		}
		for i := range x.Rows {
			if e.Sharpness > 0 {
				softmax(out.Row(i), e.Sharpness)
			} else {
				out.Set(i, 1, math.Exp(min(max(out.At(i, 1), -600), 600)))
			}
		}
	}
}

func (m *member) String() string {
	name, _, _ := strings.Cut(m.model.Kernel().String(), "(")
	if name == m.Family {
		return name
	}
	return fmt.Sprint(name, " on ", m.Family)
}
