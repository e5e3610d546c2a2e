package simulate

func boundExperiments() []Experiment { return nil }
