package feature

import "slices"

// A Stretch is one value of a column, or some values that leave no gap of more than a quarter of their range.
type Stretch struct {
	Least, Most float64
	Count       int
}

const (
	// solidShare is that quarter, so that five evenly spaced values make a stretch.
	solidShare = 1.0 / 4
	// mostStretches bounds the memory. Only values that cluster at many scales have more, and lose their narrowest gaps.
	mostStretches = 64
)

// stretches is the longest stretches of some values, rising. More values only narrow a gap, and two stretches that
// overlap make one, so the result depends neither on the order of the values nor on their batches.
type stretches []Stretch

// distance returns half of how far one value is above another, which cannot overflow.
func distance(from, to float64) float64 { return to/2 - from/2 }

func (s stretches) width() float64 { return distance(s[0].Least, s[len(s)-1].Most) }

// gap returns the distance from a stretch down to the one before it.
func (s stretches) gap(i int) float64 { return distance(s[i-1].Most, s[i].Least) }

// widestGap returns the index of the stretch above it.
func (s stretches) widestGap() int {
	widest := 1
	for i := 2; i < len(s); i++ {
		if s.gap(i) > s.gap(widest) {
			widest = i
		}
	}
	return widest
}

// whole returns one stretch that stands for all.
func (s stretches) whole() Stretch {
	all := Stretch{Least: s[0].Least, Most: s[len(s)-1].Most}
	for _, own := range s {
		all.Count += own.Count
	}
	return all
}

// absorb counts the values of next if one stretch already spans them, and reports whether it does.
func (s stretches) absorb(next Stretch) bool {
	for i := range s {
		if s[i].Least <= next.Least && next.Most <= s[i].Most {
			s[i].Count += next.Count
			return true
		}
	}
	return false
}

func (s *stretches) add(next Stretch) {
	all := *s
	if all.absorb(next) {
		return
	}
	from := 0
	for from < len(all) && all[from].Most < next.Least {
		from++
	}
	to := from
	for ; to < len(all) && all[to].Least <= next.Most; to++ {
		next = Stretch{min(next.Least, all[to].Least), max(next.Most, all[to].Most), next.Count + all[to].Count}
	}
	next.Least, next.Most = next.Least+0, next.Most+0 // without −0, as in a tally's range
	all = slices.Replace(all, from, to, next)
	all = all.appendJoined(all[:0])
	if len(all) > mostStretches {
		all = all.closeNarrowestGap()
	}
	*s = all
}

func (s *stretches) merge(other stretches) {
	for _, next := range other {
		s.add(next)
	}
}

// appendJoined appends the longest stretches that these make to dst, which may be their own storage.
func (s stretches) appendJoined(dst stretches) stretches {
	if len(s) > 1 {
		if at := s.widestGap(); s.gap(at) > solidShare*s.width() {
			return s[at:].appendJoined(s[:at].appendJoined(dst))
		}
	}
	return append(dst, s.whole())
}

func (s stretches) closeNarrowestGap() stretches {
	at := 1
	for i := 2; i < len(s); i++ {
		if s.gap(i) < s.gap(at) {
			at = i
		}
	}
	return slices.Replace(s, at-1, at+1, s[at-1:at+1].whole())
}
