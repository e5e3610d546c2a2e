package kernel

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/scanner"

	"github.com/mercer-go/mercer/internal/compute/check"
)

// A getter returns the value that the text gave a parameter, or else its default.
type getter func(name string, otherwise float64) float64

var builders = map[string]func(get getter) Kernel{
	"gaussian":     func(get getter) Kernel { return Gaussian{get("gamma", 0)} },
	"laplacian":    func(get getter) Kernel { return Laplacian{get("gamma", 0)} },
	"laplacian_l1": func(get getter) Kernel { return LaplacianL1{get("gamma", 0)} },
	"exponential":  func(get getter) Kernel { return Exponential{get("alpha", 1), get("gamma", 0)} },
	"matern":       func(get getter) Kernel { return Matern{get("nu", 1.5), get("gamma", 0)} },
	"linear":       func(getter) Kernel { return Linear{} },
	"sobolev":      func(get getter) Kernel { return Sobolev{int(get("order", 1))} },
	"ntk":          func(get getter) Kernel { return NeuralTangent{int(get("depth", 1))} },
	"polynomial":   func(get getter) Kernel { return Polynomial{int(get("degree", 2)), get("offset", 1)} },
}

// wholeParameters names those that the builders convert to int.
var wholeParameters = []string{"degree", "depth", "order"}

// Parse reads the text form of a kernel: a name, then any parameters as in "matern(nu=2.5, gamma=0.1)".
// Kernels combine with + and *, brackets and constant factors. After a kernel, "[1, 3]" picks columns, counted
// from 1, and "/[0.5, 2]" divides the columns by length scales.
//
// Letter case and spaces do not matter, and "rbf" is another name for "gaussian". A gamma that is left out
// stays zero, for [WithGamma] or a tuner to set.
func Parse(text string) (Kernel, error) {
	p := &parser{text: text}
	p.Init(strings.NewReader(strings.ToLower(text)))
	p.Mode = scanner.ScanIdents | scanner.ScanFloats
	p.Error = func(_ *scanner.Scanner, why string) { p.fail("%s", why) }
	p.IsIdentRune = isNameRune
	p.next()
	k := p.sum()
	p.expect(scanner.EOF, "the end")
	if p.err != nil {
		return nil, p.err
	}
	return k, nil
}

// isNameRune reports whether c may stand at place i of a name.
func isNameRune(c rune, i int) bool {
	if 'a' <= c && c <= 'z' {
		return true
	}
	return i > 0 && (c == '_' || c == '-' || '0' <= c && c <= '9')
}

// isWhole reports whether v is a whole number that an int holds on every platform.
func isWhole(v float64) bool {
	const maxWhole = 1e9 // under 2³¹
	return v == math.Trunc(v) && math.Abs(v) <= maxWhole
}

// A parser keeps its first error, and after it sees only the end of the text.
type parser struct {
	scanner.Scanner
	text  string
	token rune
	err   error
	parts int
}

func (p *parser) next() {
	p.token = p.Scan()
	if p.err != nil {
		p.token = scanner.EOF
	}
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = invalid("%.200q: %s", p.text, fmt.Sprintf(format, args...))
	}
	p.token = scanner.EOF
}

func (p *parser) accept(token rune) bool {
	found := p.token == token
	if found {
		p.next()
	}
	return found
}

func (p *parser) expect(token rune, what string) string {
	text := p.TokenText()
	if !p.accept(token) {
		p.fail("expected %s at character %d", what, p.Offset+1)
	}
	return text
}

func (p *parser) number() float64 {
	sign := 1.0
	if p.accept('-') {
		sign = -1
	}
	if p.token == scanner.Int {
		p.token = scanner.Float
	}
	text := p.expect(scanner.Float, "a number")
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		p.fail("%s is not a usable number", text)
	}
	return sign * value
}

// maxParts bounds the kernels, factors and brackets in a text, and so its depth.
const maxParts = 100

func (p *parser) sum() Kernel {
	terms := Sum{p.product()}
	for p.accept('+') {
		terms = append(terms, p.product())
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return terms
}

func (p *parser) product() Kernel {
	var factors Product
	constant := 1.0
	for more := true; more; more = p.accept('*') {
		p.parts++
		if p.parts > maxParts {
			p.fail("it has more than %d parts", maxParts)
		}
		if p.token == scanner.Int || p.token == scanner.Float || p.token == '-' {
			constant *= p.number()
		} else {
			factors = append(factors, p.transformed())
		}
	}
	if err := check.NonNegative("a factor", constant); err != nil {
		p.fail("%v", err)
		return nil
	}
	if factors == nil {
		p.fail("a number must multiply a kernel")
		return nil
	}
	var k Kernel = factors
	if len(factors) == 1 {
		k = factors[0]
	}
	if constant != 1 {
		k = Scaled{constant, k}
	}
	return k
}

// transformed reads a name or a bracket, with any lists of columns and of length scales after it.
func (p *parser) transformed() (k Kernel) {
	if p.accept('(') {
		k = p.sum()
		p.expect(')', `")"`)
	} else {
		k = p.named()
	}
	for (p.token == '[' || p.token == '/') && p.parts <= maxParts {
		if p.accept('/') {
			k = LengthScales{Scales: p.list(isLengthScale), Kernel: k}
		} else {
			k = Columns{Indexes: p.columns(), Kernel: k}
		}
		p.parts++
	}
	return k
}

func isLengthScale(v float64) bool  { return v > 0 }
func isColumnNumber(v float64) bool { return v > 0 && isWhole(v) }

// list reads numbers in square brackets.
func (p *parser) list(valid func(float64) bool) (numbers []float64) {
	p.expect('[', `"["`)
	for more := true; more; more = p.accept(',') {
		v := p.number()
		if !valid(v) {
			p.fail("%v is neither a column's number nor a length scale", v)
		}
		numbers = append(numbers, v)
	}
	p.expect(']', `"," or "]"`)
	return numbers
}

// columns reads a list of columns counted from one, and counts them from zero.
func (p *parser) columns() (indexes []int) {
	for _, number := range p.list(isColumnNumber) {
		indexes = append(indexes, int(number)-1)
	}
	return indexes
}

func (p *parser) named() Kernel {
	name := strings.ReplaceAll(p.expect(scanner.Ident, "a kernel's name"), "-", "_")
	if name == "rbf" {
		name = "gaussian"
	}
	build, ok := builders[name]
	if !ok {
		p.fail("%.100q is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(builders)), ", "))
		return nil
	}
	given := p.parameters()
	var known []string
	k := build(func(key string, otherwise float64) float64 {
		known = append(known, key)
		value, ok := given[key]
		switch {
		case !ok:
			return otherwise
		case key == "gamma" && value <= 0:
			p.fail("%v", check.Positive(key, value))
		case slices.Contains(wholeParameters, key) && !isWhole(value):
			p.fail("%v", check.Refuse(key, "a whole number", value))
		}
		return value
	})
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, key) {
			p.fail("%s has no parameter %.100q; it takes %v", name, key, known)
		}
	}
	if err := Validate(WithGamma(k, 1), 1); err != nil { // any γ and any width will do, to check the other parameters
		p.fail("%v", err)
	}
	return k
}

func (p *parser) parameters() map[string]float64 {
	given := map[string]float64{}
	if !p.accept('(') {
		return given
	}
	for p.token != ')' {
		key := p.expect(scanner.Ident, "a parameter's name")
		if _, twice := given[key]; twice {
			p.fail("%s is given twice", key)
		}
		p.expect('=', `"="`)
		given[key] = p.number()
		if !p.accept(',') {
			break
		}
	}
	p.expect(')', `"," or ")"`)
	return given
}
