package feature

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/mercer-go/mercer/table"
)

// A gap is wide if it is so many times the width of the values beside it.
const (
	wideAmongNumbers = 2 // which the long tail of a skewed column seldom has
	wideAmongDates   = 0.5
)

// Ends returns the least and the greatest training value but for strays, or nil if there is no Range.
func (in *Input) Ends() *[2]float64 { return cmp.Or(in.Bulk, in.Range) }

// layout returns an input's Bulk and Parts.
func (t *Tally) layout() (bulk *[2]float64, parts [][2]float64) {
	all := stretches(t.Stretches)
	if len(all) < 2 {
		return nil, nil
	}
	from, to := all.bulk(t.Kind)
	kept := all[from:to].whole()
	if to-from < len(all) {
		bulk = &[2]float64{kept.Least, kept.Most}
	}
	clusters := stretches{kept}
	if t.Kind != table.Date { // whose trend goes on between two busy seasons
		clusters = all[from:to].clusters()
	}
	if bulk == nil && len(clusters) == 1 {
		return nil, nil
	}
	for _, s := range slices.Concat(all[:from], clusters, all[to:]) {
		parts = append(parts, [2]float64{s.Least, s.Most})
	}
	return bulk, parts
}

// bulk returns the indexes of the stretches that are no strays. Those are a few values beyond a wide gap.
func (s stretches) bulk(kind table.Kind) (from, to int) {
	count := s.whole().Count
	few := max(count/50, min(count/20, 3)) // on each side: 2% of the rows, and up to three in a small table
	from, to = 0, len(s)
	for left := few; s[from].Count <= left && to-from > 1; from++ {
		left -= s[from].Count
	}
	for left := few; s[to-1].Count <= left && to-from > 1; to-- {
		left -= s[to-1].Count
	}
	if s[from:to].width() == 0 { // a flag that is seldom set has no width to judge a gap by
		return 0, len(s)
	}
	wide := float64(wideAmongNumbers)
	if kind == table.Date {
		wide = wideAmongDates
	}
	for {
		switch reach := wide * s[from:to].width(); {
		case from > 0 && s.gap(from) <= reach:
			from--
		case to < len(s) && s.gap(to) <= reach:
			to++
		default:
			return from, to
		}
	}
}

// clusters cuts the stretches at any gap that is wide beside all the rest. A column of a few values, such as doses of
// 1, 10 and 100, was meant to be read between them, and stays whole.
func (s stretches) clusters() stretches {
	if len(s) > 1 && slices.ContainsFunc(s, func(own Stretch) bool { return own.Least < own.Most }) {
		if at := s.widestGap(); s.gap(at) > wideAmongNumbers*(s.width()-s.gap(at)) {
			return append(s[:at].clusters(), s[at:].clusters()...)
		}
	}
	return stretches{s.whole()}
}

// isCluster reports whether one of the input's Parts has a width, and is no stray.
func (in *Input) isCluster(part [2]float64) bool {
	ends := in.Ends()
	return part[0] < part[1] && ends[0] <= part[0] && part[1] <= ends[1]
}

// excess returns how far a number is from the training values, over their width. It is positive only if the number is
// in none of the Parts, and then neither strays nor wide gaps count.
func (in *Input) excess(v float64) float64 {
	if in.Parts == nil {
		return beyond(*in.Range, v) / distance(in.Range[0], in.Range[1])
	}
	nearest, width := math.Inf(1), 0.0
	for _, part := range in.Parts {
		away := beyond(part, v)
		if away == 0 {
			return 0
		}
		if in.isCluster(part) {
			nearest = min(nearest, away)
			width += distance(part[0], part[1])
		}
	}
	return nearest / width
}

// beyond returns the distance of a number from a range.
func beyond(span [2]float64, v float64) float64 {
	return max(distance(v, span[0]), distance(span[1], v), 0)
}

// usualValues describes the training values, as "0 to 10".
func (in *Input) usualValues() string {
	parts := slices.DeleteFunc(slices.Clone(in.Parts), func(part [2]float64) bool { return !in.isCluster(part) })
	others := ""
	if len(parts) < len(in.Parts) {
		others = ", but for a few values far from those"
	}
	if in.Parts == nil {
		parts = append(parts, *in.Range)
	}
	var texts []string
	for _, part := range parts {
		texts = append(texts, in.Kind.Format(part[0])+" to "+in.Kind.Format(part[1]))
	}
	return strings.Join(texts, " and ") + others
}

// Extend makes the tally of a sample stand for all the rows, of which there are so many with that range. It reports
// false if they may have a wide gap, so that only a tally of them all can give their Stretches.
func (t *Tally) Extend(rows int, span [2]float64) bool {
	sampled := stretches(t.Stretches)
	for _, end := range span {
		sampled.add(Stretch{Least: end, Most: end})
	}
	t.Stretches = sampled
	_, parts := t.layout()
	t.Rows, t.Count, t.Range = rows, rows, &span
	t.Stretches = []Stretch{{span[0], span[1], rows}}
	return parts == nil
}
