package distinct

import (
	"bytes"
	"encoding/json"
	"io"
	"math"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/file/archive"
)

const sketchKind = "distinct sketch"

type savedSketch struct {
	Epsilon float64 `json:"epsilon"`
	Delta   float64 `json:"delta"`
	Seed    uint64  `json:"seed"`
	Size    int     `json:"size"`
	Items   int64   `json:"items"`
}

// Save writes the sketch in a form that [Load] reads.
func (s *Sketch) Save(w io.Writer) error {
	hashes := s.smallest()
	patterns := make([]float64, len(hashes))
	for i, hash := range hashes {
		patterns[i] = math.Float64frombits(hash)
	}
	saved := savedSketch{
		Epsilon: s.settings.Epsilon,
		Delta:   s.settings.FailureChance(),
		Seed:    s.settings.Seed,
		Size:    s.size,
		Items:   s.items,
	}
	return archive.Write(w, sketchKind, saved, archive.Vector(patterns))
}

// Load reads a sketch that [Sketch.Save] wrote.
func Load(r io.Reader) (*Sketch, error) {
	var saved savedSketch
	var patterns dense.Mat
	if err := archive.Read(r, sketchKind, &saved, &patterns); err != nil {
		return nil, err
	}
	settings := Settings{Epsilon: saved.Epsilon, Seed: saved.Seed}
	settings, err := settings.WithFailureChance(saved.Delta).complete()
	held := len(patterns.Data)
	consistent := err == nil && saved.Size >= max(leastSize, held) && saved.Items >= int64(held)
	if err := archive.Expect(consistent); err != nil {
		return nil, err
	}
	s, err := settings.sketch(saved.Size)
	if err != nil {
		return nil, err
	}
	s.items = saved.Items
	for _, pattern := range patterns.Data {
		s.insert(math.Float64bits(pattern))
	}
	return s, nil
}

// MarshalJSON writes what Save does, as a string.
func (s *Sketch) MarshalJSON() ([]byte, error) {
	var saved bytes.Buffer
	if err := s.Save(&saved); err != nil {
		return nil, err
	}
	return json.Marshal(saved.Bytes())
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *Sketch) UnmarshalJSON(text []byte) error {
	var saved []byte
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	read, err := Load(bytes.NewReader(saved))
	if err == nil {
		*s = *read
	}
	return err
}
