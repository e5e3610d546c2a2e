package run

// The warnings of comparing and watching.
const (
	TiedRows        WarningKind = "tied rows"
	RandomFeatures  WarningKind = "random features"
	RandomRows      WarningKind = "random rows"
	SampledColumns  WarningKind = "sampled columns"
	TooFewSplits    WarningKind = "too few splits"
	ShortStream     WarningKind = "short stream"
	CopiesCountOnce WarningKind = "copies count once"
	SampledCopies   WarningKind = "sampled copies"
	FewerDigits     WarningKind = "fewer digits"
	TooFewUnits     WarningKind = "too few units"
)

const tooLarge = "all pairs would take too long or too much memory, so the test used "

var comparingSentences = map[WarningKind]string{
	TiedRows: "most pairs of rows are equal, so the bandwidth comes from the median of the distances above 0, " +
		"or is 1 if there are none",
	RandomFeatures: tooLarge + "{count} random frequencies a kernel; its level is still exact",
	RandomRows:     tooLarge + "{count} random rows; its level is still exact",
	SampledColumns: "the columns and the witnesses come from a sample of {count} rows",
	TooFewSplits: "with {count} split(s) no p-value can reach {detail}: " +
		"the test needs more rows, groups or permutations",
	CopiesCountOnce: "{count} rows are copies of others ({detail}), and the test does not take them for independent rows",
	SampledCopies:   "many rows are copies of others, so the test used a sample of {count} rows without them",
	FewerDigits:     "{count} column(s) have fewer digits in one table, and were compared at that precision: {detail}",
	TooFewUnits: "a table is worth only {count} independent row(s), so the effect may miss --min-effect " +
		"unless {detail} of the rows have changed",
	ShortStream: "the stream was too short for any change to be found: compare suits a few rows",
}
