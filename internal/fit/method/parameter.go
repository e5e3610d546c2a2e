package method

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mercer-go/mercer/internal/compute/check"
	"github.com/mercer-go/mercer/internal/fit/prepare"
	"github.com/mercer-go/mercer/run"
	"github.com/mercer-go/mercer/summary"
)

// A Parameter is a setting that only some methods take.
type Parameter interface {
	Describe() Description
	// idle reports whether a value asks for nothing, so that any method accepts it.
	idle(value any) bool
	validate(value any) error
}

// A Description is what the command line needs to give a parameter its flag.
type Description struct {
	Name, Help string
	Type       reflect.Type
	Tunable    bool
}

// A parameter is the [Parameter] whose values are of type T.
type parameter[T any] struct {
	name, help string
	tunable    bool
	check      func(name string, value T) error // nil if any value will do
	neutral    any                              // a value that asks for nothing, beside false
}

func (p *parameter[T]) Describe() Description {
	return Description{Name: p.name, Help: p.help, Type: reflect.TypeFor[T](), Tunable: p.tunable}
}

func (p *parameter[T]) idle(value any) bool {
	return value == nil || reflect.DeepEqual(value, false) || reflect.DeepEqual(value, p.neutral)
}

func (p *parameter[T]) validate(value any) error {
	typed, ok := value.(T)
	if !ok {
		return check.Refuse(p.name, "a "+reflect.TypeFor[T]().String(), fmt.Sprintf("a %T", value))
	}
	if p.check == nil {
		return nil
	}
	return p.check(p.name, typed)
}

// in returns the parameter's value, or nil if it is left out.
func (p *parameter[T]) in(v Values) *T {
	if value, ok := v.Given[p.name].(T); ok && !p.idle(value) {
		return &value
	}
	return nil
}

// of returns the parameter's value, or zero if it is left out.
func (p *parameter[T]) of(v Values) T {
	value, _ := v.Given[p.name].(T)
	return value
}

// or returns the parameter's value, or the usual one if it is left out.
func (p *parameter[T]) or(usual T, v Values) T {
	if value, given := v.Given[p.name].(T); given {
		return value
	}
	return usual
}

// tuned reports whether the parameter is left out, and named among those to tune.
func (p *parameter[T]) tuned(v Values) bool { return p.in(v) == nil && slices.Contains(v.Tune, p.name) }

// Values holds the parameters of a fit by name. One that is left out is tuned, unless the method does without it by
// default; Tune asks for such a one.
type Values struct {
	Given map[string]any
	Tune  []string
}

// WeightsColumn returns the name of the column of row weights, if there is one.
func (v Values) WeightsColumn() string { return weights.of(v) }

// given reports whether any of the parameters has a value that asks for something.
func (v Values) given(parameters ...Parameter) bool {
	return slices.ContainsFunc(parameters, func(p Parameter) bool { return !p.idle(v.Given[p.Describe().Name]) })
}

// refuse refuses the first of the parameters that is given.
func (v Values) refuse(problem string, parameters ...Parameter) error {
	for _, p := range parameters {
		if v.given(p) {
			return &run.SettingError{Name: p.Describe().Name, Problem: problem}
		}
	}
	return nil
}

// A Use is a parameter, and the methods that take it.
type Use struct {
	Parameter
	Methods []summary.Method
}

// Uses lists the parameters of all the methods, each once.
func Uses() (uses []Use) {
	for _, m := range All {
		for _, p := range m.Declare().Parameters {
			at := slices.IndexFunc(uses, func(u Use) bool { return u.Parameter == p })
			if at < 0 {
				at = len(uses)
				uses = append(uses, Use{Parameter: p})
			}
			uses[at].Methods = append(uses[at].Methods, m.Declare().Name)
		}
	}
	return uses
}

// Check refuses parameters that the method does not take, or that are not valid, and returns how it wants its rows.
func Check(m Method, v Values) (prepare.Needs, error) {
	uses := Uses()
	method := m.Declare().Name
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(v.Given)), v.Tune) {
		at := slices.IndexFunc(uses, func(u Use) bool { return u.Describe().Name == name })
		if at < 0 {
			return prepare.Needs{}, &run.SettingError{Name: name, Problem: "is not a parameter of any method"}
		}
		if err := uses[at].check(method, v); err != nil {
			return prepare.Needs{}, err
		}
	}
	return m.Needs(v)
}

func (u Use) check(method summary.Method, v Values) error {
	d := u.Describe()
	given := v.given(u.Parameter)
	tuned := slices.Contains(v.Tune, d.Name)
	switch {
	case !given && !tuned:
		return nil
	case !slices.Contains(u.Methods, method):
		problem := fmt.Sprintf("does not apply to method %s: it needs %s", method, Either(u.Methods))
		return &run.SettingError{Name: d.Name, Problem: problem}
	case tuned && !d.Tunable:
		return &run.SettingError{Name: d.Name, Problem: "cannot be tuned"}
	case given:
		return u.validate(v.Given[d.Name])
	}
	return nil
}

// Either lists names as "a, b or c".
func Either(names []summary.Method) string {
	var list strings.Builder
	for i, name := range names {
		switch {
		case i == 0:
		case i == len(names)-1:
			list.WriteString(" or ")
		default:
			list.WriteString(", ")
		}
		list.WriteString(string(name))
	}
	return list.String()
}
