package simulate

func predictionExperiments() []Experiment { return nil }
