package simulate

import "slices"

// Experiments lists them all.
func Experiments() []Experiment {
	return slices.Concat(
		theoryExperiments(), coefficientExperiments(), scoreExperiments(), tuningExperiments(),
		predictionExperiments(), beyondExperiments(), driftExperiments(), boundExperiments(),
	)
}
