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
	Groups  groupingRecord   `json:"groups,omitzero"`
}

func (r *Regression) numbers() []*float64 {
	own := []*float64{&r.unit, &r.origin, &r.spread, &r.extremes[0], &r.extremes[1]}
	return slices.Concat(own, r.sizes.numbers(), r.squares.numbers())
}

// MarshalJSON writes the running score exactly, so that it can be merged elsewhere.
func (r *Regression) MarshalJSON() ([]byte, error) {
	return json.Marshal(regressionRecord{Numbers: valuesOf(r.numbers()), Joint: r.joint, Groups: r.record()})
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
	if err := read.restore(record.Groups); err != nil {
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
	Numbers dense.Floats   `json:"numbers"`
	Scores  dense.Floats   `json:"scores"`
	Groups  groupingRecord `json:"groups,omitzero"`
}

func (p *Probabilities) numbers() []*float64 { return append(p.logLoss.numbers(), &p.mistakes) }

// MarshalJSON writes the running score exactly, so that it can be merged elsewhere.
func (p *Probabilities) MarshalJSON() ([]byte, error) {
	return json.Marshal(probabilitiesRecord{Numbers: valuesOf(p.numbers()), Scores: p.ranks.flat(), Groups: p.record()})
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
	if err := read.ranks.restore(record.Scores); err != nil {
		return err
	}
	if err := read.restore(record.Groups); err != nil {
		return err
	}
	for _, c := range read.cells {
		read.grouped += len(c.scores[0].scores) + len(c.scores[1].scores)
	}
	*p = read
	return nil
}

// scoredSize is how many numbers a record holds for each score.
const scoredSize = 3

// flat lists each score, followed by its two counts.
func (r *ranking) flat() (numbers dense.Floats) {
	for _, s := range r.scores {
		numbers = append(numbers, s.score, s.counts[0], s.counts[1])
	}
	return numbers
}

func (r *ranking) restore(numbers dense.Floats) error {
	if len(numbers)%scoredSize != 0 {
		return errDamaged
	}
	for s := range slices.Chunk(numbers, scoredSize) {
		r.scores = append(r.scores, scored{score: s[0], counts: [2]float64(s[1:])})
		r.totals[0] += s[1]
		r.totals[1] += s[2]
	}
	return nil
}

// A hitsRecord is a Hits as JSON holds it.
type hitsRecord struct {
	Hits   int            `json:"hits"`
	Rows   int            `json:"rows"`
	Groups groupingRecord `json:"groups,omitzero"`
}

// MarshalJSON writes the running score exactly, so that it can be merged elsewhere.
func (h *Hits) MarshalJSON() ([]byte, error) {
	return json.Marshal(hitsRecord{Hits: h.hits, Rows: h.rows, Groups: h.record()})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (h *Hits) UnmarshalJSON(text []byte) error {
	var record hitsRecord
	if err := json.Unmarshal(text, &record); err != nil {
		return err
	}
	read := Hits{hits: record.Hits, rows: record.Rows}
	if err := read.restore(record.Groups); err != nil {
		return err
	}
	*h = read
	return nil
}

// A groupingRecord is a grouping as JSON holds it.
type groupingRecord struct {
	Cells  []cellRecord `json:"cells"`
	Shared bool         `json:"shared"`
	InTime bool         `json:"in_time,omitempty"`
	Shift  uint         `json:"shift,omitempty"`
}

type cellRecord struct {
	Key    uint64          `json:"key"`
	Rows   float64         `json:"rows"`
	Sums   dense.Floats    `json:"sums"`
	Scores [2]dense.Floats `json:"scores,omitzero"`
}

func (g *grouping) record() groupingRecord {
	record := groupingRecord{Shared: g.shared, InTime: g.inTime, Shift: g.shift}
	for _, key := range g.keys() {
		c := g.cells[key]
		scores := [2]dense.Floats{c.scores[0].flat(), c.scores[1].flat()}
		record.Cells = append(record.Cells, cellRecord{Key: key, Rows: c.rows, Sums: c.sums[:], Scores: scores})
	}
	return record
}

func (g *grouping) restore(record groupingRecord) error {
	if len(record.Cells) > mostCells {
		return errDamaged
	}
	g.shared, g.inTime, g.shift = record.Shared, record.InTime, record.Shift
	for _, saved := range record.Cells {
		if len(saved.Sums) != cellSums || saved.Rows < 1 || g.shared && saved.Key >= mostCells {
			return errDamaged
		}
		c := g.cellAt(saved.Key)
		c.rows, c.sums = saved.Rows, [cellSums]float64(saved.Sums)
		for class, scores := range saved.Scores {
			if err := c.scores[class].restore(scores); err != nil {
				return err
			}
		}
	}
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
