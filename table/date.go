package table

import (
	"slices"
	"time"
)

const secondsADay = 24 * 60 * 60

// The layouts of a date: those that leave no doubt, and those with the day or the month first.
var (
	plainDates = []string{
		"2006-01-02", "2006/1/2", "2006-1-2", "2.1.2006", "2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 January 2006",
		"Jan 2, 2006", "Jan 2 2006", "January 2, 2006", "Mon, 2 Jan 2006",
	}
	dayFirst   = []string{"2/1/2006", "2-1-2006", "2/1/06", "2.1.06"}
	monthFirst = []string{"1/2/2006", "1-2-2006", "1/2/06"}
	times      = []string{"", " 15:04:05", "T15:04:05Z07:00", "T15:04:05", " 15:04", "T15:04", " 15:04:05Z07:00", " 15:04:05 MST", " 3:04:05 PM", " 3:04 PM"}
)

var datesByOrder = map[bool][]string{true: slices.Concat(plainDates, dayFirst), false: slices.Concat(plainDates, monthFirst)}

// A dateParser remembers the layout that last worked.
type dateParser struct {
	dates []string
	last  string
}

func (p *dateParser) parse(text string) (days float64, ok bool) {
	if len(text) < 6 || len(text) > 40 || text[len(text)-1]-'0' > 9 && !slices.Contains([]byte("ZMCT"), text[len(text)-1]) {
		return 0, false
	}
	t, err := time.Parse(p.last, text)
	for i := 0; err != nil && i < len(p.dates)*len(times); i++ {
		layout := p.dates[i/len(times)] + times[i%len(times)]
		if t, err = time.Parse(layout, text); err == nil {
			p.last = layout
		}
	}
	return Days(t), err == nil
}

// Days returns a time as a date column holds it: in days since 1970, UTC.
func Days(t time.Time) float64 {
	return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / secondsADay
}

// ParseDate reads a date whose spelling leaves no doubt, such as 2027-01-31, with or without a time.
func ParseDate(text string) (days float64, ok bool) {
	return Reader{}.ParseDate(text)
}

// ParseDate reads a date such as 01/02/2027 too, if DayFirst is set.
func (r Reader) ParseDate(text string) (days float64, ok bool) {
	p := dateParser{dates: plainDates, last: time.DateOnly}
	if r.DayFirst != nil {
		p.dates = datesByOrder[*r.DayFirst]
	}
	return p.parse(text)
}

func formatDate(days float64) string {
	t := time.Unix(int64(days*secondsADay+0.5), 0).UTC()
	if t.Unix()%secondsADay == 0 {
		return t.Format(time.DateOnly)
	}
	return t.Format(time.DateTime)
}

// settleText makes a column of text one of dates, if it is that, and otherwise joins its spellings.
func (r Reader) settleText(t *Table, col int) {
	if !r.Verbatim && (listed(r.Categories, t.columns[col].Name, t.columns) || !r.readDates(t, col)) {
		t.joinSpellings(col)
	}
}

// readDates converts the column if nearly all its levels are dates, and finds it at fault if any is not, or if
// nothing says whether the day or the month comes first.
func (r Reader) readDates(t *Table, col int) bool {
	c := &t.columns[col]
	orders := []bool{true, false}
	if r.DayFirst != nil {
		orders = []bool{*r.DayFirst}
	}
	var best []float64
	stray, fewest, doubt := -1, 1+len(c.Levels)/20, -1
	for _, order := range orders {
		p := dateParser{dates: datesByOrder[order]}
		days, failures, first := make([]float64, len(c.Levels)), 0, -1
		for i := 0; i < len(days) && failures <= min(fewest, 10+i/10); i++ {
			var ok bool
			if days[i], ok = p.parse(c.Levels[i]); !ok {
				if failures++; first < 0 {
					first = i
				}
			} else if best != nil && failures == 0 && days[i] != best[i] {
				doubt = i
			}
		}
		switch {
		case failures > min(fewest, 10) || 3*failures > len(days):
			doubt = -1
		case best == nil || failures < fewest:
			best, fewest, stray, doubt, c.DayFirst = days, failures, first, -1, new(order)
		case doubt < 0:
			c.DayFirst = nil // no date depended on it
		}
	}
	if best == nil {
		return false
	}
	for i := range t.values.Rows {
		v := t.values.At(i, col)
		if IsMissing(v) {
			continue
		}
		switch t.values.Set(i, col, best[int(v)]); {
		case c.Fault != nil:
		case int(v) == stray:
			c.Fault = t.Fault(i, col, "%.60q is not a date, in a column of dates: correct it, or list the column under categories", c.Levels[stray])
		case int(v) == doubt:
			c.Fault = t.Fault(i, col, "%q could have the day or the month first: set dates to dmy or mdy", c.Levels[doubt])
		}
	}
	c.Kind, c.Levels = Date, nil
	return true
}
