package run

// The warnings of standard errors and p-values.
const (
	ExactFit                 WarningKind = "exact fit"
	PerfectFit               WarningKind = "perfect fit"
	RedundantTerms           WarningKind = "redundant terms"
	UnsupportedTerms         WarningKind = "unsupported terms"
	FilledCellsBias          WarningKind = "filled cells bias"
	ClassWeightsAreNotCounts WarningKind = "class weights are not counts"
	DependenceIgnored        WarningKind = "dependence ignored"
	SerialInTime             WarningKind = "serial in time"
	SerialInOrder            WarningKind = "serial in order"
	MissingTimes             WarningKind = "missing times"
	NoTimes                  WarningKind = "no times" // in a table that a model in time is scored on
)

var inferenceSentences = map[WarningKind]string{
	ExactFit: "there are no more rows than terms, so the fit is exact and has no standard errors; " +
		"consider ridge regression",
	PerfectFit:     "the terms determine the target exactly, so there is no noise to give standard errors or p-values",
	RedundantTerms: "{count} redundant term(s) were left out, because earlier ones determine them: {detail}",
	UnsupportedTerms: "{count} term(s) have no standard error or p-value, because too few rows, groups or events " +
		"inform them: {detail}",
	FilledCellsBias: "there are no standard errors or p-values, because filled cells bias the coefficients; " +
		"--missing drop gives them from the complete rows",
	ClassWeightsAreNotCounts: "there are no standard errors or p-values, because classical ones would count class " +
		"weights as rows; robust ones allow for them",
	DependenceIgnored: "classical standard errors take the rows for independent, and these are not, so the errors " +
		"may be far too small; robust ones allow for that",
	SerialInTime: "the residuals depend on each other along the date {column}, so the standard errors are clustered " +
		"by stretches of it",
	SerialInOrder: "the residuals depend on each other in the order of the rows, as those of a series do, so the " +
		"standard errors are clustered by stretches of rows",
	MissingTimes: "left out {count} row(s) in which the time {column} is missing",
	NoTimes:      "the table has no times in column {column}, so the intervals of the scores take its errors not to last",
}
