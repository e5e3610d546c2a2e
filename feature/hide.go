package feature

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/mercer-go/mercer/internal/labels"
)

// leastRows is in how many training rows a level must be, at the least, for a shared encoding to hold its text.
const leastRows = 5

var mailAddress = regexp.MustCompile(`\S@\S+\.\pL`)

// isPrivate reports whether a level could point to a person. Rows is for an input that does not know its own.
func (in *Input) isPrivate(level, rows int) bool {
	count := math.Round(in.Shares[level] * float64(cmp.Or(in.Rows, rows)))
	text := in.Levels[level]
	return text != "" && (count < float64(cmp.Or(in.PublicRows, leastRows)) || mailAddress.MatchString(text))
}

// Hidden returns the same encoding without the text of any identifier, or of a level that fewer than five training rows
// had. It finds those levels by their hashes, and names their features by stand-ins. The hashes are salted with the
// levels, and with what else tells the model from others. Rows counts its training rows.
func (e *Encoding) Hidden(model string, rows int) (*Encoding, error) {
	if e.stored.Hidden != nil {
		return e, nil
	}
	seasoning := []string{fmt.Sprint(model, rows)}
	for _, in := range e.watched {
		seasoning = append(append(seasoning, in.Name), in.Levels...)
	}
	s := e.stored
	watched := slices.Clone(e.watched)
	salt := labels.NewSalt(seasoning)
	hidden := map[int][]labels.Hidden{}
	for i := range watched {
		in := &watched[i]
		in.Levels = slices.Clone(in.Levels)
		for level, text := range in.Levels {
			if in.isPrivate(level, rows) {
				h := labels.Hide(salt, level, text)
				hidden[i] = append(hidden[i], h)
				in.Levels[level] = h.StandIn()
			}
		}
	}
	if len(hidden) == 0 {
		return e, nil
	}
	s.Inputs, s.Constants = watched[:len(s.Inputs)], watched[len(s.Inputs):]
	s.Salt, s.Hidden = salt, hidden
	return newEncoding(s)
}
