package summary

import (
	"github.com/mercer-go/mercer/run"
)

// A Score is a model's error on rows that it did not see, with a confidence interval.
type Score struct {
	Rows int `json:"rows"`
	// Units is how many independent parts the interval counts: groups, sets of copied rows, stretches of time, or else
	// rows. It is zero in a file from before they were counted.
	Units int `json:"units,omitempty"`
	// UnitsEstimated says that they were too many to count, so that their number may be off by 2%.
	UnitsEstimated bool `json:"units_estimated,omitempty"`

	Metric string `json:"metric"` // "rmse" or "accuracy"
	Value  Number `json:"value"`
	Lower  Number `json:"lower"`
	Upper  Number `json:"upper"`
	Exact  bool   `json:"exact"` // whether the interval holds at any sample size, or is approximate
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
	Class  string `json:"class,omitempty"` // that was covered least
}

// An Evaluation is a model's score on a table.
type Evaluation struct {
	Score
	// Metrics holds those that apply of "mae", "r2", "log_loss", "auc", the "coverage" of intervals or sets, their mean
	// "interval_width" or "set_size", and the "worst_class_coverage" of sets.
	Metrics []Estimate `json:"metrics"`
	// NoInterval counts the rows without a finite interval, such as those far beyond the data.
	// Coverage leaves them out.
	NoInterval int      `json:"rows_without_interval,omitempty"`
	Classes    []string `json:"classes,omitempty"`
	// Confusion counts the rows of each true class, by the class predicted.
	Confusion  [][]int      `json:"confusion,omitempty"`
	Confidence float64      `json:"confidence"`
	Warnings   run.Warnings `json:"warnings"`
	// Sample holds the actual and the predicted value of up to 1,000 rows.
	Sample [][2]float64 `json:"-"`
}
