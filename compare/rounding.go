package compare

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mercer-go/mercer/internal/compute/dense"
	"github.com/mercer-go/mercer/internal/compute/parallel"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/table"
)

// A rounding is a way to store numbers: as float32, with so many significant digits, or with so many decimals.
type rounding struct {
	Column           string
	Single           bool
	Digits, Decimals int
}

// exactPowers is the highest power of ten that a float64 holds exactly.
const exactPowers = 22

// of returns a value as it would read back from that storage.
func (r rounding) of(v float64) float64 {
	switch {
	case v == 0 || math.IsNaN(v):
		return v
	case r.Single && math.Abs(v) <= math.MaxFloat32:
		return float64(float32(v))
	case r.Single || r.Digits == doubleDigits && v == math.Trunc(v): // whole numbers have no noise
		return v
	}
	decimals := r.Decimals
	if r.Digits > 0 {
		decimals = r.Digits - 1 - int(math.Floor(math.Log10(math.Abs(v))))
	}
	if decimals >= 0 && decimals <= exactPowers {
		const exactWholes = 1 << 52
		scale := math.Pow10(decimals)
		scaled := float64(v * scale)
		if whole := math.Round(scaled); math.Abs(scaled) < exactWholes && 2*math.Abs(whole-scaled) < 1 {
			return whole / scale
		}
	}
	// Ties, and the ends of the range, need the exact digits.
	text := strconv.FormatFloat(v, 'f', r.Decimals, 64)
	if r.Digits > 0 {
		text = strconv.FormatFloat(v, 'e', r.Digits-1, 64)
	}
	if rounded, err := strconv.ParseFloat(text, 64); err == nil {
		return rounded
	}
	return v
}

func (r rounding) String() string {
	switch {
	case r.Single:
		return "float32"
	case r.Digits > 0:
		return fmt.Sprint(r.Digits, " digits")
	}
	return fmt.Sprint(r.Decimals, " decimals")
}

// roundings bring the columns of both samples to the precision of the coarser.
type roundings []rounding

// apply rounds the cells of a table that is the caller's own copy.
func (all roundings) apply(t *table.Table) {
	values := dense.From(t.Values())
	for _, r := range all {
		j, err := t.Find(r.Column)
		for i := 0; i < values.Rows && err == nil; i++ {
			values.Set(i, j, r.of(values.At(i, j)))
		}
	}
}

// rounded returns a rounded copy of t, or t if there is nothing to round.
func (all roundings) rounded(t *table.Table) *table.Table {
	if len(all) == 0 {
		return t
	}
	rows, _ := t.Dims()
	t = t.Select(dense.Indexes(rows))
	all.apply(t)
	return t
}

func (all roundings) warnings() run.Warnings {
	const mostNamed = 5
	if len(all) == 0 {
		return nil
	}
	var named []string
	for _, r := range all[:min(len(all), mostNamed)] {
		named = append(named, fmt.Sprintf("%q at %v", r.Column, r))
	}
	if len(all) > mostNamed {
		named = append(named, "and others")
	}
	return run.Warnings{{Kind: run.FewerDigits, Count: len(all), Detail: strings.Join(named, ", ")}}
}

// storageRows of each sample show how a column is stored, and any value that is common enough for that to matter.
const storageRows = 1024

// findRoundings looks at each column of numbers.
func findRoundings(team parallel.Team, p pool) roundings {
	values := dense.From(p.table.Values())
	var rows [2][]int
	for side, size := range p.sizes {
		rows[side] = sortedSample(storageRows, size, 0, subsampleStream)
	}
	found := make(roundings, values.Cols)
	team.For(values.Cols, func(_, j int) {
		c := p.table.Column(j)
		if c.Kind != table.Number {
			return
		}
		var cells [2][]float64
		for side := range rows {
			for _, row := range rows[side] {
				if v := values.At(side*p.sizes[0]+row, j); !math.IsNaN(v) {
					cells[side] = append(cells[side], v)
				}
			}
		}
		if r, helps := chooseRounding(cells); helps {
			found[j] = r
			found[j].Column = c.Name
		}
	})
	return slices.DeleteFunc(found, func(r rounding) bool { return r.Column == "" })
}

// chooseRounding returns that of the likely storages under which the most cells have an equal in the other sample, if
// that is more than without any.
func chooseRounding(cells [2][]float64) (best rounding, helps bool) {
	a := storageOf(cells[0])
	b := storageOf(cells[1])
	candidates := slices.Concat(denoising(a, b), a.against(b), b.against(a))
	if len(candidates) == 0 {
		return best, false
	}
	most := matches(cells, func(v float64) float64 { return v })
	for _, r := range candidates {
		if count := matches(cells, r.of); count > most {
			best, most, helps = r, count, true
		}
	}
	return best, helps
}

// matches counts the cells that, once rounded, have an equal in the other sample.
func matches(cells [2][]float64, round func(float64) float64) (count int) {
	counts := make(map[float64][2]int, len(cells[0])+len(cells[1]))
	for side := range cells {
		for _, v := range cells[side] {
			v = round(v)
			both := counts[v]
			both[side]++
			counts[v] = both
		}
	}
	for both := range maps.Values(counts) {
		if both[0] > 0 && both[1] > 0 {
			count += both[0] + both[1]
		}
	}
	return count
}

// digitsOf returns the significant digits and the decimals of the shortest text of a float of so many bits.
func digitsOf(v float64, bits int) (digits, decimals int) {
	var buffer [32]byte
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], math.Abs(v), 'e', -1, bits), []byte("e"))
	power, _ := strconv.Atoi(string(exponent)) // it is finite, so it has one
	digits = max(len(mantissa)-1, 1)           // without the point
	return digits, digits - 1 - power
}
