package distinct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/mercer-go/mercer/internal/compute/check"
)

// CVMSettings adds what the algorithm of Chakraborty, Vinodchandran and Meel needs.
type CVMSettings struct {
	Settings
	// MaxItems bounds the stream's length in advance, and sets the buffer with Epsilon and Confidence.
	// It is 2⁴⁰ by default.
	MaxItems int64
	// Printed chooses the form of the paper, which drops each member of a full buffer with probability ½ and can
	// fail. The default, by Karayel and others, keeps exactly half, never fails, and is unbiased.
	Printed bool
}

// ErrFailed is the printed form's outcome when a halving drops nothing. Confidence allows for its chance.
var ErrFailed = errors.New("the CVM algorithm failed: a halving of its buffer dropped nothing")

// A CVM holds each distinct item so far with probability 2⁻ᴴ, H being the number of halvings. Two cannot be merged,
// because an item that both saw would get two chances. It is for one goroutine at a time.
type CVM[T comparable] struct {
	settings CVMSettings
	size     int
	buffer   set[T]
	halvings int
	coins    rand.PCG
	items    int64
	failed   bool
}

const (
	// defaultMaxItems is longer than any real stream. The buffer grows only with its logarithm.
	defaultMaxItems = 1 << 40
	// itemBytes is the memory for each item of the buffer: the item, up to six slots, and some to spare.
	itemBytes = 48
)

// NewCVM returns an empty counter.
func NewCVM[T comparable](s CVMSettings) (*CVM[T], error) {
	var err error
	if s.Settings, err = s.complete(); err != nil {
		return nil, err
	}
	s.MaxItems = cmp.Or(s.MaxItems, defaultMaxItems)
	if err := check.Positive("max-items", float64(s.MaxItems)); err != nil {
		return nil, err
	}
	size := s.bufferSize()
	if err := s.reserve(itemBytes * size); err != nil {
		return nil, err
	}
	c := &CVM[T]{settings: s, size: int(size), buffer: newSet[T](), coins: *rand.NewPCG(s.Seed, 0)}
	if !s.Printed {
		c.size += c.size % 2 // so that it has an exact half
	}
	if !s.Budget.Fits(2 * itemBytes * size) { // to grow by doubling leaves as much again for the collector
		c.buffer.reserve(c.size)
	}
	return c, nil
}

// bufferSize is ⌈12/ε² · ln(3m/δ)⌉ for a stream of at most m items, or in the printed form ⌈12/ε² · log₂(8m/δ)⌉.
func (s CVMSettings) bufferSize() float64 {
	m := float64(s.MaxItems)
	logarithm := math.Log(3 * m / s.FailureChance())
	if s.Printed {
		logarithm = math.Log2(8 * m / s.FailureChance())
	}
	return math.Ceil(12 / (s.Epsilon * s.Epsilon) * logarithm)
}

// Add counts an item.
func (c *CVM[T]) Add(item T) {
	c.items++
	c.add(item, c.buffer.hash(item))
}

func (c *CVM[T]) add(item T, hash uint64) {
	// Removing the item and inserting it again with probability p comes to this.
	if c.halvings > 0 && c.coins.Uint64()>>(64-c.halvings) != 0 {
		if c.buffer.mayHold(hash) {
			c.buffer.remove(item, hash)
		}
		return
	}
	c.buffer.insert(item, hash)
	if len(c.buffer.items) >= c.size && !c.failed {
		c.halve()
	}
}

func (c *CVM[T]) halve() {
	rng := rand.New(&c.coins)
	left, wanted := c.size, c.size/2
	c.buffer.keep(func() bool {
		if c.settings.Printed {
			return rng.IntN(2) == 0
		}
		// Selection sampling, which makes every half equally likely.
		kept := rng.IntN(left) < wanted
		left--
		if kept {
			wanted--
		}
		return kept
	})
	c.halvings++
	c.failed = len(c.buffer.items) == c.size
}

// Count returns the count so far, or [ErrFailed]. A stream longer than MaxItems is an error too.
func (c *CVM[T]) Count() (Count, error) {
	switch {
	case c.failed:
		return Count{}, ErrFailed
	case c.halvings == 0:
		return exactly(len(c.buffer.items), c.items), nil
	case c.items > c.settings.MaxItems:
		wanted := fmt.Sprint("at least the stream's length, ", c.items)
		return Count{}, check.Refuse("max-items", wanted, c.settings.MaxItems)
	}
	estimate := math.Ldexp(float64(len(c.buffer.items)), c.halvings)
	count := Count{
		Lower: math.Floor(estimate / (1 + c.settings.Epsilon)),
		Upper: math.Ceil(estimate / (1 - c.settings.Epsilon)),
		Items: c.items,
	}.clamped(c.size)
	count.Estimate = estimate // clamping would bias it
	count.Lower = min(count.Lower, estimate)
	count.Upper = max(count.Upper, estimate)
	return count, nil
}

// A KeyCVM is a CVM of byte strings. It holds their 64-bit hashes, so its memory does not depend on their length.
type KeyCVM struct{ hashes *CVM[uint64] }

// NewKeyCVM returns an empty counter.
func NewKeyCVM(s CVMSettings) (*KeyCVM, error) {
	c, err := NewCVM[uint64](s)
	if err != nil {
		return nil, err
	}
	c.buffer.hash = func(hash uint64) uint64 { return hash }
	return &KeyCVM{c}, nil
}

// Add counts a key.
func (c *KeyCVM) Add(key []byte) { c.hashes.Add(xxh3.HashSeed(key, c.hashes.settings.Seed)) }

// AddLines is as for a [Sketch].
func (c *KeyCVM) AddLines(ctx context.Context, in io.Reader) (empty int64, err error) {
	return hashLines(ctx, c.hashes.settings.Settings, in, func(hashes []uint64) {
		c.hashes.items += int64(len(hashes))
		for _, hash := range hashes {
			c.hashes.add(hash, hash)
		}
	})
}

// Count is as for a [CVM].
func (c *KeyCVM) Count() (Count, error) { return c.hashes.Count() }
