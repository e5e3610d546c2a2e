package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// The frame of a plot, inside a picture of 480 by 320.
const (
	left, right = 62.0, 466.0
	top, bottom = 10.0, 276.0
)

type series struct {
	Name   string
	points [][2]float64
	joined bool

	Colour     int
	Dots, Line string // SVG paths
}

type plot struct {
	X, Y   axis
	Series []series
	Guide  string // an SVG path
}

type axis struct {
	Name      string
	Ticks     []tick
	low, high float64
	from, to  float64
	log       bool
}

type tick struct {
	At   float64
	Text string
}

func (a *axis) scaled(v float64) float64 {
	if a.log {
		return math.Log10(v)
	}
	return v
}

func (a *axis) place(scaled float64) float64 {
	return math.Round(10*(a.from+(a.to-a.from)*(scaled-a.low)/(a.high-a.low))) / 10
}

// fit covers one coordinate of every point, with ticks at round numbers.
func (a *axis) fit(all []series, coordinate int) {
	a.low, a.high = math.Inf(1), math.Inf(-1)
	for _, s := range all {
		for _, p := range s.points {
			a.low, a.high = min(a.low, a.scaled(p[coordinate])), max(a.high, a.scaled(p[coordinate]))
		}
	}
	if a.low > a.high {
		a.low, a.high = 0, 1
	}
	margin := max((a.high-a.low)/25, 1e-9*math.Abs(a.high), 1e-300)
	a.low, a.high = a.low-margin, a.high+margin
	step := math.Pow(10, math.Floor(math.Log10((a.high-a.low)/3)))
	for _, multiple := range []float64{2, 2.5, 2} {
		if (a.high-a.low)/step > 6 {
			step *= multiple
		}
	}
	for i := math.Ceil(a.low / step); i*step <= a.high && len(a.Ticks) < 10; i++ {
		text := fmt.Sprintf("%.6g", i*step+0)
		if a.log {
			text = fmt.Sprintf("%.2g", math.Pow(10, i*step))
		}
		a.Ticks = append(a.Ticks, tick{a.place(i * step), text})
	}
}

func newPlot(xName, yName string, logX bool, all ...series) *plot {
	return plotOn(axis{Name: xName, log: logX}, axis{Name: yName}, all...)
}

func plotOn(x, y axis, all ...series) *plot {
	x.from, x.to, y.from, y.to = left, right, bottom, top
	all = slices.DeleteFunc(all, func(s series) bool { return len(s.points) == 0 })
	p := &plot{X: x, Y: y, Series: all}
	p.X.fit(all, 0)
	p.Y.fit(all, 1)
	for i := range all {
		var places []string
		for _, point := range all[i].points {
			places = append(places, fmt.Sprint(p.X.place(p.X.scaled(point[0])), " ", p.Y.place(p.Y.scaled(point[1]))))
		}
		if all[i].Colour, all[i].Dots = i%7, "M"+strings.Join(places, "h0M")+"h0"; all[i].joined {
			all[i].Line = "M" + strings.Join(places, "L")
		}
	}
	return p
}

// withLine adds the line through the origin with that slope, 0 or 1, where it crosses the frame.
func (p *plot) withLine(slope float64) *plot {
	from, to := p.X.low, p.X.high
	if slope == 1 {
		from, to = max(from, p.Y.low), min(to, p.Y.high)
	}
	if from < to && (slope == 1 || p.Y.low < 0 && p.Y.high > 0) {
		p.Guide = fmt.Sprint("M", p.X.place(from), p.Y.place(slope*from), "L", p.X.place(to), p.Y.place(slope*to))
	}
	return p
}
