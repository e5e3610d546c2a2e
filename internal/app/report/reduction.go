package report

import (
	"fmt"
	"io"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/mercer-go/mercer"
)

// Reduction is the page of a fitted reduction.
type Reduction struct {
	Summary mercer.ReductionSummary
	Tables  [][][]string
	Rows    *mat.Dense // nil if they were not kept
}

func (r Reduction) Write(w io.Writer) error {
	p := page{Title: "Reduction by " + string(r.Summary.Method), Tables: r.Tables, Warnings: r.Summary.Warnings}
	if floats.Sum(r.Summary.Shares) > 0 {
		p.Figures = append(p.Figures, r.scree())
	}
	if r.Rows != nil && r.Rows.RawMatrix().Cols > 1 {
		p.Figures = append(p.Figures, r.scatter())
	}
	return p.write(w)
}

func (r Reduction) scree() figure {
	const mostComponents = 200 // the dots of more would merge
	each := series{Name: "each", joined: true}
	together := series{Name: "together", joined: true}
	sum := 0.0
	for i, share := range firstOf(r.Summary.Shares, mostComponents) {
		sum += share
		each.points = append(each.points, [2]float64{float64(i + 1), share})
		together.points = append(together.points, [2]float64{float64(i + 1), sum})
	}
	return figure{Title: "Scree", Plot: newPlot("component", "share of the variance", false, each, together)}
}

func (r Reduction) scatter() figure {
	const mostDots = 2000 // show the shape, and keep the page small
	rows, _ := r.Rows.Dims()
	step := 1 + (rows-1)/mostDots
	var dots series
	for i := 0; i < rows; i += step {
		dots.points = append(dots.points, [2]float64{r.Rows.At(i, 0), r.Rows.At(i, 1)})
	}
	return figure{
		Title:   "The first two components",
		Caption: fmt.Sprintf("%d rows.", len(dots.points)),
		Plot:    newPlot("first", "second", false, dots),
	}
}
