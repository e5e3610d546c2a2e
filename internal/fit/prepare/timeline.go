package prepare

import (
	"regexp"

	"github.com/mercer-go/mercer/feature"
	"github.com/mercer-go/mercer/table"
)

var (
	yearName  = regexp.MustCompile(`(?i)year|^yr$`)
	stampName = regexp.MustCompile(`(?i)date|time|epoch|^(ts|day)$|_(at|ts)$`)
)

// IsTimeline reports whether an input varies, and is a date or a number that stands for one: a year, or a stamp such as
// 20270131 or seconds since 1970.
func IsTimeline(in *feature.Input) bool {
	const firstYear, lastYear, leastStamp = 1800, 2200, 18000101
	switch ends := in.Ends(); {
	case ends == nil || ends[0] == ends[1]:
		return false
	case in.Kind == table.Date:
		return true
	case ends[0] >= firstYear && ends[1] <= lastYear:
		return yearName.MatchString(in.Name)
	default:
		return ends[0] >= leastStamp && stampName.MatchString(in.Name)
	}
}
