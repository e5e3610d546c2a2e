package simulate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/kernel"
	"github.com/mercer-go/mercer/table"
)

// A knownTable makes a table, and the true function at each row, which is NaN where an input is missing.
type knownTable func(rng *rand.Rand) (t *table.Table, truth []float64)

// curve returns tables of uniform columns, whose target is a function of them plus noise.
func curve(rows, cols int, f func(row []float64) float64, noise func(rng *rand.Rand, x float64) float64) knownTable {
	return func(rng *rand.Rand) (*table.Table, []float64) {
		var columns frame
		x := random(rows, cols, rng.Float64)
		for j := range cols {
			columns.number(fmt.Sprint("x", j), mat.Col(nil, j, x))
		}
		truth := valuesOf(x, f).RawMatrix().Data
		y := valuesOf(x, func(row []float64) float64 { return f(row) + noise(rng, row[0]) })
		columns.number("y", y.RawMatrix().Data)
		return columns.table(), truth
	}
}

func usualNoise(rng *rand.Rand, _ float64) float64 { return sigma * rng.NormFloat64() }

// These are true functions. The slope of a wave reaches 2π, and a bump has norm 1 for its kernel.
func incline(row []float64) float64 { return 3 + 2*row[0] }
func faint(row []float64) float64   { return row[0] / 6 }
func wave(row []float64) float64    { return math.Sin(2 * math.Pi * row[0]) }
func bump(row []float64) float64    { return 3 + bumpKernel.Eval(row[:1], []float64{0.3}) }

var bumpKernel = kernel.Gaussian{Gamma: 10}

// A certificateTrial is a way to fit, and the tables to fit.
type certificateTrial struct {
	label    string
	settings mercer.Settings
	table    knownTable
	cost     int
}

// certified is the outcomes of the trials of one kind.
type certified struct {
	given          []float64 // 1 for each trial with a certificate, and 0 for any other
	held           []float64 // 1 unless the trial has a false one
	errors, bounds []float64 // of the trials that have one
}

// certifyTables adds the level at which no false certificate is printed.
func (l *lab) certifyTables(c certificateTrial) (out certified) {
	c.settings.Target, c.settings.Certify, c.settings.Budget = "y", true, alone
	if c.settings.Confidence == 0 {
		c.settings.Confidence = confidence
	}
	errors, bounds := l.samplePairs(l.trials(c.cost), func(rng *rand.Rand) (float64, float64) {
		t, truth := c.table(rng)
		settings := c.settings
		settings.Seed = rng.Uint64()
		m := must(settings.Fit(l.ctx, t))
		if m.Summary().Certificate == nil {
			return 0, math.Inf(1)
		}
		predictions := must(m.Predict(l.ctx, t))
		var squares []float64
		for i, v := range truth {
			squares = append(squares, square(predictions.At(i).Value-v))
		}
		return stat.Mean(slices.DeleteFunc(squares, math.IsNaN), nil), m.Summary().Certificate.Bound
	})
	for i, b := range bounds {
		out.given = append(out.given, event(b < math.Inf(1)))
		out.held = append(out.held, event(errors[i] <= b))
		if b < math.Inf(1) {
			out.errors = append(out.errors, errors[i])
			out.bounds = append(out.bounds, b)
		}
	}
	l.level(c.label, c.settings.Confidence, exact, out.held)
	return out
}

// nearlyAlways is how often a certificate should be given where it can be, or withheld where it plainly cannot.
const nearlyAlways = 0.95

// A ratioTrial has the range in which the bound over the mean error should lie.
type ratioTrial struct {
	certificateTrial
	least, most float64
}

func ratioTrials() []ratioTrial {
	trial := func(label string, s mercer.Settings, t knownTable, cost int, least, most float64) ratioTrial {
		return ratioTrial{certificateTrial{label, s, t, cost}, least, most}
	}
	known := new(sigma)
	wide := curve(200, 20, incline, usualNoise)
	waves := curve(200, 1, wave, usualNoise)
	bowls := curve(200, 1, bowl, usualNoise)
	bumps := curve(60, 1, bump, usualNoise)
	oneTerm := mercer.Settings{Method: mercer.Subset, Size: new(1), Sigma: known}
	ball := mercer.Settings{Method: mercer.KRR, Kernel: bumpKernel, Scale: mercer.Unscaled, Radius: new(1.0)}
	penalised := ball
	ball.Sigma, penalised.Lambda = known, new(1.0)
	lipschitz := mercer.Settings{Method: mercer.Lipschitz}
	steep := mercer.Settings{Method: mercer.Lipschitz, Lipschitz: new(2 * math.Pi), Sigma: known}
	const sheer = 1e6 // a slope that joins every row, so that the error is the noise
	loose := mercer.Settings{Method: mercer.Lipschitz, Lipschitz: new(sheer), Sigma: known}
	return []ratioTrial{
		trial("ols, σ given", mercer.Settings{Method: mercer.OLS, Sigma: known}, wide, 2, 1.5, 1.65),
		trial("ols", mercer.Settings{Method: mercer.OLS}, wide, 2, 1.5, 1.7),
		trial("subset, size and σ given", oneTerm, wide, 8, 3, 4),
		trial("subset, of a faint term", oneTerm, curve(200, 20, faint, usualNoise), 8, 3, 15),
		trial("subset", mercer.Settings{Method: mercer.Subset}, wide, 8, 10, 30),
		trial("krr, γ and σ given", ball, bumps, 12, 2.7, 4),
		trial("krr, γ and λ given", penalised, bumps, 25, 5, 11),
		trial("krr", mercer.Settings{Method: mercer.KRR, Radius: new(2.0)}, bumps, 25, 3.5, 7),
		trial("lipschitz, L and σ given", steep, waves, 12, 3.3, 4.3),
		trial("lipschitz, never binding", loose, curve(40, 1, bowl, usualNoise), 8, 2.15, 2.25),
		trial("lipschitz, a wave", lipschitz, waves, 8, 4.3, 6),
		trial("lipschitz, a bowl", lipschitz, bowls, 25, 4, 6),
		trial("lipschitz, two columns", lipschitz, curve(40, 2, bowl, usualNoise), 25, 5, 15),
		trial("convex", mercer.Settings{Method: mercer.Convex}, curve(200, 1, bowl, usualNoise), 25, 4, 7),
	}
}

func certificates(l *lab) {
	var ratios []string
	for _, c := range ratioTrials() {
		out := l.certifyTables(c.certificateTrial)
		l.atLeast(out.given, nearlyAlways)
		if out.bounds == nil {
			continue
		}
		usual := quantile(out.bounds, 0.5)
		shares := apply(out.errors, func(e float64) float64 { return e / usual })
		l.atLeast(shares, 1/c.most)
		l.atMost(shares, 1/c.least)
		const ratio = "%s, %.1f and %.1f"
		ratios = append(ratios, fmt.Sprintf(ratio, c.label, 1/stat.Mean(shares, nil), 1/quantile(shares, confidence)))
	}
	l.Note = "The median bound over the mean error, and over its 95th percentile: " + strings.Join(ratios, "; ") + "."
	// The bound of least squares is exact, and at even odds a small fault shows either way.
	const evenOdds, refusedOrWidened = 0.5, 0.03
	settings := mercer.Settings{Method: mercer.OLS, Confidence: evenOdds}
	out := l.certifyTables(certificateTrial{"ols, at 50%", settings, curve(200, 40, incline, usualNoise), 1})
	l.atMost(out.held, evenOdds+refusedOrWidened)
}

// known returns the tables of a world, whose first column is a.
func (w world) known(rows int) knownTable {
	return func(rng *rand.Rand) (*table.Table, []float64) {
		t := w.table(rng, rows)
		return t, floats.ScaleTo(make([]float64, rows), slope, mat.Col(nil, 0, t.Values()))
	}
}

// noisyFew returns tables of a line through normal x, but for a few rows that lie far out and have more noise.
func noisyFew(few int, at, deviation float64) knownTable {
	const rows = 200
	return func(rng *rand.Rand) (*table.Table, []float64) {
		x := random(1, rows, rng.NormFloat64).RawRowView(0)
		y := random(1, rows, rng.NormFloat64).RawRowView(0)
		for _, i := range rng.Perm(rows)[:few] {
			x[i] = at
			y[i] *= deviation
		}
		floats.Add(y, x)
		var columns frame
		columns.number("x", x)
		columns.number("y", y)
		return columns.table(), x
	}
}

func messyCertificates(l *lab) {
	const rows = 200
	for _, m := range everyMess {
		w := world{mess: m}
		linear := mercer.Settings{Method: mercer.OLS, Group: w.group()}
		out := l.certifyTables(certificateTrial{"ols, " + string(m), linear, w.known(rows), 2})
		if m == clean || m == rare || m == sorted {
			l.atLeast(out.given, nearlyAlways)
		}
		shaped := mercer.Settings{Method: mercer.Lipschitz, Columns: []string{"a"}, Group: w.group()}
		l.certifyTables(certificateTrial{"lipschitz, " + string(m), shaped, w.known(rows / 2), 25})
	}
	growing := func(rng *rand.Rand, x float64) float64 { return x * x * rng.NormFloat64() }
	for _, c := range []certificateTrial{
		{"ols, uneven noise", mercer.Settings{Method: mercer.OLS, Degree: 3}, curve(rows, 1, incline, growing), 1},
		{"lipschitz, uneven noise", mercer.Settings{Method: mercer.Lipschitz}, curve(rows, 1, wave, growing), 25},
	} {
		const mostly = 0.8 // the rest pass for heavy tails
		l.atLeast(l.certifyTables(c).given, mostly)
	}
	const apart = 1000 // so far that the rows there decide the slope, as those of a rare level decide its effect
	for _, c := range []certificateTrial{
		{"ols, a far and noisy row", mercer.Settings{Method: mercer.OLS}, noisyFew(1, 14, 7), 4},
		{"ols, a noisy level of two rows", mercer.Settings{Method: mercer.OLS}, noisyFew(2, apart, 4), 8},
		{"ols, a noisy level of five rows", mercer.Settings{Method: mercer.OLS}, noisyFew(5, apart, 2.5), 1},
	} {
		l.certifyTables(c)
	}
	product := func(row []float64) float64 { return 8 * row[0] * row[1] }
	wild := func(rng *rand.Rand, _ float64) float64 { return rng.NormFloat64() / rng.NormFloat64() }
	ols := mercer.Settings{Method: mercer.OLS}
	quiet := mercer.Settings{Method: mercer.OLS, Sigma: new(0.7 * sigma)}
	gentle := mercer.Settings{Method: mercer.Lipschitz, Lipschitz: new(1.0)}
	for _, c := range []certificateTrial{
		{"ols, a wave", ols, curve(rows, 1, wave, usualNoise), 8},
		{"ols, a product", ols, curve(rows, 2, product, usualNoise), 8},
		{"ols, heavy tails", ols, curve(rows, 1, incline, wild), 8},
		{"ols, σ too small", quiet, curve(rows, 1, incline, usualNoise), 8},
		{"lipschitz, L too small", gentle, curve(rows, 1, wave, usualNoise), 8},
	} {
		l.atMost(l.certifyTables(c).given, 1-nearlyAlways)
	}
}
