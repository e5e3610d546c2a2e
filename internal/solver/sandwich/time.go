package sandwich

import (
	"math"

	"github.com/mercer-go/mercer/batch"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/internal/compute/pass"
)

// A history is rows whose times are known, with their sums in each period.
type history struct {
	question
	source   batch.Source
	calendar calendar
	line     *timeline
}

func (q question) history(team parallel.Team, source batch.Source, c calendar, grouped bool) (history, error) {
	if err := team.Reserve(q.timelineBytes(), clusteredJob, fewerColumns); err != nil {
		return history{}, err
	}
	line, err := pass.Run(team, source, &timelinePass{Fit: q.Fit, Calendar: c, Grouped: grouped})
	return history{q, source, c, line}, err
}

// inTime answers for a source whose units are periods. Its cells, if it has any, give the rows' groups too.
func (q question) inTime(team parallel.Team, source batch.Source, cells []batch.Source) (a Answer, err error) {
	c := calendar{Cells: len(cells) > 0}
	if c.Cells {
		source = cells[0]
	} else if c, err = calendarOf(team, source); err != nil {
		return Answer{}, err
	}
	h, err := q.history(team, source, c, c.Cells)
	if err != nil {
		return Answer{}, err
	}
	if !c.Cells {
		return h.byEras(team)
	}
	if a, err = q.byClusters(team, source, clustering{Calendar: c, ByGroup: true}); err != nil {
		return Answer{}, err
	}
	return h.bothWays(team, a)
}

// allowForTime returns the answer that allows for the first of the cells' times on which the residuals depend, or else
// the one that it is given.
func (q question) allowForTime(
	team parallel.Team, timeless Answer, cells []batch.Source, grouped bool,
) (Answer, error) {
	for i, source := range cells {
		h, err := q.history(team, source, calendar{Cells: true}, grouped)
		if err != nil {
			return Answer{}, err
		}
		if !h.line.dependent(grouped) {
			continue
		}
		var a Answer
		if grouped {
			a, err = h.bothWays(team, timeless)
		} else {
			a, err = h.byEras(team)
		}
		if err != nil {
			return Answer{}, err
		}
		h.spare(a.Spreads, timeless.Spreads)
		a.Serial, a.Along = true, i
		return a, nil
	}
	return timeless, nil
}

// inOrder answers for independent rows that are a series as they stand.
func (q question) inOrder(team parallel.Team, source batch.Source) (Answer, error) {
	rows, _, _ := source.Dims()
	h, err := q.history(team, source, calendar{Span: float64(rows)}, false)
	if err != nil {
		return Answer{}, err
	}
	a, err := h.byEras(team)
	a.Serial, a.Along = true, -1
	return a, err
}

// spare gives the terms that time hardly touches their errors back, if the periods are very few. Two or three waves of
// a survey would otherwise leave no degrees of freedom for any term.
func (h history) spare(spreads, timeless []Spread) {
	const slight = 0.25 // of a variance, which takes a level of 5% to 8%
	if len(h.line.periods()) >= eras {
		return
	}
	rows, _, _ := h.source.Dims()
	for j, s := range timeless {
		if h.course(h.line, j, eras).addedVariance(rows) < slight*s.Error*s.Error {
			spreads[j] = s
		}
	}
}

func (h history) eras() clustering {
	periods := h.line.periods()
	return clustering{Calendar: h.calendar, First: periods[0], Span: periods[len(periods)-1] - periods[0] + 1}
}

func (h history) byEras(team parallel.Team) (Answer, error) {
	// fewStretches are long enough to show a level that wanders under much noise.
	const fewStretches = 32
	a, err := h.byClusters(team, h.source, h.eras())
	for j := range a.Spreads {
		for _, stretches := range []int{MostPeriods, fewStretches} {
			a.Spreads[j].Floor = max(a.Spreads[j].Floor, h.course(h.line, j, stretches).lastingError())
		}
	}
	return a, err
}

// bothWays adds the clustering by eras to that by groups. The variances add up, less that of the rows which share
// both a group and an era, and which each has counted.
func (h history) bothWays(team parallel.Team, byGroups Answer) (Answer, error) {
	a, err := h.byEras(team)
	if err != nil {
		return Answer{}, err
	}
	both := h.eras()
	both.ByGroup = true
	shared, err := h.overClusters(team, h.source, both)
	if err != nil {
		return Answer{}, err
	}
	for j, era := range a.Spreads {
		group := byGroups.Spreads[j]
		variance := group.Error*group.Error + era.Error*era.Error - shared.Sums.At(influence2, j)
		a.Spreads[j] = Spread{
			Error:   max(math.Sqrt(max(variance, 0)), group.Error, era.Error),
			Freedom: min(group.Freedom, era.Freedom),
			Floor:   max(group.Floor, era.Floor),
		}
	}
	a.Clusters = byGroups.Clusters
	return a, nil
}
