package run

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
	SearchCutShort  WarningKind = "search cut short"
	SmallerSubset   WarningKind = "smaller subset"
	WrongDirection  WarningKind = "wrong direction" // of an isotonic fit
)

var fittingSentences = map[WarningKind]string{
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
	SearchCutShort: "the search stopped at its time limit: this is the best subset found, " +
		"and no other of its size has an RSS more than {detail} lower",
	SmallerSubset:  "the subset has {count} terms, not {detail}, because no more add anything",
	WrongDirection: "the fit is {detail}, but the data go the other way: see the setting decreasing",
}
