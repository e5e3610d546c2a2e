package distinct

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/survey"
	"github.com/mercer-go/mercer/shard"
	"github.com/mercer-go/mercer/table"
)

func init() {
	pass.RegisterType[*sketchPass]()
	pass.RegisterType[*sketched]()
}

// A Counter is a [Sketch] or a [KeyCVM].
type Counter interface {
	Add(key []byte)
	AddLines(ctx context.Context, in io.Reader) (empty int64, err error)
}

// Keys says what to count in an input: the cells of a column, or else its lines.
type Keys struct {
	Column string
	Reader table.Reader
}

// AddTo counts the keys of in, and returns how many were empty, and so left out. The name is for errors.
func (k Keys) AddTo(ctx context.Context, c Counter, in io.Reader, name string) (empty int64, err error) {
	if k.Column == "" {
		return c.AddLines(ctx, in)
	}
	for cells, err := range k.Reader.Cells(ctx, in, name, k.Column) {
		if err != nil {
			return empty, err
		}
		for _, cell := range cells {
			if len(cell) == 0 {
				empty++
			} else {
				c.Add(cell)
			}
		}
	}
	return empty, nil
}

// SketchFrom returns the sketch of a column of all the shards, or of their lines, and how many keys were empty.
func (s Settings) SketchFrom(ctx context.Context, source shard.Source, column string) (sketch *Sketch, empty int64, err error) {
	if _, err := s.Sketch(); err != nil {
		return nil, 0, err
	}
	all, err := survey.Run[*sketched](parallel.New(ctx, s.Budget), source, &sketchPass{s.Epsilon, s.Delta, s.Seed, column})
	if err != nil {
		return nil, 0, err
	}
	return all.Sketch, all.Empty, nil
}

type sketchPass struct {
	Epsilon, Delta float64
	Seed           uint64
	Column         string
}

type sketched struct {
	Sketch *Sketch
	Empty  int64
}

func (p *sketchPass) Summarize(in *shard.Input) (shard.Summary, error) {
	sketch, err := Settings{p.Epsilon, p.Delta, p.Seed, in.Budget}.Sketch()
	if err != nil {
		return nil, err
	}
	empty, err := Keys{p.Column, in.Reader}.AddTo(in.Context, sketch, in.Content, in.Name)
	return &sketched{sketch, empty}, err
}

func (s *sketched) Merge(next shard.Summary) error {
	s.Empty += next.(*sketched).Empty
	return s.Sketch.Merge(next.(*sketched).Sketch)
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
