package mercer

import (
	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/summary"
)

// These are the words of the settings, and the descriptions of a model and of its scores.
type (
	// Method is a way to fit.
	Method = summary.Method
	// Task is what a model predicts.
	Task = summary.Task
	// Missing is what a fit does with a row that lacks a cell.
	Missing = summary.Missing
	// Scale is how numeric columns are scaled.
	Scale = feature.Scale

	// Novelty is the kind of a [Note].
	Novelty = feature.Novelty

	// Summary describes a fitted model.
	Summary = summary.Model
	// SetAside is a column that the automatic fit did not use.
	SetAside = summary.SetAside
	// A Share is a named part of a whole.
	Share = summary.Share
	// A Coefficient is one row of a coefficient table.
	Coefficient = summary.Coefficient

	// An Evaluation is a model's score on a table.
	Evaluation = summary.Evaluation
	// A Score is a model's error on rows that it did not see, with a confidence interval.
	Score = summary.Score
	// An Estimate is a further metric, with a confidence interval.
	Estimate = summary.Estimate

	// Number is a float64 that JSON holds as null if it is undefined or infinite.
	Number = run.Number
)

// The kinds of [Note].
const (
	Outside = feature.Outside // a number or a date beyond the range of the training rows
	Unseen  = feature.Unseen  // a level that training never saw, or that was too rare there for a feature
	Filled  = feature.Filled  // a missing cell, for which a guess stands in
)
