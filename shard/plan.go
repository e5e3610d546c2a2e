package shard

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/pass"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// ErrPending ends a computation on a [Plan] that has come to a pass which the shards have yet to make.
var ErrPending = errors.New("the shards have a pass to make")

// A Plan is a source whose passes are made elsewhere, one a round. Run the computation on it until that ends without
// [ErrPending]. Between two runs, call Map for every shard, anywhere, and Advance with the parts. Each run is handed
// the summaries of the earlier rounds again, so it must ask for the same passes.
type Plan struct {
	saved  savedPlan
	replay int
}

type savedPlan struct {
	ID      string   `json:"id"`
	Command []string `json:"command"`
	Shards  []string `json:"shards"`
	Rows    []int    `json:"rows"`
	Rounds  []round  `json:"rounds"`
}

type round struct {
	Digest  []byte          `json:"digest"`            // of the pass
	Pass    json.RawMessage `json:"pass,omitempty"`    // while the round is pending
	Summary json.RawMessage `json:"summary,omitempty"` // once it is not
}

// NewPlan returns a plan for the named shards. The command is kept for the caller, to say what the computation is.
func NewPlan(shards, command []string) *Plan {
	rows := make([]int, len(shards))
	return &Plan{saved: savedPlan{ID: rand.Text(), Command: command, Shards: shards, Rows: rows}}
}

// Shards names them.
func (p *Plan) Shards() []string { return slices.Clone(p.saved.Shards) }

// Command returns what NewPlan was given.
func (p *Plan) Command() []string { return slices.Clone(p.saved.Command) }

// Rows counts those of each shard.
func (p *Plan) Rows() []int { return slices.Clone(p.saved.Rows) }

// Round returns the number of the latest round, from 1, and whether it awaits its parts.
func (p *Plan) Round() (number int, pending bool) {
	number = len(p.saved.Rounds)
	return number, number > 0 && p.saved.Rounds[number-1].Summary == nil
}

// Run returns the outcome of an earlier round, or begins a new one and returns [ErrPending].
func (p *Plan) Run(_ context.Context, _ run.Budget, next Pass) (Summary, error) {
	text, err := json.Marshal(pass.Tagged[Pass]{Value: next})
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(text)
	if p.replay == len(p.saved.Rounds) {
		p.saved.Rounds = append(p.saved.Rounds, round{Digest: digest[:], Pass: text})
	}
	r := p.saved.Rounds[p.replay]
	if !bytes.Equal(r.Digest, digest[:]) {
		return nil, check.Data("round %d of the plan is not the pass that this run needs: "+
			"every merge must use the same release, memory and kind of processor", p.replay+1)
	}
	if r.Summary == nil {
		p.replay = 0
		return nil, ErrPending
	}
	p.replay++
	return decode[Summary](r.Summary)
}

func decode[T any](text json.RawMessage) (T, error) {
	var tagged pass.Tagged[T]
	if err := tagged.UnmarshalJSON(text); err != nil {
		return tagged.Value, archive.Damaged("%v", err)
	}
	return tagged.Value, nil
}

func (p *Plan) pending() (*round, error) {
	number, pending := p.Round()
	if !pending {
		return nil, check.Data("the plan has no round left to run")
	}
	return &p.saved.Rounds[number-1], nil
}

// Map makes the pending pass over the shard with that index, whose bytes are content.
func (p *Plan) Map(ctx context.Context, index int, content io.Reader, reader table.Reader) (*Part, error) {
	r, err := p.pending()
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(p.saved.Shards) {
		return nil, check.Data("the plan has shards 0 to %d, and no shard %d", len(p.saved.Shards)-1, index)
	}
	pending, err := decode[Pass](r.Pass)
	if err != nil {
		return nil, err
	}
	in := &Input{Context: ctx, Budget: reader.Budget, Index: index, Name: p.saved.Shards[index]}
	in.Content, in.Reader = content, reader
	in.Budget.Progress = nil // the reader shows it
	summary, rows, err := in.summarize(pending, p.saved.Rows)
	if err != nil {
		return nil, err
	}
	return &Part{tag{Plan: p.saved.ID, Round: len(p.saved.Rounds), First: index, Rows: []int{rows}}, summary}, nil
}

// Advance ends the pending round with the part that covers all the shards.
func (p *Plan) Advance(all *Part) error {
	r, err := p.pending()
	if err != nil {
		return err
	}
	if err := p.admit(all.tag, "the part"); err != nil {
		return err
	}
	if err := p.missing(0, all.First); err != nil {
		return err
	}
	if err := p.missing(all.end(), len(p.saved.Shards)); err != nil {
		return err
	}
	text, err := json.Marshal(pass.Tagged[Summary]{Value: all.summary})
	if err != nil {
		return err
	}
	r.Pass, r.Summary = nil, text
	p.saved.Rows = all.Rows
	p.replay = 0
	return nil
}

const planKind = "shard plan"

// Save writes the plan in a form that [LoadPlan] reads.
func (p *Plan) Save(w io.Writer) error { return archive.Write(w, planKind, p.saved) }

// LoadPlan reads a plan that [Plan.Save] wrote.
func LoadPlan(r io.Reader) (*Plan, error) {
	p := &Plan{}
	if err := archive.Read(r, planKind, &p.saved); err != nil {
		return nil, err
	}
	return p, archive.Expect(len(p.saved.Shards) > 0 && len(p.saved.Rows) == len(p.saved.Shards))
}
