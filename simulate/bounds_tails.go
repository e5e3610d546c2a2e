package simulate

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/mercer-go/mercer/bound"
)

// A meanLaw is that of the amount by which the mean of n terms exceeds its expectation.
type meanLaw struct {
	draw    func(rng *rand.Rand, n float64) float64
	logTail func(n, t float64) float64
}

// coinMeans is for terms that pay so much with chance p, and else nothing.
func coinMeans(p, pay float64) meanLaw {
	return meanLaw{
		draw: func(rng *rand.Rand, n float64) float64 {
			return pay * (distuv.Binomial{N: n, P: p, Src: rng}.Rand()/n - p)
		},
		logTail: func(n, t float64) float64 { return logHeads(math.Round(n*(p+t/pay)), n, n, p) },
	}
}

func normalMeans(deviation float64) meanLaw {
	return meanLaw{
		draw:    func(rng *rand.Rand, n float64) float64 { return deviation * rng.NormFloat64() / math.Sqrt(n) },
		logTail: func(n, t float64) float64 { return math.Log(math.Erfc(t/deviation*math.Sqrt(n/2)) / 2) },
	}
}

func squaredNormalMeans() meanLaw {
	return meanLaw{
		draw:    func(rng *rand.Rand, n float64) float64 { return distuv.ChiSquared{K: n, Src: rng}.Rand()/n - 1 },
		logTail: func(n, t float64) float64 { return math.Log(mathext.GammaIncRegComp(n/2, n*(1+t)/2)) },
	}
}

// A tailTrial sets an inequality against terms that leave it little to spare, where n of them stray by t.
type tailTrial struct {
	bound.Inequality
	side  bound.Side
	law   meanLaw
	n, t  float64
	tight float64 // the least share of the exact tail's logarithm that the bound's should have
}

// ofTerms returns the inequality of that name, as the command finds it.
func ofTerms(name string, terms bound.Terms) bound.Inequality {
	for _, q := range must(terms.Inequalities()) {
		if q.Name == name {
			return q
		}
	}
	panic("no inequality is named " + name)
}

func tailTrials() []tailTrial {
	const pay, seldom, manyTerms = 3, 0.001, 4e7
	onCoins := func(name string, p, n, t, tight float64) tailTrial {
		terms := bound.Terms{Range: &bound.Range{Lower: 2, Upper: 2 + pay}, Mean: new(2 + pay*p), Binary: true}
		return tailTrial{ofTerms(name, terms), bound.Above, coinMeans(p, pay), n, pay * t, tight}
	}
	worst := ofTerms("Exact binomial", bound.Terms{Binary: true})
	worst.Name += ", any mean"
	exactVote := bound.ExactVote()
	exactVote.Name += ", vote"
	fair := coinMeans(0.5, 1)
	return []tailTrial{
		onCoins("Hoeffding", 0.5, 40000, 0.05, 0.97),
		onCoins("Bernstein", 0.1, 400000, 0.01, 0.97),
		onCoins("Chernoff", seldom, 500000, seldom, 0.97),
		onCoins("Chernoff, relative", seldom, manyTerms, seldom/10, 0.95),
		onCoins("Markov", 0.04, 1, 0.96, 0.999),
		onCoins("Chebyshev", 0.01, 1, 0.99, 0.99),
		onCoins("Exact binomial", 0.2, 1000, 0.05, 0.999),
		{worst, bound.Above, coinMeans(0.48, 1), 1000, 0.05, 0.99},
		{bound.McDiarmid(1), bound.Above, fair, 40000, 0.05, 0.97},
		{bound.MajorityVote(), bound.Below, coinMeans(0.45, 1), 40000, 0.05, 0.97},
		{exactVote, bound.Below, coinMeans(0.45, 1), 1000, 0.05, 0.999},
		{bound.SubGaussian(2), bound.Above, normalMeans(2), 1600, 1, 0.97},
		{bound.SubExponential(2, 4), bound.Above, normalMeans(2), 1600, 1, 0.97}, // where its two forms meet
		{bound.ChiSquare(), bound.Above, squaredNormalMeans(), 2000, 1, 0.8},
	}
}

func tails(l *lab) {
	const rounding = 1e-6 // of the logarithm of a tail that a bound attains
	for _, c := range tailTrials() {
		share := must(c.LogTail(c.side, c.n, c.t)) / c.law.logTail(c.n, c.t)
		l.expect(share <= 1+rounding && share >= c.tight)
		limit := must(c.Deviation(c.side, c.n, alpha))
		held := l.sample(cheapTrials*l.Trials, func(rng *rand.Rand) float64 { return event(c.law.draw(rng, c.n) < limit) })
		l.level(c.Name, confidence, exact, held)
	}
}

// normConcentration takes terms that are uniform, and ones that are mostly 0, whose length varies the most.
func normConcentration(l *lab) {
	const reach = 4
	sparse := func(rng *rand.Rand, d float64) float64 {
		return reach * math.Sqrt(distuv.Binomial{N: d, P: 1.0 / (reach * reach), Src: rng}.Rand())
	}
	uniform := func(rng *rand.Rand, d float64) float64 {
		return random(1, int(d), func() float64 { return math.Sqrt(3) * (2*rng.Float64() - 1) }).Norm(2)
	}
	for _, c := range []struct {
		label    string
		reach, d float64
		length   func(rng *rand.Rand, d float64) float64
	}{
		{"10 uniform terms", math.Sqrt(3), 10, uniform},
		{"1,000 uniform terms", math.Sqrt(3), 1000, uniform},
		{"50 sparse terms", reach, 50, sparse},
		{"10,000 sparse terms", reach, 10000, sparse},
	} {
		limit := must(bound.SharpNorm(c.reach).Deviation(bound.Both, c.d, alpha))
		l.level(c.label, confidence, exact, l.sample(l.Trials, func(rng *rand.Rand) float64 {
			return event(math.Abs(c.length(rng, c.d)-math.Sqrt(c.d)) < limit)
		}))
	}
	// Sparse terms are all 0 about as often as the sharper bound allows, and the other has half its exponent.
	const d, tight = 1600, 0.95
	allZero := logHeads(0, 0, d, 1.0/(reach*reach))
	sharper := must(bound.SharpNorm(reach).LogTail(bound.Both, d, math.Sqrt(d))) / allZero
	plain := must(bound.Norm(reach).LogTail(bound.Both, d, math.Sqrt(d))) / allZero
	l.expect(sharper <= 1 && sharper >= tight)
	l.expect(2*plain <= 1 && 2*plain >= tight)
}
