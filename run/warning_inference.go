package run

// The warnings of standard errors and p-values.
const (
	ExactFit       WarningKind = "exact fit"
	RedundantTerms WarningKind = "redundant terms"
)

var inferenceSentences = map[WarningKind]string{
	ExactFit: "there are no more rows than terms, so the fit is exact and has no standard errors; " +
		"consider ridge regression",
	RedundantTerms: "{count} redundant term(s) were left out, because earlier ones determine them: {detail}",
}
