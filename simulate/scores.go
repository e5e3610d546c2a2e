package simulate

func scoreExperiments() []Experiment { return nil }
