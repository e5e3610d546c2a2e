package labels

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"

	"github.com/mercer-go/mercer/table"
)

// A Digest is the start of the SHA-256 hash of a salt and a form of a label. Its text is hexadecimal.
type Digest [8]byte

// MarshalText writes the digest.
func (d Digest) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, d[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (d *Digest) UnmarshalText(text []byte) error {
	if hex.DecodedLen(len(text)) != len(d) {
		return hex.ErrLength
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// A Salt makes the digests of one model useless for looking up those of another.
type Salt = Digest

// NewSalt returns the salt that follows from some texts.
func NewSalt(texts []string) Salt {
	var salt Salt
	for _, text := range texts {
		salt = digest(salt, exactForm, text)
	}
	return salt
}

// These tell apart the forms by which a label is found.
const (
	exactForm  = 'e'
	foldedForm = 'f'
	numberForm = 'n'
)

func digest[T string | []byte](salt Salt, form byte, text T) Digest {
	var buffer [256]byte // which spares an allocation for any usual label
	message := append(append(buffer[:0], salt[:]...), form)
	sum := sha256.Sum256(append(message, text...))
	return Digest(sum[:])
}

func (d Digest) ofNumber(v float64) Digest {
	var bits [8]byte
	binary.LittleEndian.PutUint64(bits[:], math.Float64bits(v+0)) // adding zero turns −0 into 0
	return digest(d, numberForm, bits[:])
}

// A Hidden label can be found by its text, but does not hold it.
type Hidden struct {
	Index  int     `json:"index"` // among the labels
	Exact  Digest  `json:"exact"`
	Folded Digest  `json:"folded"`
	Number *Digest `json:"number,omitempty"`
}

// Hide returns what stands for the label at an index.
func Hide(salt Salt, index int, label string) Hidden {
	h := Hidden{Index: index, Exact: digest(salt, exactForm, label), Folded: digest(salt, foldedForm, table.Fold(label))}
	if v, ok := numberOf(label); ok {
		h.Number = new(salt.ofNumber(v))
	}
	return h
}

// StandIn returns a name to show in place of the label, such as "#1f0c3a9e55b2".
func (h Hidden) StandIn() string {
	const shown = 6 // bytes, so that two of 50,000 labels almost never look alike
	return "#" + hex.EncodeToString(h.Exact[:shown])
}
