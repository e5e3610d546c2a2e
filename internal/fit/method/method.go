// Package method holds the ways to fit a table. Each is one file with a type that implements [Method], and one line in
// [All]. Its declared parameters give it its validation, its flags and its help. docs/architecture.md has an example.
package method

import (
	"context"
	"fmt"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/summary"
	"github.com/mercer-go/mercer/table"
)

// All lists the methods, in the order of the help.
var All = []Method{
	automatic{},
	leastSquares{},
	ridge{},
	bestSubset{},
	logistic{},
	neighbors{},
	supportVectors{},
	kernelRidge{},
	lipschitz{},
	convex{},
	isotonic{},
}

// A Method is a way to fit.
type Method interface {
	Declare() Declaration
	// Needs says how the method wants its rows, or refuses parameters that do not go together. Each is valid by itself.
	Needs(v Values) (prepare.Needs, error)
	Fit(job *Job) (*Learner, error)
}

// A Declaration says what a method is, and what it takes.
type Declaration struct {
	Name       summary.Method
	Help       string
	Task       summary.Task // the only one that it can do, if any
	Parameters []Parameter
	Formats    []Format // of the learners that it makes
}

// Find returns the method of that name.
func Find(name summary.Method) (Method, error) {
	var names []summary.Method
	for _, m := range All {
		if m.Declare().Name == name {
			return m, nil
		}
		names = append(names, m.Declare().Name)
	}
	return nil, check.Refuse("method", fmt.Sprint("one of ", names), name)
}

// A Job is what a method fits. The method describes its model in the summary, and changes nothing else.
type Job struct {
	*prepare.Data
	Values
	Seed uint64
	// Rehearsed, if set, is the notes of the same method's fit to the earlier rows. None are then held out.
	Rehearsed any
	Summary   *summary.Model
}

func (j *Job) ctx() context.Context { return j.Team.Context() }

func (j *Job) budget() run.Budget { return j.Team.Budget }

func (j *Job) warn(w run.Warning) { j.Summary.Warnings = append(j.Summary.Warnings, w) }

// isNamedTime reports whether an input is the column that the settings name as the time.
func (j *Job) isNamedTime(in *feature.Input) bool {
	return table.Fold(in.Name) == table.Fold(j.Summary.Time)
}

// matrices returns the training rows of a method that needs them all in memory.
func (j *Job) matrices() batch.Rows { return j.Train.(batch.Rows) }

// tuned records the trials of a setting, and the error at the value that was chosen.
func (j *Job) tuned(setting string, chosen float64, trials []run.Trial) {
	if trials == nil {
		return
	}
	j.Summary.Tuning, j.Summary.TunedOver = trials, setting
	for _, t := range trials {
		if t.Settings[setting] == chosen {
			j.Summary.TuningError = number(t.Error)
		}
	}
}

func number(v float64) *run.Number { return new(run.Number(v)) }
