// Package auto is the automatic fit: an average of a few kernel ridge models that learn their own metric, with
// conformal intervals or class sets. docs/automatic-fit.md describes the method.
package auto

import (
	"cmp"
	"strings"

	"github.com/mercer-go/mercer/internal/solver/conformal"
	"github.com/mercer-go/mercer/kernel"
)

// Model is the average of one ensemble or several, each with the conformity scores of rows that it never saw.
// One gives split conformal prediction, and several give CV+.
type Model struct {
	Features  int         `json:"features"`
	Classes   int         `json:"classes"` // zero for a regression
	Ensembles []*ensemble `json:"ensembles"`
	// NonNegative says that every training target was, and so is every prediction and lower end.
	NonNegative bool `json:"non_negative"`
	// Unit is a power of two that the targets were divided by, so that their squares stay in range.
	Unit float64 `json:"unit"`
	// Calibration has a fold for each ensemble.
	Calibration *conformal.Calibration `json:"calibration"`
}

// outputs returns how many an ensemble has: the probabilities, or the prediction and its spread.
func (m *Model) outputs() int { return cmp.Or(m.Classes, 2) }

// restored returns a value in the target's own units.
func (m *Model) restored(v float64) float64 {
	if m.NonNegative {
		v = max(v, 0)
	}
	return v * m.Unit
}

// Shares returns the share of each kind of model in the average.
func (m *Model) Shares() map[string]float64 {
	shares := map[string]float64{}
	for _, e := range m.Ensembles {
		for _, member := range e.Members {
			shares[describe(member.model.Kernel(), member.Family)] += member.Share / float64(len(m.Ensembles))
		}
	}
	return shares
}

// Centers returns how many training rows the members hold, of which some may be the same.
func (m *Model) Centers() (rows int) {
	for _, e := range m.Ensembles {
		for _, part := range e.parts() {
			rows += part.model.Size()
		}
	}
	return rows
}

// describe names a kind of model, such as "laplacian on ranks".
func describe(k kernel.Kernel, family string) string {
	name, _, _ := strings.Cut(k.String(), "(")
	if name == family {
		return name
	}
	return name + " on " + family
}
