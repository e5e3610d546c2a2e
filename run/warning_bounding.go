package run

// ShiftingMean is the warning of a confidence sequence whose intervals contradict each other.
const ShiftingMean WarningKind = "shifting mean"

var boundingSentences = map[WarningKind]string{
	ShiftingMean: "no one mean lies in all the intervals up to value {count}, so the values drift or are sorted: " +
		"only the last interval holds, and only if the values as a whole are a random sample",
}
