package shard

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/file/archive"
	"github.com/mercer-go/mercer/table"
)

// A kind is a registered pass.
type kind struct{ pass, summary reflect.Type }

var kinds = map[string]kind{}

// Register gives a pass and its summary, both pointers, the name that they have in files. Call it from an init function.
func Register[P Pass, S Summary](name string) {
	kinds[name] = kind{reflect.TypeFor[P](), reflect.TypeFor[S]()}
}

func decode[T any](t reflect.Type, text json.RawMessage) (value T, err error) {
	if t == nil {
		return value, archive.Damaged("it holds a pass that this Mercer does not know")
	}
	pointer := reflect.New(t.Elem()).Interface()
	if err := json.Unmarshal(text, pointer); err != nil {
		return value, archive.Damaged("%v", err)
	}
	return pointer.(T), nil
}

// ErrPending ends a computation on a [Plan] that has come to a pass which the shards have yet to make.
var ErrPending = errors.New("the shards have a pass to make")

// A Plan is a source whose passes are made elsewhere, one a round. Run the computation on it until that ends without
// [ErrPending]. Between two runs, call Map for every shard, anywhere, and Advance with the parts. Each run is handed the
// summaries of the earlier rounds again, so it must ask for the same passes.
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
	Kind    string          `json:"kind"`
	Pass    json.RawMessage `json:"pass"`
	Summary json.RawMessage `json:"summary,omitempty"` // absent while the round is pending
}

// NewPlan returns a plan for the named shards. The command is kept for the caller, to say what the computation is.
func NewPlan(shards, command []string) *Plan {
	return &Plan{saved: savedPlan{ID: rand.Text(), Command: command, Shards: shards, Rows: make([]int, len(shards))}}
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
func (p *Plan) Run(_ context.Context, build func() (Pass, error)) (Pass, Summary, error) {
	if p.replay == len(p.saved.Rounds) {
		pass, err := build()
		if err != nil {
			return nil, nil, err
		}
		var next round
		for name, k := range kinds {
			if k.pass == reflect.TypeOf(pass) {
				next.Kind = name
			}
		}
		if next.Pass, err = json.Marshal(pass); err != nil || next.Kind == "" {
			return nil, nil, cmp.Or(err, fmt.Errorf("the pass %T is not registered", pass))
		}
		p.saved.Rounds = append(p.saved.Rounds, next)
	}
	r := p.saved.Rounds[p.replay]
	if r.Summary == nil {
		return nil, nil, ErrPending
	}
	p.replay++
	pass, errPass := decode[Pass](kinds[r.Kind].pass, r.Pass)
	summary, err := decode[Summary](kinds[r.Kind].summary, r.Summary)
	return pass, summary, cmp.Or(errPass, err)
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
	pass, err := decode[Pass](kinds[r.Kind].pass, r.Pass)
	if err != nil {
		return nil, err
	}
	summary, rows, err := summarize(pass, &Input{Context: ctx, Reader: reader, Content: content, Name: p.saved.Shards[index], Index: index}, p.saved.Rows)
	if err != nil {
		return nil, err
	}
	return &Part{tag{p.saved.ID, len(p.saved.Rounds), index, []int{rows}}, summary}, nil
}

// Advance ends the pending round with the part that covers all the shards.
func (p *Plan) Advance(all *Part) error {
	r, err := p.pending()
	if err == nil {
		err = cmp.Or(p.admit(all.tag, "the part"), p.missing(0, all.First), p.missing(all.end(), len(p.saved.Shards)))
	}
	if err == nil {
		r.Summary, err = json.Marshal(all.summary)
		p.saved.Rows, p.replay = all.Rows, 0
	}
	return err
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
