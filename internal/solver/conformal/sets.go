package conformal

import "sort"

// Sets gives the class sets of one confidence. It is safe for concurrent use.
//
// A class is ranked against the scored rows of that class alone, so each has the level. One with too few is in every
// set. Where many classes have too few, sets that held them all would say nothing, so those are ranked together.
type Sets struct {
	tails []*tail // by class
	// Pooled counts the classes that have the level only together.
	Pooled int
}

// mostUnranked is the most classes that are in every set for want of rows.
const mostUnranked = 10

// Sets returns those of a classifier.
func (c *Calibration) Sets(confidence float64) *Sets {
	value := func(s Score) float64 { return s.Value }
	tailOf := func(scores []Score, effect float64) *tail {
		return new(newTail(scores, c.Folds, beyond(len(scores), effect, 1-confidence), value))
	}
	s := &Sets{tails: make([]*tail, len(c.DesignEffects))}
	var short []int
	var pool []Score
	poolEffect := 1.0
	for class, effect := range c.DesignEffects {
		scores := c.scores(c.rowsOf(class))
		s.tails[class] = tailOf(scores, effect)
		if s.tails[class].rank < 1 || c.Marginal {
			short = append(short, class)
			pool = append(pool, scores...)
			poolEffect = max(poolEffect, effect)
		}
	}
	if len(short) <= mostUnranked && !c.Marginal {
		return s
	}
	pooled := tailOf(pool, poolEffect)
	for _, class := range short {
		s.tails[class] = pooled
	}
	s.Pooled = len(short)
	return s
}

// Holds reports whether a new row's set holds a class, from each fold's probability of it: whether enough scored rows
// fitted their own class no better. It allocates nothing.
func (s *Sets) Holds(class int, probabilities []float64) bool {
	t := s.tails[class]
	worse := 0
	for fold, scores := range t.byFold {
		worse += sort.Search(len(scores), func(i int) bool { return scores[i] < -probabilities[fold] })
	}
	return worse >= t.rank
}
