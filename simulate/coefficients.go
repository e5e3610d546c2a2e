package simulate

func coefficientExperiments() []Experiment { return nil }
