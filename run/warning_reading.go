package run

// The warnings of reading a table.
const (
	SkippedTitle    WarningKind = "skipped title"     // lines above the header
	SkippedRowNames WarningKind = "skipped row names" // a first column without a name
	SkippedTotals   WarningKind = "skipped totals"    // a last row that sums the others
	JoinedSpellings WarningKind = "joined spellings"  // of one level
	KeptSpellings   WarningKind = "kept spellings"    // short codes that differ only in case
	SkippedEmpty    WarningKind = "skipped empty"     // lines or cells without a value
	SkippedMissing  WarningKind = "skipped missing"   // values that a mean leaves out
	OutsideRange    WarningKind = "outside range"     // rows to predict, beyond those of training
	NewCombination  WarningKind = "new combination"   // of numbers that followed each other in training
	ChangedConstant WarningKind = "changed constant"  // in a column that the fit set aside
)

var readingSentences = map[WarningKind]string{
	SkippedTitle:    "{file}: skipped {count} line(s) above the table, from {detail}",
	SkippedRowNames: "{file}: skipped the first column, which has no name and labels the rows",
	SkippedTotals:   "{file}: skipped the last row, which holds the totals of the others",
	JoinedSpellings: "column {column}: took spellings such as {detail}",
	KeptSpellings:   "column {column}: {detail} count as different categories",
	SkippedEmpty:    "{count} empty {detail}(s) were not counted",
	SkippedMissing:  "{count} missing value(s) were left out",
	OutsideRange:    "column {column}: {count} row(s) are outside its range in training, {detail}",
	NewCombination:  "column {column}: {count} row(s) have a value that training never had beside their other numbers",
	ChangedConstant: "column {column}: {count} row(s) differ from the one value that it had in training; " +
		"if that does not matter, leave the column out",
}

// QuotesData reports whether the warning's detail is text from a file that was read.
func (w Warning) QuotesData() bool {
	return w.Kind == SkippedTitle || w.Kind == JoinedSpellings || w.Kind == KeptSpellings
}
