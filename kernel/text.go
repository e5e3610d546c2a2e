package kernel

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/scanner"

	"github.com/mercer-go/mercer/internal/check"
	"github.com/mercer-go/mercer/run"
)

func (k Gaussian) String() string    { return call("gaussian", "gamma", k.Gamma) }
func (k Laplacian) String() string   { return call("laplacian", "gamma", k.Gamma) }
func (k LaplacianL1) String() string { return call("laplacian_l1", "gamma", k.Gamma) }
func (k Exponential) String() string { return call("exponential", "alpha", k.Alpha, "gamma", k.Gamma) }
func (k Matern) String() string      { return call("matern", "nu", k.Nu, "gamma", k.Gamma) }
func (Linear) String() string        { return "linear" }
func (k Polynomial) String() string {
	return call("polynomial", "degree", k.Degree, "offset", k.Offset)
}

// call writes a name and its parameters, given as key, value, key, value. A bandwidth that is not set is left out.
func call(name string, parameters ...any) string {
	var written []string
	for pair := range slices.Chunk(parameters, 2) {
		if pair[0] != "gamma" || pair[1] != 0.0 {
			written = append(written, fmt.Sprintf("%s=%v", pair...))
		}
	}
	if written == nil {
		return name
	}
	return name + "(" + strings.Join(written, ", ") + ")"
}

// A getter returns the value that the text gave a parameter, or else its default.
type getter func(name string, otherwise float64) float64

var builders = map[string]func(get getter) Kernel{
	"gaussian":     func(get getter) Kernel { return Gaussian{get("gamma", 0)} },
	"laplacian":    func(get getter) Kernel { return Laplacian{get("gamma", 0)} },
	"laplacian_l1": func(get getter) Kernel { return LaplacianL1{get("gamma", 0)} },
	"exponential":  func(get getter) Kernel { return Exponential{get("alpha", 1), get("gamma", 0)} },
	"matern":       func(get getter) Kernel { return Matern{get("nu", 1.5), get("gamma", 0)} },
	"linear":       func(getter) Kernel { return Linear{} },
	"polynomial":   func(get getter) Kernel { return Polynomial{int(get("degree", 2)), get("offset", 1)} },
}

// Parse reads the text form of a kernel: a name, then any parameters as in "matern(nu=2.5, gamma=0.1)".
// Letter case and spaces do not matter, and "rbf" is another name for "gaussian". A gamma that is left out
// stays zero, for [WithGamma] or a tuner to set.
func Parse(text string) (Kernel, error) {
	p := &parser{text: text}
	p.Init(strings.NewReader(strings.ToLower(text)))
	p.Mode, p.Error = scanner.ScanIdents|scanner.ScanFloats, func(_ *scanner.Scanner, why string) { p.fail("%s", why) }
	p.IsIdentRune = func(c rune, i int) bool {
		return 'a' <= c && c <= 'z' || i > 0 && (c == '_' || c == '-' || '0' <= c && c <= '9')
	}
	p.next()
	k := p.named()
	if p.expect(scanner.EOF, "the end"); p.err != nil {
		return nil, p.err
	}
	return k, nil
}

// A parser keeps its first error, and after it sees only the end of the text.
type parser struct {
	scanner.Scanner
	text  string
	token rune
	err   error
}

func (p *parser) next() {
	if p.token = p.Scan(); p.err != nil {
		p.token = scanner.EOF
	}
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = &run.SettingError{Name: "kernel", Problem: fmt.Sprintf("%.200q: ", p.text) + fmt.Sprintf(format, args...)}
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

func (p *parser) named() Kernel {
	name := strings.ReplaceAll(p.expect(scanner.Ident, "a kernel's name"), "-", "_")
	if name == "rbf" {
		name = "gaussian"
	}
	build, ok := builders[name]
	if !ok {
		p.fail("%q is not one of %s", name, strings.Join(slices.Sorted(maps.Keys(builders)), ", "))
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
		case key != "gamma" && key != "alpha" && key != "nu" && key != "offset" && (value != math.Trunc(value) || math.Abs(value) > 1e9):
			p.fail("%v", check.Refuse(key, "a whole number", value))
		}
		return value
	})
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, key) {
			p.fail("%s has no parameter %q; it takes %v", name, key, known)
		}
	}
	if _, err := WithGamma(k, 1).compile(1); err != nil {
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
		if given[key] = p.number(); !p.accept(',') {
			break
		}
	}
	p.expect(')', `"," or ")"`)
	return given
}
