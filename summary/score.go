package summary

import (
	"github.com/mercer-go/mercer/run"
)

// A Score is a model's error on rows that it did not see, with a confidence interval.
type Score struct {
	Rows   int    `json:"rows"`
	Metric string `json:"metric"` // "rmse" or "accuracy"
	Value  Number `json:"value"`
	Lower  Number `json:"lower"`
	Upper  Number `json:"upper"`
	Exact  bool   `json:"exact"` // whether the interval holds at any sample size, or is asymptotic
	// Baseline is the same metric for always predicting the training mean, or the commonest class.
	Baseline Number `json:"baseline"`
	Folds    int    `json:"folds,omitempty"` // if the score is cross-validated
}

// An Estimate is a further metric, with a confidence interval.
type Estimate struct {
	Metric string `json:"metric"`
	Value  Number `json:"value"`
	Lower  Number `json:"lower"`
	Upper  Number `json:"upper"`
}

// An Evaluation is a model's score on a table.
type Evaluation struct {
	Score
	// Metrics holds those that apply of "mae", "r2", "log_loss", "auc", and the "coverage" of intervals or sets.
	Metrics []Estimate `json:"metrics"`
	Classes []string   `json:"classes,omitempty"`
	// Confusion counts the rows of each true class, by the class predicted.
	Confusion  [][]int      `json:"confusion,omitempty"`
	Confidence float64      `json:"confidence"`
	Warnings   run.Warnings `json:"warnings"`
	// Sample holds the actual and the predicted value of up to 1,000 rows.
	Sample [][2]float64 `json:"-"`
}
