package run

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// A Warning is something that a user should know about a result. Parts that do not apply to its kind are zero.
type Warning struct {
	Kind   WarningKind `json:"kind"`
	File   string      `json:"file,omitempty"`
	Column string      `json:"column,omitempty"`
	Count  int         `json:"count,omitempty"`  // of the rows, cells or other things that it is about
	Detail string      `json:"detail,omitempty"` // an example or a name, which only the sentence uses
}

// WarningKind says what a [Warning] is about.
type WarningKind string

// The warnings of reading a table.
const (
	SkippedTitle    WarningKind = "skipped title"     // lines above the header
	SkippedRowNames WarningKind = "skipped row names" // a first column without a name
	SkippedTotals   WarningKind = "skipped totals"    // a last row that sums the others
	JoinedSpellings WarningKind = "joined spellings"  // of one level
	KeptSpellings   WarningKind = "kept spellings"    // short codes that differ only in case
	SkippedEmpty    WarningKind = "skipped empty"     // lines or cells without a value
	SkippedMissing  WarningKind = "skipped missing"   // values that a mean leaves out
)

// The warnings of fitting, predicting and scoring.
const (
	MissingTargets  WarningKind = "missing targets"
	FilledCells     WarningKind = "filled cells"
	UnseenLevels    WarningKind = "unseen levels"
	UnseenClasses   WarningKind = "unseen classes"
	TakenAsClasses  WarningKind = "taken as classes" // a numeric target with few values
	RarelyPredicted WarningKind = "rarely predicted" // a class
	NoIntervals     WarningKind = "no intervals"
	DroppedMembers  WarningKind = "dropped members" // of the automatic fit's average
	ExactFit        WarningKind = "exact fit"
	RedundantTerms  WarningKind = "redundant terms"
	SearchCutShort  WarningKind = "search cut short"
	SmallerSubset   WarningKind = "smaller subset"
	WrongDirection  WarningKind = "wrong direction" // of an isotonic fit
)

// The warnings of comparing and watching.
const (
	TiedRows       WarningKind = "tied rows"
	RandomFeatures WarningKind = "random features"
	RandomRows     WarningKind = "random rows"
	SampledColumns WarningKind = "sampled columns"
	TooFewSplits   WarningKind = "too few splits"
	ShortStream    WarningKind = "short stream"
)

// Sentence is a warning that was saved as only its sentence, which is its Detail.
const Sentence WarningKind = "sentence"

const tooLarge = "all pairs would take too long or too much memory, so the test used "

// sentences words each kind. A placeholder stands for that part of the warning.
var sentences = map[WarningKind]string{
	SkippedTitle:    "{file}: skipped {count} line(s) above the table, from {detail}",
	SkippedRowNames: "{file}: skipped the first column, which has no name and labels the rows",
	SkippedTotals:   "{file}: skipped the last row, which holds the totals of the others",
	JoinedSpellings: "column {column}: took spellings such as {detail}",
	KeptSpellings:   "column {column}: {detail} count as different categories",
	SkippedEmpty:    "{count} empty {detail}(s) were not counted",
	SkippedMissing:  "{count} missing value(s) were left out",

	MissingTargets: "left out {count} row(s) in which the target {column} is missing",
	FilledCells:    "column {column}: {count} missing value(s) were filled with the training mean",
	UnseenLevels: "column {column}: {count} row(s) hold a category not seen in training, or too rare there, " +
		"and count as the average one",
	UnseenClasses: "{count} row(s) are of a class that the model does not know, and count as wrong",
	TakenAsClasses: "the target {column} has few values, so they are taken as classes; " +
		"set the task to regress if they are amounts",
	RarelyPredicted: "class {detail} of its {count} held-out rows, which accuracy and coverage hide: to find it, " +
		"set a threshold on its probability, whose AUC eval gives, or use logistic or svm with balanced class-weights",
	NoIntervals:    "predictions have no intervals or sets: that takes {detail} held-out rows, and there are {count}",
	DroppedMembers: "{count} model(s) could not be solved, so the average does without them, such as {detail}",
	ExactFit: "there are no more rows than terms, so the fit is exact and has no standard errors; " +
		"consider ridge regression",
	RedundantTerms: "{count} redundant term(s) were left out, because earlier ones determine them: {detail}",
	SearchCutShort: "the search stopped at its time limit: this is the best subset found, " +
		"and no other of its size has an RSS more than {detail} lower",
	SmallerSubset:  "the subset has {count} terms, not {detail}, because no more add anything",
	WrongDirection: "the fit is {detail}, but the data go the other way: see the setting decreasing",

	TiedRows: "most pairs of rows are equal, so the bandwidth comes from the median of the distances above 0, " +
		"or is 1 if there are none",
	RandomFeatures: tooLarge + "{count} random frequencies a kernel; its level is still exact",
	RandomRows:     tooLarge + "{count} random rows; its level is still exact",
	SampledColumns: "the columns and the witnesses come from a sample of {count} rows",
	TooFewSplits: "with {count} split(s) no p-value can reach {detail}: " +
		"the test needs more rows, groups or permutations",
	ShortStream: "the stream was too short for any change to be found: compare suits a few rows",

	Sentence: "{detail}",
}

// String returns the warning as a sentence.
func (w Warning) String() string {
	sentence, known := sentences[w.Kind]
	if !known {
		sentence = strings.TrimSuffix(string(w.Kind)+": "+w.Detail, ": ")
	}
	parts := strings.NewReplacer(
		"{file}", w.File,
		"{column}", strconv.Quote(w.Column),
		"{count}", strconv.Itoa(w.Count),
		"{detail}", w.Detail,
	)
	return parts.Replace(sentence)
}

// Warnings is a list of warnings. Its JSON is a list of their sentences, which is never null.
type Warnings []Warning

// With returns a list with more warnings, and leaves this one as it is. Warnings of one kind about the same file and
// column merge: their counts add up, and the first detail stands.
func (all Warnings) With(more ...Warning) Warnings {
	type subject struct {
		kind               WarningKind
		file, column, text string
	}
	var merged Warnings
	places := map[subject]int{}
	for _, w := range slices.Concat(all, more) {
		about := subject{kind: w.Kind, file: w.File, column: w.Column}
		if w.Kind == Sentence {
			about.text = w.Detail
		}
		if place, seen := places[about]; seen {
			merged[place].Count += w.Count
			continue
		}
		places[about] = len(merged)
		merged = append(merged, w)
	}
	return merged
}

// Has reports whether there is a warning of that kind.
func (all Warnings) Has(kind WarningKind) bool {
	return slices.ContainsFunc(all, func(w Warning) bool { return w.Kind == kind })
}

// Sentences returns each warning as a sentence.
func (all Warnings) Sentences() []string {
	texts := make([]string, len(all))
	for i, w := range all {
		texts[i] = w.String()
	}
	return texts
}

// MarshalJSON writes the sentences. To keep the parts, convert the list to a []Warning.
func (all Warnings) MarshalJSON() ([]byte, error) { return json.Marshal(all.Sentences()) }

// UnmarshalJSON reads sentences, as warnings of the kind [Sentence].
func (all *Warnings) UnmarshalJSON(text []byte) error {
	var texts []string
	if err := json.Unmarshal(text, &texts); err != nil {
		return err
	}
	*all = nil
	for _, sentence := range texts {
		*all = append(*all, Warning{Kind: Sentence, Detail: sentence})
	}
	return nil
}
