package cli

import (
	"github.com/mercer-go/mercer/bound"
	"github.com/mercer-go/mercer/run"
)

// follow reports a confidence sequence.
func (m *averager) follow(paths []string) error {
	last, err := m.withoutCopies(func() (bound.Interval, error) {
		if m.every > 0 && m.piped {
			return m.followStream(paths)
		}
		return m.sequence(paths, nil)
	})
	if err == nil && m.every > 0 && !m.piped {
		err = m.followFiles(paths, last)
	}
	if err != nil {
		return err
	}
	const assumes = "independent values in any order, or ones with the same expectation given those before"
	return m.report(last, "confidence sequence", assumes)
}

// sequence returns the last interval. If there is a look, it gets one after each so many values.
func (m *averager) sequence(paths []string, look func(bound.Interval) error) (bound.Interval, error) {
	sequence, err := m.Sequence()
	if err != nil {
		return bound.Interval{}, err
	}
	reader := m.reader
	reader.Live = m.every > 0
	seen := 0
	err = m.each(m.replayed(reader, paths), func(_ uint64, v float64) error {
		seen++
		if err := sequence.Add(v); err != nil || look == nil || seen%m.every > 0 {
			return err
		}
		return look(sequence.Interval())
	})
	return sequence.Interval(), err
}

// followFiles widens each interval to hold the last. The first values of a sorted file are no random sample, but the
// last interval holds in every order, and then so do all.
func (m *averager) followFiles(paths []string, last bound.Interval) error {
	_, err := m.sequence(paths, func(in bound.Interval) error {
		in.Lower = min(in.Lower, last.Lower)
		in.Upper = max(in.Upper, last.Upper)
		return m.showSoFar(in)
	})
	return err
}

// followStream cannot look ahead. It warns as soon as its intervals contradict each other.
func (m *averager) followStream(paths []string) (bound.Interval, error) {
	common := m.Range
	return m.sequence(paths, func(in bound.Interval) error {
		agreed := common.Lower <= common.Upper
		common.Lower = max(common.Lower, in.Lower)
		common.Upper = min(common.Upper, in.Upper)
		if agreed && common.Lower > common.Upper {
			m.warn(run.Warnings{{Kind: run.ShiftingMean, Count: int(in.Count)}})
		}
		return m.showSoFar(in)
	})
}

func (m *averager) showSoFar(in bound.Interval) error {
	return m.show(in, nil, func(p *page) {
		mean, lower, upper := written(in)
		p.field(whole(in.Count), "%s (%s to %s)", mean, lower, upper)
	})
}
