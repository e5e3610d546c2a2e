package metric

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/moments"
)

var errDamaged = errors.New("a running score does not have the numbers that it should")

// A regressionRecord is a Regression as JSON holds it.
type regressionRecord struct {
	Numbers dense.Floats     `json:"numbers"`
	Joint   *moments.Moments `json:"joint,omitempty"`
}

func (r *Regression) numbers() []*float64 {
	return slices.Concat([]*float64{&r.unit, &r.origin, &r.spread}, r.sizes.numbers(), r.squares.numbers())
}

// MarshalJSON writes the running score exactly, so that it can be merged elsewhere.
func (r *Regression) MarshalJSON() ([]byte, error) {
	return json.Marshal(regressionRecord{Numbers: valuesOf(r.numbers()), Joint: r.joint})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (r *Regression) UnmarshalJSON(text []byte) error {
	var record regressionRecord
	if err := json.Unmarshal(text, &record); err != nil {
		return err
	}
	read := Regression{joint: record.Joint}
	if err := assign(read.numbers(), record.Numbers); err != nil {
		return err
	}
	if !read.whole() {
		return errDamaged
	}
	*r = read
	return nil
}

// whole reports whether r has joint moments of the right size, or no need of them.
func (r *Regression) whole() bool {
	if r.joint == nil {
		return r.sizes.n == 0
	}
	return len(r.joint.Mean) == jointCols && r.joint.Scatter.Rows == jointCols && r.joint.Scatter.Cols == jointCols
}

// A probabilitiesRecord is a Probabilities as JSON holds it.
type probabilitiesRecord struct {
	Numbers dense.Floats `json:"numbers"`
	Scores  dense.Floats `json:"scores"` // each followed by its two counts
}

// scoredSize is how many numbers a record holds for each score.
const scoredSize = 3

func (p *Probabilities) numbers() []*float64 {
	return append(p.logLoss.numbers(), &p.ranks.totals[0], &p.ranks.totals[1])
}

// MarshalJSON writes the running score exactly, so that it can be merged elsewhere.
func (p *Probabilities) MarshalJSON() ([]byte, error) {
	scores := make([]float64, 0, scoredSize*len(p.ranks.scores))
	for _, s := range p.ranks.scores {
		scores = append(scores, s.score, s.counts[0], s.counts[1])
	}
	return json.Marshal(probabilitiesRecord{Numbers: valuesOf(p.numbers()), Scores: scores})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *Probabilities) UnmarshalJSON(text []byte) error {
	var record probabilitiesRecord
	if err := json.Unmarshal(text, &record); err != nil {
		return err
	}
	var read Probabilities
	if err := assign(read.numbers(), record.Numbers); err != nil {
		return err
	}
	if len(record.Scores)%scoredSize != 0 {
		return errDamaged
	}
	for s := range slices.Chunk(record.Scores, scoredSize) {
		read.ranks.scores = append(read.ranks.scores, scored{score: s[0], counts: [2]float64(s[1:])})
	}
	*p = read
	return nil
}

func valuesOf(fields []*float64) []float64 {
	values := make([]float64, len(fields))
	for i, field := range fields {
		values[i] = *field
	}
	return values
}

func assign(fields []*float64, values []float64) error {
	if len(values) != len(fields) {
		return errDamaged
	}
	for i, field := range fields {
		*field = values[i]
	}
	return nil
}
