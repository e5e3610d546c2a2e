package distinct

import (
	"context"
	"io"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"
	"gonum.org/v1/gonum/mathext"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/file/archive"
)

// A Sketch holds the k smallest 64-bit hashes of its keys (k minimum values). Its count depends only on the set of
// keys, and not on their order or on how they were shared among merged sketches. It is for one goroutine at a time.
type Sketch struct {
	settings Settings
	size     int      // k
	bound    uint64   // every hash up to this is held
	slots    []uint64 // an open-addressed set; zero is empty
	held     int
	items    int64
}

// Sketch returns an empty sketch.
func (s Settings) Sketch() (*Sketch, error) {
	s, err := s.complete()
	if err != nil {
		return nil, err
	}
	// n times the k-th smallest of n uniform numbers has tails within those of Gamma(k), and the estimate is (k−1)/that.
	size := 2 + sort.Search(1<<40, func(i int) bool {
		k := float64(i + 2)
		return mathext.GammaIncReg(k, (k-1)/(1+s.Epsilon))+mathext.GammaIncRegComp(k, (k-1)/(1-s.Epsilon)) <= s.Delta
	})
	return s.sketch(max(size, 64))
}

func (s Settings) sketch(size int) (*Sketch, error) {
	if err := s.reserve(100 * float64(size)); err != nil {
		return nil, err
	}
	return &Sketch{settings: s, size: size, bound: math.MaxUint64, slots: make([]uint64, 256)}, nil
}

// Settings returns those of the sketch, with the defaults filled in.
func (s *Sketch) Settings() Settings { return s.settings }

// Add counts a key.
func (s *Sketch) Add(key []byte) {
	s.items++
	s.insert(xxh3.HashSeed(key, s.settings.Seed))
}

// AddString counts a key.
func (s *Sketch) AddString(key string) {
	s.items++
	s.insert(xxh3.HashStringSeed(key, s.settings.Seed))
}

// AddLines counts each line of in, which may be compressed, on all threads. It returns how many were empty, and so
// were left out. After an error the sketch holds only some of the lines.
func (s *Sketch) AddLines(ctx context.Context, in io.Reader) (empty int64, err error) {
	return hashLines(ctx, s.settings, in, func(hashes []uint64) error {
		s.items += int64(len(hashes))
		for _, hash := range hashes {
			if hash <= s.bound {
				s.insert(hash)
			}
		}
		return nil
	})
}

func (s *Sketch) insert(hash uint64) {
	if hash = max(hash, 1); hash > s.bound {
		return
	}
	mask := uint64(len(s.slots) - 1)
	at := hash & mask
	for ; s.slots[at] != 0; at = (at + 1) & mask {
		if s.slots[at] == hash {
			return
		}
	}
	s.slots[at] = hash
	if s.held++; s.held >= 2*s.size || 4*s.held > len(s.slots) && s.held < s.size {
		s.rebuild()
	}
}

func (s *Sketch) hashes() []uint64 {
	hashes := make([]uint64, 0, s.held)
	for _, hash := range s.slots {
		if hash != 0 {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// rebuild widens the set or, once that is full, lowers the bound until little more than k hashes remain.
func (s *Sketch) rebuild() {
	hashes := s.hashes()
	for low, count := uint64(0), len(hashes); count > s.size+s.size/4; {
		middle, below := low+(s.bound-low)/2, 0
		for _, hash := range hashes {
			if hash <= middle {
				below++
			}
		}
		if below < s.size {
			low = middle
		} else {
			s.bound, count = middle, below
		}
	}
	if len(hashes) < s.size {
		s.slots = make([]uint64, 1<<bits.Len(uint(min(8*len(hashes), 4*s.size))))
	}
	clear(s.slots)
	s.held = 0
	for _, hash := range hashes {
		s.insert(hash)
	}
}

// smallest returns the k smallest hashes in order, or all if there are fewer.
func (s *Sketch) smallest() []uint64 {
	hashes := s.hashes()
	slices.Sort(hashes)
	return hashes[:min(len(hashes), s.size)]
}

// Count returns the count so far. It is exact below k keys, unless two have one hash: a chance under k²/2⁶⁵.
func (s *Sketch) Count() Count {
	if s.held < s.size {
		return exactly(s.held, s.items)
	}
	k, share, tail := float64(s.size), math.Ldexp(float64(s.smallest()[s.size-1]), -64), s.settings.Delta/2
	lower, upper := mathext.GammaIncRegInv(k, tail)/share, mathext.GammaIncRegCompInv(k, tail)/share
	return within(math.Round((k-1)/share), math.Floor(lower), math.Ceil(upper), s.size, s.items)
}

// Merge adds the keys of another sketch, which must have the same Epsilon, Delta and Seed.
func (s *Sketch) Merge(other *Sketch) error {
	if a, b := s.settings, other.settings; a.Epsilon != b.Epsilon || a.Delta != b.Delta || a.Seed != b.Seed || s.size != other.size {
		return check.Data("a sketch with epsilon %g, delta %g and seed %d cannot join one with epsilon %g, delta %g and seed %d",
			b.Epsilon, b.Delta, b.Seed, a.Epsilon, a.Delta, a.Seed)
	}
	s.items += other.items
	for _, hash := range other.smallest() { // in order, since that of the slots would crowd a smaller set
		s.insert(hash)
	}
	return nil
}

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
	var patterns []float64
	for _, hash := range s.smallest() {
		patterns = append(patterns, math.Float64frombits(hash))
	}
	return archive.Write(w, sketchKind, savedSketch{s.settings.Epsilon, s.settings.Delta, s.settings.Seed, s.size, s.items}, archive.Vector(patterns))
}

// Load reads a sketch that [Sketch.Save] wrote.
func Load(r io.Reader) (*Sketch, error) {
	var saved savedSketch
	var patterns dense.Mat
	if err := archive.Read(r, sketchKind, &saved, &patterns); err != nil {
		return nil, err
	}
	settings, err := Settings{Epsilon: saved.Epsilon, Delta: saved.Delta, Seed: saved.Seed}.complete()
	if err := archive.Expect(err == nil && saved.Size >= 64 && saved.Size >= len(patterns.Data) && saved.Items >= int64(len(patterns.Data))); err != nil {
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
