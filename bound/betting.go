package bound

import (
	"context"
	"math"
	"math/rand/v2"
)

// A forecast is the mean and the variance of the values so far, drawn towards those of a fair coin.
type forecast struct{ count, sum, squares float64 }

func (f *forecast) mean() float64     { return (0.5 + f.sum) / (f.count + 1) }
func (f *forecast) variance() float64 { return (0.25 + f.squares) / (f.count + 1) }

func (f *forecast) add(x float64) {
	f.count++
	f.sum += x
	f.squares += (x - f.mean()) * (x - f.mean())
}

// A game is the hedged capital process of Waudby-Smith and Ramdas. Against each candidate mean, one gambler bets that
// values lie above it and another below. If it is the true one, by Ville's inequality the chance that either ever
// multiplies their capital by 2/α is at most α.
type game struct {
	values []float64
	goal   float64   // 2/α
	stakes []float64 // for all the values, or room for those of a block
}

// stakeBlock is how many stakes are worked out at a time, if there is no memory to keep them. They stay in the cache.
const stakeBlock = 1024

// newGame shuffles the values, since a file may be sorted.
func newGame(values []float64, alpha float64, seed uint64, keepStakes bool) *game {
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	g := &game{values: values, goal: 2 / alpha}
	if !keepStakes && len(values) > stakeBlock {
		g.stakes = make([]float64, stakeBlock)
		return g
	}
	g.stakes = make([]float64, len(values))
	g.setStakes(values, forecast{})
	return g
}

// setStakes sets those for a block of values, given the forecast before it, and returns the one after.
func (g *game) setStakes(block []float64, past forecast) forecast {
	twiceLog := 2 * math.Log(g.goal)
	n := float64(len(g.values))
	for i, v := range block {
		g.stakes[i] = math.Sqrt(twiceLog / (n * past.variance()))
		past.add(v)
	}
	return past
}

const (
	// An end is found to this share of its distance from the mean, which is more digits than are shown,
	endTolerance = 1e-6
	// or to a few rounding errors of the unit range.
	leastGap = 1e-15
)

// end returns, by bisection, the furthest candidate from the mean towards 0 or 1 at which the gambler does not win.
func (g *game) end(ctx context.Context, mean, far float64) float64 {
	sign := 2*far - 1
	near := mean
	for math.Abs(far-near) > endTolerance*math.Abs(far-mean)+leastGap && ctx.Err() == nil {
		if candidate := (near + far) / 2; g.wins(candidate, sign) {
			far = candidate
		} else {
			near = candidate
		}
	}
	return far
}

const (
	// mostLoss is the share of the capital that one bet may lose, so that no value can ruin the gambler.
	mostLoss = 0.9
	// A capital under tiny is multiplied by huge, long before it would underflow.
	tiny, huge = 1e-200, 1e200
)

// wins reports whether the gambler reaches the goal who bets that values lie below the candidate, for a sign of 1, or
// above it, for −1.
func (g *game) wins(candidate, sign float64) bool {
	mostStake := mostLoss / max(-sign*candidate, sign*(1-candidate))
	goal := g.goal
	capital, rescaled := 1.0, 0 // the true capital is tiny to the power rescaled times this
	var past forecast
	for from := 0; from < len(g.values); from += len(g.stakes) {
		block := g.values[from:min(from+len(g.stakes), len(g.values))]
		if len(g.stakes) < len(g.values) {
			past = g.setStakes(block, past)
		}
		for i, stake := range g.stakes[:len(block)] {
			capital *= 1 + min(stake, mostStake)*sign*(candidate-block[i])
			switch {
			case capital < tiny:
				capital *= huge
				rescaled++
			case rescaled > 0 && capital > 1:
				capital *= tiny
				rescaled--
			case rescaled == 0 && capital >= goal:
				return true
			}
		}
	}
	return false
}
