package simulate

func beyondExperiments() []Experiment { return nil }
