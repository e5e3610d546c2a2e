package simulate

func driftExperiments() []Experiment { return nil }
