package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/mercer-go/mercer"
	"github.com/mercer-go/mercer/internal/fit/method"
	"github.com/mercer-go/mercer/kernel"
)

// methodsHelp lists the methods, each with the flags of its parameters.
func methodsHelp() string {
	var lines []string
	for _, m := range method.All {
		d := m.Declare()
		var flags []string
		for _, p := range d.Parameters {
			flags = append(flags, "--"+p.Describe().Name)
		}
		lines = append(lines, fmt.Sprintf("  %-10s %s\n  %-10s %s", d.Name, d.Help, "", strings.Join(flags, " ")))
	}
	return strings.Join(lines, "\n")
}

// addParameters gives every parameter of every method a flag.
func addParameters(flags *pflag.FlagSet, s *mercer.Settings) {
	s.Parameters = map[string]any{}
	for _, use := range method.Uses() {
		d := use.Describe()
		syntax := syntaxOf(d.Type)
		flag := flags.VarPF(flagValue{syntax.kind, func(text string) error { return setParameter(s, d, syntax, text) }},
			d.Name, "", d.Help)
		if d.Type.Kind() == reflect.Bool {
			flag.NoOptDefVal = "true"
		}
	}
}

func setParameter(s *mercer.Settings, d method.Description, syntax syntax, text string) error {
	s.Tune = slices.DeleteFunc(s.Tune, func(name string) bool { return name == d.Name })
	if d.Tunable && strings.EqualFold(text, "auto") {
		delete(s.Parameters, d.Name)
		s.Tune = append(s.Tune, d.Name)
		return nil
	}
	value, err := syntax.parse(text)
	if err != nil {
		return err
	}
	if earlier, repeated := s.Parameters[d.Name].([]string); repeated {
		value = slices.Concat(earlier, value.([]string))
	}
	s.Parameters[d.Name] = value
	return nil
}

// A syntax is how the values of one type are written.
type syntax struct {
	kind  string // for the help
	parse func(text string) (any, error)
}

func syntaxFor[T any](kind string, parse func(string) (T, error)) syntax {
	return syntax{kind, func(text string) (any, error) { return parse(text) }}
}

func syntaxOf(t reflect.Type) syntax {
	switch t {
	case reflect.TypeFor[bool]():
		return syntaxFor("bool", strconv.ParseBool)
	case reflect.TypeFor[int]():
		return syntaxFor("count", parseInt)
	case reflect.TypeFor[float64]():
		return syntaxFor("number", parseFloat)
	case reflect.TypeFor[string]():
		return syntaxFor("string", func(text string) (string, error) { return text, nil })
	case reflect.TypeFor[[]string]():
		return syntaxFor("strings", parseList)
	case reflect.TypeFor[time.Duration]():
		return syntaxFor("time", parseDuration)
	case reflect.TypeFor[kernel.Kernel]():
		return syntaxFor("text", kernel.Parse)
	case reflect.TypeFor[method.ClassWeights]():
		return syntaxFor("list", parseClassWeights)
	}
	// Any other type is one of names, which may be in any letter case.
	return syntax{"name", func(text string) (any, error) {
		return reflect.ValueOf(strings.ToLower(text)).Convert(t).Interface(), nil
	}}
}

// parseList reads names with commas between them, as the flags of columns do.
func parseList(text string) ([]string, error) {
	if text == "" {
		return nil, nil
	}
	return csv.NewReader(strings.NewReader(text)).Read()
}

func parseClassWeights(text string) (weights method.ClassWeights, err error) {
	if strings.EqualFold(text, "balanced") {
		return method.ClassWeights{Balanced: true}, nil
	}
	weights.ByLabel = map[string]float64{}
	for pair := range strings.SplitSeq(text, ",") {
		at := strings.LastIndex(pair, "=")
		if at < 0 {
			return weights, errors.New(`expected "balanced", or a list such as yes=5,no=1`)
		}
		weight, err := parseFloat(strings.TrimSpace(pair[at+1:]))
		if err != nil {
			return weights, err
		}
		weights.ByLabel[strings.TrimSpace(pair[:at])] = weight
	}
	return weights, nil
}
