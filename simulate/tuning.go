package simulate

func tuningExperiments() []Experiment { return nil }
