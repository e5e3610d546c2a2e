package simulate

// theoryExperiments test the results of the theory, on matrices.
func theoryExperiments() []Experiment {
	return []Experiment{
		{
			Name:  "cvm",
			Claim: "The CVM counter is unbiased, and within ε = 0.5 of the count except with probability δ = 0.1.",
			run:   cvmCoverage,
		},
		{
			Name:  "sketch",
			Claim: "The interval of a sketch of distinct keys covers as often as it says at low levels, and little more.",
			run:   sketchCoverage,
		},
		{
			Name: "best-predictor",
			Claim: "The conditional expectation has the least squared error, " +
				"and any other predictor adds its squared distance from it.",
			run: bestPredictor,
		},
		{
			Name:  "bayes",
			Claim: "No threshold errs less than the Bayes rule, between two normal classes.",
			run:   bayesRisk,
		},
		{
			Name:  "ols",
			Claim: "Least squares is unbiased, with excess risk σ²(p + 1)/n.",
			run:   olsRisk,
		},
		{
			Name:  "ridge",
			Claim: "Ridge regression trades variance for bias, exactly as its formulas say.",
			run:   ridgeRisk,
		},
		{
			Name:  "gauss-markov",
			Claim: "Least squares has less variance than other unbiased linear estimates, whatever the law of the noise.",
			run:   gaussMarkov,
		},
		{
			Name:  "curse",
			Claim: "In high dimension, the nearest of 200 points in a cube is nearly as far as any.",
			run:   curse,
		},
		{
			Name:  "norm",
			Claim: "The length of a random vector stays within a constant of √d, in any dimension.",
			run:   normConcentration,
		},
		{
			Name:  "jl",
			Claim: "A random projection keeps all squared distances within 1 ± ε, as often as it says.",
			run:   projection,
		},
		{
			Name:  "duality",
			Claim: "The dual of an SVM reaches the primal's optimum, by two independent solvers.",
			run:   duality,
		},
		{
			Name: "representer",
			Claim: "Ridge regression over all of a kernel's space has the same " +
				"solution as over the span of the training rows.",
			run: representer,
		},
		{
			Name: "mmd",
			Claim: "On equal distributions, the MMD thresholds reject far below their level, " +
				"and a permutation test at it.",
			run: mmdLevel,
		},
		{
			Name:  "rate-lipschitz",
			Claim: "The error of a Lipschitz fit falls as n^(−2/3).",
			run:   lipschitzRate,
		},
		{
			Name:  "rate-convex",
			Claim: "The error of a convex fit falls as n^(−4/5).",
			run:   convexRate,
		},
		{
			Name:  "rate-sparse",
			Claim: "The error of the best subset, where the signal is faint, is of the order σ²·s·log(ed/s)/n.",
			run:   sparseRate,
		},
		{
			Name: "global",
			Claim: "For a ball of a kernel's space, the global complexities fall as 1/√n, " +
				"and the squared critical radius faster.",
			run: globalComplexity,
		},
	}
}
