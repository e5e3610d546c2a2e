package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/mercer-go/mercer/internal/compute/dense"
)

// The frame of a plot, inside a picture of 480 by 320.
const (
	left, right = 62.0, 466.0
	top, bottom = 10.0, 276.0
)

// colours is how many the page's style sheet defines.
const colours = 7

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

// place returns the position in the picture, to one decimal.
func (a *axis) place(scaled float64) float64 {
	return math.Round(10*(a.from+(a.to-a.from)*(scaled-a.low)/(a.high-a.low))) / 10
}

// cover sets the axis to cover one coordinate of every point.
func (a *axis) cover(all []series, coordinate int) {
	const (
		marginParts = 25   // the range over the margin that keeps dots off the frame
		leastMargin = 1e-9 // of the values' size, so that equal values still get distinct ends
	)
	a.low, a.high = math.Inf(1), math.Inf(-1)
	for _, s := range all {
		for _, p := range s.points {
			v := a.scaled(p[coordinate])
			a.low, a.high = min(a.low, v), max(a.high, v)
		}
	}
	if a.low > a.high {
		a.low, a.high = 0, 1
	}
	margin := max((a.high-a.low)/marginParts, leastMargin*math.Abs(a.high), dense.Tiny)
	a.low, a.high = a.low-margin, a.high+margin
	a.addTicks()
}

// addTicks marks the multiples of 1, 2 or 5 times a power of ten.
func (a *axis) addTicks() {
	const (
		fewestSteps, mostSteps = 3, 6 // enough to read the scale by, without crowding the labels
		mostTicks              = 10   // ends the loop where rounding keeps it from advancing
	)
	step := math.Pow(10, math.Floor(math.Log10((a.high-a.low)/fewestSteps)))
	for _, multiple := range []float64{2, 2.5, 2} {
		if (a.high-a.low)/step > mostSteps {
			step *= multiple
		}
	}
	for i := math.Ceil(a.low / step); i*step <= a.high && len(a.Ticks) < mostTicks; i++ {
		text := fmt.Sprintf("%.6g", i*step+0) // adding 0 turns −0 into 0
		if a.log {
			text = fmt.Sprintf("%.2g", math.Pow(10, i*step))
		}
		a.Ticks = append(a.Ticks, tick{At: a.place(i * step), Text: text})
	}
}

func newPlot(xName, yName string, logX bool, all ...series) *plot {
	return plotOn(axis{Name: xName, log: logX}, axis{Name: yName}, all...)
}

func plotOn(x, y axis, all ...series) *plot {
	x.from, x.to = left, right
	y.from, y.to = bottom, top
	all = slices.DeleteFunc(all, func(s series) bool { return len(s.points) == 0 })
	p := &plot{X: x, Y: y, Series: all}
	p.X.cover(all, 0)
	p.Y.cover(all, 1)
	for i := range all {
		var places []string
		for _, point := range all[i].points {
			places = append(places, fmt.Sprint(p.X.place(p.X.scaled(point[0])), " ", p.Y.place(p.Y.scaled(point[1]))))
		}
		all[i].Colour = i % colours
		all[i].Dots = "M" + strings.Join(places, "h0M") + "h0" // a line of no length, with round caps
		if all[i].joined {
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
