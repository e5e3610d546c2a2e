// Package simulate sets each result of the theory beside what happens, in named and seeded experiments.
package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/run"
)

// An Experiment is a claim that can be put to the test.
type Experiment struct {
	Name  string `json:"name"`
	Claim string `json:"claim"`
	run   func(*lab)
}

// Settings says how to run an experiment.
type Settings struct {
	Trials int // at each setting; 1,000 by default, and at least 50
	Seed   uint64
	Budget run.Budget
}

// Result is a table of what was observed and what theory says.
type Result struct {
	Experiment
	Columns []string       `json:"columns"`
	Rows    [][]run.Number `json:"rows"`
	// Labels names the rows. Without them, the first column is what the others depend on.
	Labels []string `json:"labels,omitempty"`
	LogX   bool     `json:"log_x"` // the scales that suit a plot
	LogY   bool     `json:"log_y"`
	Note   string   `json:"note,omitempty"`
	// Holds says that the claim was borne out, to within the chance of the trials.
	Holds bool `json:"holds"`
}

// Find returns the experiment of that name.
func Find(name string) (Experiment, error) {
	var names []string
	for _, e := range Experiments() {
		if strings.EqualFold(e.Name, name) {
			return e, nil
		}
		names = append(names, e.Name)
	}
	return Experiment{}, fmt.Errorf("there is no experiment %q; the names are %s", name, strings.Join(names, ", "))
}

// Run runs the experiment of that name.
func (s Settings) Run(ctx context.Context, name string) (*Result, error) {
	const (
		defaultTrials = 1000
		fewestTrials  = 50         // with fewer, means are not yet normal enough to be judged
		mostTrials    = 10_000_000 // already hours of work
	)
	s.Trials = cmp.Or(s.Trials, defaultTrials)
	if s.Trials < fewestTrials || s.Trials > mostTrials {
		return nil, check.Refuse("trials", "from 50 to 10,000,000", s.Trials)
	}
	e, err := Find(name)
	if err != nil {
		return nil, err
	}
	l := &lab{Result: Result{Experiment: e, Holds: true}, Settings: s, ctx: ctx, rng: rand.New(rand.NewPCG(s.Seed, 0))}
	if err := attempt(func() { e.run(l) }); err != nil {
		return nil, err
	}
	return &l.Result, nil
}
